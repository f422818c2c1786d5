"""Matplotlib's backend in the worker. As in Jupyter, `plt.show()` ends a figure."""

from matplotlib.backends.backend_agg import FigureCanvasAgg

from memrl_edu.homework.running.screen import SCREEN

FigureCanvas = FigureCanvasAgg


def show(*, block: bool | None = None) -> None:
    SCREEN.show_figures()
