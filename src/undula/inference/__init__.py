"""Samplers, maxima, evidence and chain files. Nothing here knows any physics."""
