# Ultralight axions as all of the dark matter, against the Lyman-alpha forest
feature: {model: axion}
probes:
  boera2019: {noise: true}
priors:
  log10_m_ev: {uniform: [-22, -19]}
  xi: {fixed: 0}
sampler: {walkers: 64}
