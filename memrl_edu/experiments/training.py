"""One run of a learner: its stream of progress, what it has learned so far, and its scores."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from threadpoolctl import ThreadpoolController

from memrl_edu.agents.base import Agent
from memrl_edu.analysis.returns import in_words
from memrl_edu.errors import OUT_OF_MEMORY, FellShort, MemrlError, TrainingFailed
from memrl_edu.learners.progress import Point, Progress


class Training:
    """Iterate over it to train. You may leave the loop at any time, use `agent`, and carry on later."""

    def __init__(
        self,
        learner: Iterator[Progress],
        score: Callable[[Agent], dict[str, float]] = lambda agent: {},
        note: str = "",
        **origin: Any,
    ) -> None:
        """`note` tells the user whose method this is. `origin` is added to the agent's own."""
        self.note, self.origin = note, origin
        self.history: list[Point] = []
        self.finished = False
        self.interrupted = False  # an interrupt ends the learner for good, but the agent stays
        self.file: Path | None = None  # where `memrl_edu.train` saved the agent
        self._learner, self._score = learner, score
        self._latest: Progress | None = None
        self._scores: dict[str, float] | None = None
        self._failure: Exception | None = None
        self._threads = ThreadpoolController()

    def __iter__(self) -> "Training":
        return self

    def __next__(self) -> Progress:
        self._raise_any_failure()
        try:
            with self._threads.limit(limits=1):  # more threads only slow matrices as small as ours
                progress = next(self._learner)
        except StopIteration:
            self.finished = not self.interrupted
            raise
        except KeyboardInterrupt:
            self.interrupted = True
            raise
        except MemoryError:
            self._failure = TrainingFailed(OUT_OF_MEMORY)
            raise self._failure from None
        except Exception as error:
            self._failure = error
            raise
        self._latest, self._scores = progress, None
        self.history.append(Point(progress.done, progress.steps, progress.phase, progress.measures))
        return progress

    def finish(self) -> "Training":
        """Train to the end, showing nothing."""
        for _ in self:
            pass
        return self

    @property
    def agent(self) -> Agent:
        """The agent as it stands. A run that failed has none, unless it only fell short."""
        if not isinstance(self._failure, FellShort):
            self._raise_any_failure()
        if self._latest is None:
            raise MemrlError("Training has not yet begun, so there is no agent.")
        agent: Any = self._latest.agent
        return replace(agent, origin={**agent.origin, **self.origin, "finished": self.finished})

    @property
    def scores(self) -> dict[str, float]:
        """The scores of `agent`, on episodes that training never saw."""
        agent = self.agent
        if self._scores is None:
            with self._threads.limit(limits=1):
                self._scores = self._score(agent)
        return self._scores

    def report(self) -> list[str]:
        """Lines that say what won a search, and then the scores."""
        lines, search = [], self.agent.origin.get("search")
        for number, results in enumerate(search["rounds"] if search else [], start=1):
            lines.append(f"Race {number}, by mean return:")
            lines += [f"  {value:8.3f}  {name}" for name, value in results.items()]
        if search:
            lines.append(f"The {'winner' if self.finished else 'leader'} is {search['winner']}.")
        if self.agent.origin.get("is as resumed"):
            lines.append("No checkpoint beat the resumed agent, so it is unchanged.")
        return lines + in_words(self.scores)

    def __repr__(self) -> str:
        status = "failed" if self._failure else "finished" if self.finished else "unfinished"
        return f"<Training of {self.origin.get('task', 'an agent')}, {status}>"

    def _raise_any_failure(self) -> None:
        if self._failure:
            raise TrainingFailed(str(self._failure)) from self._failure
