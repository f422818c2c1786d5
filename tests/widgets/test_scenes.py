import json

import numpy as np
import pytest

from memrl_edu.analysis.car_scores import trivial_policy
from memrl_edu.tasks import robot
from memrl_edu.widgets import CarScene, RobotScene, Trace, slider
from memrl_edu.widgets.robot_scene import sensors

IN_LINE = robot.layout((0, 0), (2, 0), (0, 2), robot=(-1.2, 0), heading=0, flag=1)


def forward(observations, memory):
    return np.full((len(observations), 2), 0.4), memory


def test_flipping_the_flag_plays_the_episode_again():
    scene = RobotScene(forward, IN_LINE, traces=sensors)
    assert scene.notes.caption == "Visits: switch (step 2) → goal 1 (step 6). Rewarded at step 6."
    scene.display.arrangement = scene.display.arrangement | {"flag": 2}
    assert scene.notes.caption.endswith("No reward in 50 steps.")
    json.dumps(scene.display.episode, allow_nan=False)
    assert scene.still().startswith(b"\x89PNG")


def test_an_intervention_gets_the_controls():
    def lift(when):
        def intervene(now):
            if now.time == when:
                now.state = now.state.copy()
                now.state["y"] = -3

        return intervene

    scene = RobotScene(forward, IN_LINE, intervention=lift, controls={"when": slider("when", 0, 9, 9)})
    assert scene.display.episode["won"] and scene.display.episode["jumps"] == []
    scene.controls["when"].value = 3
    assert scene.states["y"][2:4].tolist() == [0, -3] and scene.display.episode["jumps"] == [2]


def test_driving_the_robot_ends_at_the_reward_and_can_start_again():
    scene = RobotScene("keyboard", IN_LINE)
    for _ in range(15):
        scene.drive(["up"])
    assert scene.display.episode["won"] and scene.display.episode["steps"] == 11
    scene.restart()
    scene.drive(["left"])
    assert scene.states["heading"][-1] > 0 and len(scene.states) == 2


def test_a_key_plays_only_the_new_steps_and_shows_what_a_whole_replay_would():
    class Counted(robot.Robot):
        def advance(self, state, actions):
            advanced.append(1)
            return super().advance(state, actions)

    advanced = []
    quick = RobotScene("keyboard", IN_LINE, task=Counted(), traces=sensors)
    whole = RobotScene("keyboard", IN_LINE, traces=sensors, intervention=lambda: lambda now: None)
    for keys in [["left"], ["right"], ["down"], []] * 5 + [["up"]] * 20:
        advanced.clear()
        quick.drive(keys)
        whole.drive(keys)
        assert quick.display.episode == whole.display.episode and len(advanced) <= 2
    assert quick.display.episode["won"]
    for scene in quick, whole:
        scene.driven[0] = scene.action_of(["down"])
        scene.refresh()
    assert quick.display.episode == whole.display.episode and not quick.notes.problem


def test_cars_run_side_by_side():
    imagined = np.array([[-0.5, 0], [0.55, 0.05], [0.6, 0.05]])
    scene = CarScene({"you": "keyboard", "rule": trivial_policy, "imagined": imagined})
    scene.drive(["right"])
    assert [car["steps"] for car in scene.display.episode["cars"]] == [1, 124, 1]
    you, rule, _ = scene.display.episode["cars"]
    assert you["states"] == rule["states"][:2]
    json.dumps(scene.display.episode, allow_nan=False)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: RobotScene(lambda seen, memory: (np.zeros(3), None)), "shape (1, 2)"),
        (lambda: RobotScene(forward, traces=lambda _: [Trace("mine", [np.nan])]), "'mine' must be finite"),
        (lambda: RobotScene(7), "A driver must be"),
        (lambda: CarScene({"mine": np.zeros(5)}), "shape (time, 2)"),
    ],
)
def test_a_fault_shows_in_the_scene(make, message):
    scene = make()
    assert message in scene.notes.problem
    assert scene.still().startswith(b"\x89PNG")
