# A bump in the primordial spectrum, anywhere from 1e-4 to 30 per Mpc: the CMB and the forest together
feature: {model: bump}
probes:
  planck:
  boera2019: {noise: true}
