"""A progress bar for a widget that trains briefly whenever a control moves."""

from collections.abc import Iterator

import ipywidgets

from memrl_edu.agents.base import Agent
from memrl_edu.experiments.training import Training
from memrl_edu.learners.progress import Progress
from memrl_edu.widgets.panel import Panel


class ProgressBar:
    """It shows only during `train`, but keeps its place, so that the picture below does not jump."""

    def __init__(self) -> None:
        self.widget = ipywidgets.FloatProgress(
            max=1, style={"description_width": "initial"}, layout={"width": "330px", "visibility": "hidden"}
        )

    def add_to(self, panel: Panel) -> None:
        """Put the bar after a panel's controls."""
        row = panel.children[0]
        row.children = (*row.children, self.widget)

    def train(self, learner: Iterator[Progress]) -> Agent:
        """Run `learner` to its end, and return its agent."""
        training, bar = Training(learner), self.widget
        bar.description, bar.value, bar.layout.visibility = "training", 0, "visible"
        try:
            for progress in training:
                bar.description, bar.value = progress.phase, progress.done
        finally:
            bar.layout.visibility = "hidden"
        return training.agent
