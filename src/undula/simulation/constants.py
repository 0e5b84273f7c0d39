"""Physical constants, in cgs."""

from scipy import constants

BOLTZMANN = constants.k * 1e7
PROTON_MASS = constants.m_p * 1e3
ELECTRON_VOLT = constants.eV * 1e7
KILOMETRE = 1e5
MEGAPARSEC = constants.parsec * 1e8
HUBBLE_100 = 100 * KILOMETRE / MEGAPARSEC
CRITICAL_DENSITY_100 = 3 * HUBBLE_100**2 / (8 * constants.pi * constants.G * 1e3)

HYDROGEN_FRACTION = 0.76
HELIUM_PER_HYDROGEN = (1 - HYDROGEN_FRACTION) / (4 * HYDROGEN_FRACTION)
