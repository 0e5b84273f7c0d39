"""Transient dips in the inflaton's speed of sound (Cañas-Herrera, Torrado & Achúcarro 2021)."""

from undula.features.sound_speed.feature import SoundSpeed

__all__ = ["SoundSpeed"]
