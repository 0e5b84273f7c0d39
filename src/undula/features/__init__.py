"""Ratios to the ΛCDM power spectrum, one file for each family."""
