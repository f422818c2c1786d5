"""Training with live curves: in the foreground for "Run All", or in the background with a Stop button."""

import asyncio
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from math import inf
from time import perf_counter
from typing import Any

import traitlets
from IPython.display import display

from memrl_edu.analysis.returns import BETTER, NO_BETTER
from memrl_edu.errors import BadInput, TrainingFailed
from memrl_edu.experiments.training import Training
from memrl_edu.learners.progress import Progress
from memrl_edu.plots import curves, style
from memrl_edu.widgets.display import Display, script
from memrl_edu.widgets.panel import Controls, Panel
from memrl_edu.widgets.yours import Yours

SLICE = 0.1  # seconds of training between one redraw, or one look at the Stop button, and the next
BREATH = 0.004  # seconds left to the kernel's other work after each slice in the background

Source = Iterable[Progress] | Callable[..., Iterable[Progress]]


class Curves(Display):
    """A progress bar over learning curves. The browser draws them, so training hardly slows."""

    _esm = script("chart.js", "training.js")
    run = traitlets.Dict().tag(sync=True)


class OwnTraining(Training):
    """A reader's generator, whose `Progress.agent` may be anything, such as a dict of weights."""

    def __init__(self, stream: Iterable[Progress]) -> None:
        super().__init__(self._checked(stream))
        self._agent: Any = None

    @property
    def agent(self) -> Any:
        """The agent of the latest record."""
        self._raise_any_failure()
        return self._agent

    def _checked(self, stream: Iterable[Progress]) -> Iterator[Progress]:
        for progress in stream:
            if not isinstance(progress, Progress):
                raise BadInput(f"A learner must yield Progress records, not {type(progress).__name__}.")
            for name, value in progress.measures.items():
                if not isinstance(value, float | int) and getattr(value, "shape", None) != ():
                    raise BadInput(f"The measure {name!r} must be one number, not {value!r:.40}.")
                if value != value:
                    raise TrainingFailed(f"Training diverged at step {progress.steps:,}: {name} is NaN.")
            self._agent = progress.agent
            yield progress


