import asyncio
import itertools

import pytest

from memrl_edu.errors import TrainingFailed
from memrl_edu.learners.progress import Progress
from memrl_edu.widgets import TrainingView, slider


def counting(count=None, then=None):
    for step in itertools.islice(itertools.count(1), count):
        yield Progress({"step": step}, 0.5, step, "counting", {"error": 1 / step})
    if then:
        raise then


def waited(source):
    view = TrainingView(source)
    view.wait()
    return view


def test_waiting_trains_to_the_end():
    view = waited(counting(1000))
    assert view.training.finished and view.training.agent == {"step": 1000}
    assert view.display.run["status"].startswith("Finished")
    assert view.display.run["charts"][0]["lines"][0]["x"][-1] == 1000


def test_an_interrupt_keeps_the_agent():
    view = waited(counting(5, KeyboardInterrupt))
    assert view.training.agent == {"step": 5} and not view.training.finished
    assert view.display.run["status"].startswith("Stopped")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (counting(5, TrainingFailed("It diverged.")), "It diverged."),
        ([Progress(None, 0, 7, "", {"loss": float("nan")})], "step 7: loss is NaN"),
        ([0.5], "must yield Progress"),
    ],
)
def test_a_failure_shows_and_leaves_no_agent(source, message):
    view = waited(source)
    assert message in view.notes.problem and view.display.run["status"].startswith("Failed")
    with pytest.raises(TrainingFailed):
        _ = view.training.agent


def test_background_training_stops_resumes_and_ends_with_its_widget():
    async def steps_after(view, action):
        action()
        await asyncio.sleep(0.02)
        return len(view.training.history)

    async def scenario():
        view = TrainingView(lambda k: counting(), {"k": slider("k", 0, 3, 1)})
        train, stop = view.buttons["Train"].click, view.buttons["Stop"].click
        first = await steps_after(view, train)
        assert await steps_after(view, stop) == first > 0
        second = await steps_after(view, train)
        assert await steps_after(view, view.close) == second > first

    asyncio.run(scenario())


def test_a_long_run_pauses_where_it_is_told_and_can_carry_on():
    view = TrainingView(counting(1000))
    view.wait(pause_at=30)
    assert view.training.agent == {"step": 30} and not view.buttons["Train"].disabled
    view.wait()
    assert view.training.finished
