# The campaign behind the packaged emulators: hours of CPU time, and 10 GB for one run
feature: {model: dao}
probes: [boera2019]
ranges: {H_A: [0.05, 4], H_S: [-2, 0.7]}  # wider than the paper's, to span its priors on T0 and gamma
points: 68          # the paper's Latin hypercube
weak_points: 40     # more where the data leave room: f < 0.4, with k_peak spread logarithmically
lcdm_points: 16     # and at f = 0, the reference of every Δχ²
batch: 48
budget: 600
cells: 128          # in 10 Mpc/h
fine_cells: 128     # in a quarter of the box, for each point's resolution correction
doubled_every: 16   # one point in so many also runs at 256³
anchors: 5
seeds_per_anchor: 6
sightlines: 4096
more_redshifts: [5.4, 5.2, 4.8, 4.4, 4.0]

# Other spectra, for the any-shape emulator
shape_ranges: {H_A: [0.2, 2.5], H_S: [-1.6, 0.6]}
shapes:
  - family: relics
    feature: {model: wdm}
    points: 24
    priors: {m_kev: {log_uniform: [0.9, 12]}, f: {fixed: 1}}
  - family: relics
    feature: {model: wdm}
    points: 32
    priors: {m_kev: {log_uniform: [0.6, 6]}}
  - family: axions
    feature: {model: axion}
    points: 24
    priors: {log10_m_ev: {uniform: [-22.2, -19.3]}}
  - family: cut-offs
    feature: {model: alpha-beta-gamma}
    points: 20
  - family: cut-offs
    feature: {model: alpha-beta-gamma}
    points: 20
    priors: {alpha: {log_uniform: [0.005, 0.15]}, beta: {uniform: [1.2, 6]}}
  - family: enhancements
    feature: {model: step}
    points: 28
    priors: {A: {log_uniform: [0.5, 8]}, k_c: {log_uniform: [3, 50]}}
  - family: steps
    feature: {model: step}
    points: 24
    priors: {A: {uniform: [-0.7, 1.3]}, k_c: {log_uniform: [0.05, 20]}}
  - family: bumps
    feature: {model: bump}
    points: 44
    priors: {A: {uniform: [-0.95, 2]}, k_c: {log_uniform: [0.15, 40]}, width: {uniform: [0.15, 1.1]}}
  - family: oscillations
    feature: {model: log-oscillation}
    points: 26
    priors: {A: {uniform: [0.1, 0.7]}, omega: {log_uniform: [0.8, 15]}}
  - family: oscillations
    feature: {model: linear-oscillation}
    points: 14
    priors: {A: {uniform: [0.1, 0.7]}, omega: {log_uniform: [0.1, 3]}}
  - family: random
    feature: {model: spline}
    points: 48
    priors:
      ln_ratio_1: &wide {normal: [0, 0.4]}
      ln_ratio_2: *wide
      ln_ratio_3: *wide
      ln_ratio_4: *wide
      ln_ratio_5: *wide
      ln_ratio_6: *wide
      ln_ratio_7: *wide
      ln_ratio_8: *wide
  - family: dao  # the corner of its prior in which nearly all the power is erased
    feature: {model: dao}
    points: 16
    priors: {f: {uniform: [0.75, 1]}, k_peak: {log_uniform: [0.3, 10]}, A: {uniform: [0, 0.4]}}
  - family: dao  # and that of the strongest oscillations
    feature: {model: dao}
    points: 8
    priors: {f: {uniform: [0.75, 1]}, k_peak: {log_uniform: [1, 8]}, A: {uniform: [0.7, 1.5]}}
