# One hydrodynamical simulation of the forest, for `undula simulate`
cells: 128
box_hmpc: 10
feature: null  # ΛCDM. Or, say: {model: dao, f: 1, k_peak: 20, A: 1}
heating: {H_A: 1, H_S: 0, z_rei: 7.5, T_rei: 2.0e4}
cosmology: {n_s: 0.9649, A_s: 2.101e-9, xi: 0}
