"""Ionization, heating and cooling of primordial gas under a uniform UV background, in cgs."""
