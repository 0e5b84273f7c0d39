"""Particle-mesh gravity of gas, dark matter and stars. Lengths are in cells."""
