"""Find or rule out features in the cosmological power spectrum."""
