"""The Lyman-α forest: measured 1D flux power against the emulator."""
