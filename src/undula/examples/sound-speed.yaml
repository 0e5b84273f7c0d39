# One dip in the inflaton's speed of sound, against Planck 2018's TT, TE and EE.
feature: {model: sound-speed, nodes: 1, parameterization: log}
probes: [planck]
