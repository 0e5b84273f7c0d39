"""`undula campaign`: simulate, train, sample, choose more simulations, and again."""
