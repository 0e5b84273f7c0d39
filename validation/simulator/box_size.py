"""The box correction: 5, 10 and 20 Mpc/h at 78 kpc/h, each over several seeds."""

import numpy as np
from matplotlib.figure import Figure
from shared import DATA_K_SKM, binned, save, snapshots

from undula.report.comparison import wavenumber_axis
from undula.report.palette import COLORS
from undula.workflows.campaign.corrections import BOX_CORRECTION

SEEDS = {5: 24, 10: 12, 20: 4}
K_SKM = DATA_K_SKM[3:]  # the bins that the smallest box covers

power = {
    box: np.array(
        [
            [
                binned(each, K_SKM)
                for each in snapshots(box_hmpc=box, cells=64 * box // 5, seed=seed)
            ]
            for seed in range(1, 1 + count)
        ]
    )
    for box, count in SEEDS.items()
}


def correction(box, bins):
    """The largest box over this one, averaged over some bins, and its error. Shape (2, z)."""
    large, small = (np.log(power[each][..., bins]).mean(axis=-1) for each in (20, box))
    variance = sum(each.var(axis=0, ddof=1) / len(each) for each in (large, small))
    return np.exp(large.mean(axis=0) - small.mean(axis=0)), np.sqrt(variance)


print("| 20 Mpc/h over | k [s/km] | z = 5.0 | 4.6 | 4.2 |")
for box in (10, 5):
    for name, bins in {"0.013 to 0.2": K_SKM > 0, "0.1 to 0.2": K_SKM > 0.09}.items():
        cells = (f"{x:.3f} ± {error:.3f}" for x, error in zip(*correction(box, bins), strict=True))
        print(f"| {box} Mpc/h | {name} |", " | ".join(cells), "|")
scatter = np.log(power[10]).std(axis=0, ddof=1)
print(f"Seeds scatter by {scatter.min():.1%} to {scatter.max():.1%} a bin in 10 Mpc/h.")

figure = Figure(figsize=(10, 3.3), layout="constrained")
panels = figure.subplots(1, 3, sharey=True)
for box, colour in zip((10, 5), COLORS, strict=False):
    ratio, error = np.transpose([correction(box, [i]) for i in range(len(K_SKM))], (1, 2, 0))
    for axes, y, dy in zip(panels, ratio, error, strict=True):
        axes.errorbar(K_SKM, y, dy, color=colour, label=f"20 over {box} Mpc/h")
for axes, (z, published) in zip(panels, reversed(BOX_CORRECTION.items()), strict=True):
    axes.axhline(published, color="black", linestyle="--", label="Yuan et al., 20 over 10")
    wavenumber_axis(axes)
    axes.set(title=f"z = {z}")
panels[0].set_ylabel("ratio of flux powers")
figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
save(figure, "box_size")
