# A thermal relic as all of the dark matter, against the Lyman-alpha forest
feature: {model: wdm}
probes:
  boera2019: {noise: true}
priors:
  m_kev: {inverse_uniform: [1, 100]}
  f: {fixed: 1}  # {uniform: [0, 1]} bounds a warm fraction
  xi: {fixed: 0}
sampler: {walkers: 64}
