"""The CMB's likelihood for any primordial feature, by linear response."""
