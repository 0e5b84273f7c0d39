# A step in the primordial spectrum between the CMB's scales and the forest's, against both
feature: {model: step}
probes:
  planck:
  boera2019: {noise: true}
priors:
  k_c: {log_uniform: [0.3, 10]}
  width: {fixed: 0.5}
sampler: {walkers: 48}
