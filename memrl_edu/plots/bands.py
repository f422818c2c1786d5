"""Learning curves over many seeds."""

from collections.abc import Mapping

from matplotlib.axes import Axes

from memrl_edu.analysis.sweep_results import Band, Sweep
from memrl_edu.plots import style


def draw_bands(axes: Axes, bands: Mapping[str, Band]) -> None:
    """Each named mean curve, inside its confidence band."""
    for index, (name, band) in enumerate(bands.items()):
        look = style.line(index)
        axes.plot(band.steps, band.mean, label=f"{name} ({band.seeds} seeds)", **look)
        axes.fill_between(band.steps, band.low, band.high, color=look["color"], alpha=0.2, linewidth=0)
    axes.set_xlabel("training steps")
    axes.legend()


def compare(results: Sweep, measure: str = "return") -> style.Drawing:
    """One measure under every setting of a sweep that recorded it."""
    drawing, axes = style.figure(alt=f"The mean {measure} in training, with a 95% band for each setting.")
    recorded = dict.fromkeys(row["setting"] for row in results.curves if row["measure"] == measure)
    draw_bands(axes, {name: results.band(name, measure) for name in recorded or results.settings})
    axes.set_ylabel(f"{measure}: mean and 95% band")
    return drawing
