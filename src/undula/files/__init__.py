"""Public data, the cache, and atomic, versioned output."""