class TrainingView(Panel):
    """Trains in the background when the reader presses Train, and only while it is on the page.

    `source` is a `Training`, a stream of `Progress`, or a function that makes one from the controls' values.
    With a function, Start over begins a new run, and so does Train once a control has moved.
    """

    def __init__(self, source: Source, controls: Controls | None = None, yours: Sequence[Yours] = ()) -> None:
        if not callable(source) and not isinstance(source, Iterable):
            raise BadInput(f"There is nothing to train in {source!r:.60}: pass a Training or a generator.")
        buttons = {"Train": self.start, "Stop": self.stop}
        if callable(source):
            buttons["Start over"] = self.start_over
        self.running = False
        super().__init__(Curves(alt="Learning curves."), controls, buttons, yours)
        self._source, self._seconds = source, 0.0
        self._made_with: object = None
        self._ended, self._blocking = False, False
        self._job: Any = None
        self._loop: asyncio.AbstractEventLoop | None = None
        with suppress(RuntimeError):
            self._loop = asyncio.get_running_loop()
        self.training: Training = OwnTraining([])
        self.display.on_msg(lambda *_: self.refresh(self.stop))  # its one message: the last view has gone
        self.refresh(self._renew)

    def start(self) -> None:
        """Begin or carry on, in the background."""
        if self._loop is None:
            raise BadInput(
                "Training in the background needs a running notebook; call watch() to wait for it."
            )
        if callable(self._source) and (self._ended or self._made_with != self._settings()):
            self._renew()
        self.running = not self._ended
        if self._job is None or self._job.done():
            self._job = asyncio.run_coroutine_threadsafe(self._train_in_background(), self._loop)

    def start_over(self) -> None:
        """Begin a new run, in the background."""
        self._made_with = None
        self.start()

    def stop(self) -> None:
        """Stop after the present step. `training` keeps all that was learned."""
        self.running = False

    def wait(self, pause_at: float = inf) -> None:
        """Train in the foreground, to the end or to `pause_at` steps. An interrupt keeps the agent."""
        self.running = self._blocking = not self.notes.problem
        try:
            while self.running:
                self._train_a_slice(pause_at)
        except KeyboardInterrupt:
            self._ended = self.training.interrupted
        self.running = self._blocking = False
        self._redraw()

    def update(self) -> str:
        training = self.training
        last = training.history[-1] if training.history else None
        state = self._state()
        status = f"{state} · {last.phase} · {last.steps:,} steps · {self._seconds:.1f} s" if last else state
        self.display.run = {
            "status": status.replace(" ·  · ", " · "),
            "done": 1 if training.finished else float(last.done) if last else 0,
            "note": training.note,
            "charts": curves.learning_charts(training.history),
        }
        useless = self._blocking or (self._ended and not callable(self._source))
        for label, button in self.buttons.items():
            button.disabled = useless or {"Train": self.running, "Stop": not self.running}.get(label, False)
            button.layout.display = "none" if useless else None
        if self._blocking:
            return "To stop early and keep the agent, interrupt the kernel (■ in the toolbar)."
        if self.running or last is None or state == "Failed":
            return ""
        if not self._ended and self._job is not None:  # scoring takes time, and Stop should answer at once
            return "What was learned is kept. Train carries on from here."
        scores = ", ".join(f"{name} {value:.3g}" for name, value in training.scores.items() if name != BETTER)
        return scores and f"Scores: {scores}. {NO_BETTER * (training.scores.get(BETTER) == 0)}".strip()

    def still(self) -> bytes:
        charts = curves.learning_charts(self.training.history)
        if not charts:
            figure, axes = style.figure(size=(8, 0.6))
            axes.set_axis_off()
            axes.text(0, 0.5, "Learning curves appear here during training.")
            return style.png(figure)
        columns = 2 if len(charts) == 4 else min(len(charts), 3)
        rows = -(-len(charts) // columns)
        figure, grid = style.figure(columns, rows, size=(8, 2.5 * rows), squeeze=False)
        for axes, chart in zip(grid.flat, charts, strict=False):
            curves.draw_chart(axes, chart)
        for axes in grid.flat[len(charts) :]:
            axes.remove()
        return style.png(figure)

    def close(self) -> None:
        self.stop()
        super().close()

    def _settings(self) -> object:
        return self.values, [function.function for function in self.yours]

    def _state(self) -> str:
        if self.running:
            return "Training"
        if self.training.finished:
            return "Finished"
        if self._ended and not self.training.interrupted:
            return "Failed"
        return "Stopped" if self.training.history else "Ready"

    def _renew(self) -> None:
        stream = self._source(**self.values) if callable(self._source) else self._source
        self.training = stream if isinstance(stream, Training) else OwnTraining(stream)
        self._made_with, self._seconds, self._ended = self._settings(), 0.0, self.training.finished

    def _train_a_slice(self, pause_at: float = inf) -> None:
        began = perf_counter()
        with self.reporting():
            try:
                while self.running and perf_counter() - began < SLICE:
                    if next(self.training, None) is None:
                        self.running, self._ended = False, True
                    elif self.training.history[-1].steps >= pause_at:
                        self.running = False
            except Exception:
                self.running, self._ended = False, True
                self.update()
                raise
            finally:
                self._seconds += perf_counter() - began
        self._redraw()

    def _redraw(self) -> None:
        if self._state() != "Failed" and not self.notes.problem:
            self.refresh()

    async def _train_in_background(self) -> None:
        while self.running:
            self._train_a_slice()
            await asyncio.sleep(BREATH)


def watch(
    source: Source,
    controls: Controls | None = None,
    yours: Sequence[Yours] = (),
    *,
    background: bool = False,
    pause_at: float = inf,
) -> Training:
    """Show a `TrainingView` and train at once. Unless `background`, the cell waits until training ends.

    It waits for no more than `pause_at` steps of a long run, and the Train button carries on from there.
    """
    view = TrainingView(source, controls, yours)
    handle = display(view, display_id=True)
    if background:
        view.refresh(view.start)
    else:
        with suppress(KeyboardInterrupt):  # one that comes while scoring must not lose the agent either
            view.wait(pause_at)
            if handle:
                handle.update(view)  # so that the saved picture is of the finished curves
    return view.training
