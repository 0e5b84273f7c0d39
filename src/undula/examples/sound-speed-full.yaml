# The same dip, against the paper's full combination: with low-multipole polarization and lensing.
feature: {model: sound-speed, nodes: 1, parameterization: log}
probes: [planck, planck-lowl-ee, planck-lensing]
