"""Data and a prediction, joined into a likelihood."""
