"""`undula suite`: the simulations behind the DAO emulator, and their training set."""
