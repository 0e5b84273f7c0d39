"""From a suite of simulations to a predictor of the flux power."""
