# Dark acoustic oscillations against the Lyman-alpha forest of Boera et al. 2019
feature: {model: dao}
probes:
  boera2019:
    noise: false      # true fits left-over noise, a_n, at each redshift
    patchy: false     # true corrects for patchy reionization
    k_max_skm: 0.2    # 0.13 leaves out the last two bins
# priors:
#   k_peak: {log_uniform: [0.2, 50]}
sampler: {method: emcee, walkers: 64}
seed: 0
