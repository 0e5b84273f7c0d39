"""The ΛCDM background and its linear perturbations: all calls to CAMB."""
