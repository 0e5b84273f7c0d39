"""From a linear power spectrum to gas: initial conditions, gravity, hydrodynamics, cooling."""
