# The campaign behind the shipped DAO emulator
feature: {model: dao}
probes: [boera2019]
points: 68       # the paper's Latin hypercube
weak_points: 24  # more where the data leave room: f < 0.4, with k_peak spread logarithmically
lcdm_points: 12  # and at f = 0, the reference of every Δχ²
cells: 128       # in 10 Mpc/h
fine_cells: 128  # in a quarter of the box, for each point's resolution correction
budget: 104      # those points alone: a larger one lets the posterior choose more
