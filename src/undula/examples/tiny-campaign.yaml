# A campaign's whole loop in about two minutes, far too coarse to publish
feature: {model: dao}
probes: [boera2019]
points: 18
weak_points: 6
lcdm_points: 3
batch: 5
budget: 32
cells: 64
fine_cells: 32
anchors: 2
seeds_per_anchor: 1
seed_cells: 32
sightlines: 1024
emulator: {folds: 4, inducing_points: 32, joint_epochs: 60, tuning_epochs: 20}
sampler: {walkers: 48}
