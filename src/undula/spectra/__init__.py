"""From gas to optical depth, flux power and thermal state."""
