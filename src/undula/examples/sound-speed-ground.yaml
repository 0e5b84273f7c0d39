# The same dip, against Planck with ACT DR6 and SPT-3G 2018, which the paper did not have.
feature: {model: sound-speed, nodes: 1, parameterization: log}
probes: [planck, planck-lowl-ee, planck-lensing, act-dr6, spt3g-2018]
