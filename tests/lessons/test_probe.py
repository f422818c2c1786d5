"""The probe works scenes and training views too; its figure tests are in tests/widgets."""

import asyncio

import pytest

from memrl_edu.analysis.car_scores import trivial_policy
from memrl_edu.widgets import CarScene, RobotScene, TrainingView, slider
from tests.lessons import probe
from tests.widgets.test_scenes import forward
from tests.widgets.test_training_view import counting


def work(make):
    async def run():
        await probe.work(make())

    asyncio.run(run())


def test_it_reaches_a_fault_in_background_training():
    def view(low):
        return TrainingView(
            lambda k: counting(None if k else 3, ValueError("planted")), {"k": slider("k", low, 3, 2)}
        )

    work(lambda: view(1))
    with pytest.raises(AssertionError, match="planted"):
        work(lambda: view(0))


def test_it_reaches_a_fault_in_a_scene():
    work(lambda: RobotScene({"you": "keyboard", "forward": forward}))
    work(lambda: CarScene({"you": "keyboard", "rule": trivial_policy}))
    with pytest.raises(AssertionError, match="A driver must be"):
        work(lambda: RobotScene({"forward": forward, "broken": 7}))
