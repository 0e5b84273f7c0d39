"""Other people's MPI codes: what they read, how they are run, and what they write."""
