"""Distributions and named parameters."""
