import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import memrl_edu
from memrl_edu import cli
from memrl_edu.experiments import catalogue
from memrl_edu.learners import logs
from memrl_edu.networks import gru

POLE = "train CartPole-v1 --steps 256 --set num_envs=4 --set rollout_steps=32"
CAR = "train mountain-car --setting simplified --observations 10000"


@pytest.fixture
def memrl(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["memrl", *line.split()])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return stop.value.code, *capsys.readouterr()

    return run


def test_training_prints_scores_and_never_reuses_a_default_name(memrl, tmp_path):
    (tmp_path / "mountain-car-seed3.npz").write_bytes(b"mine")
    code, out, err = memrl("train mountain-car --setting simplified --seed 3")
    assert code == 0 and "mean steps: " in out and "100%" in err
    assert (tmp_path / "mountain-car-seed3.npz").read_bytes() == b"mine"
    assert memrl_edu.load(tmp_path / "mountain-car-seed3-2.npz").origin["seed"] == 3


def test_two_runs_that_began_with_the_same_default_name_both_keep_their_agent(memrl, tmp_path, monkeypatch):
    prepare = catalogue.prepare

    def overtaken(*arguments, **options):
        """The first run has chosen its name. A second one runs from start to end before it trains."""
        monkeypatch.setattr(catalogue, "prepare", prepare)
        assert memrl(f"{POLE} --set units=5")[0] == 0
        return prepare(*arguments, **options)

    monkeypatch.setattr(catalogue, "prepare", overtaken)
    code, out, _ = memrl(f"{POLE} --set units=6")
    assert code == 0 and "Saved 'CartPole-v1-seed0-2.npz'" in out
    units = {file.name: memrl_edu.load(file).units for file in tmp_path.iterdir()}
    assert units == {"CartPole-v1-seed0.npz": 5, "CartPole-v1-seed0-2.npz": 6}


def test_set_takes_numbers_truth_values_and_text(memrl):
    changes = "--set learning_rate=1e-3 --set critic_bias=-2 --set bounded=true --set gradient=autograd"
    assert memrl(f"{POLE} {changes} --out pole.npz")[0] == 0
    expected = {"learning_rate": 0.001, "critic_bias": -2, "bounded": True, "gradient": "autograd"}
    expected |= {"steps": 256, "num_envs": 4, "rollout_steps": 32, "units": 64}
    assert expected.items() <= memrl_edu.load("pole.npz").origin["settings"].items()


def test_set_and_gradient_reach_both_phases_and_keep_the_rest_of_the_recipe(memrl):
    assert memrl(f"{CAR} --gradient autograd --set control.units=6 --set restarts=5 --out car.npz")[0] == 0
    dynamics, control = (memrl_edu.load("car.npz").origin[phase] for phase in ("dynamics", "control"))
    assert (dynamics["gradient"], control["gradient"]) == ("autograd", "autograd")
    assert (dynamics["units"], control["units"], control["search"]["restarts"]) == (8, 6, 5)
    assert (dynamics["optimiser"], control["horizon"]) == ("levenberg_marquardt", 25)


@pytest.mark.parametrize(
    ("option", "gradient"), [("", "fast"), ("--gradient fast", "fast"), ("--gradient autograd", "autograd")]
)
def test_gradient_reaches_ppo(memrl, option, gradient):
    assert memrl(f"{POLE} {option} --out pole.npz")[0] == 0
    assert memrl_edu.load("pole.npz").origin["settings"]["gradient"] == gradient


@pytest.mark.parametrize(
    "task",
    ["mountain-car", "Pendulum-v1 --learner rcnn --reward memrl_edu.rewards:pendulum"],
    ids=["car", "gymnasium"],
)
def test_running_out_of_memory_gets_one_sentence(memrl, tmp_path, monkeypatch, task):
    def too_large(*arguments, **options):
        raise MemoryError("Unable to allocate 153. MiB for an array with shape (10000000, 2)")

    monkeypatch.setattr(logs, "collect", too_large)
    code, _, err = memrl(f"train {task} --observations 10000000")
    assert code == 1 and not list(tmp_path.iterdir())
    assert err.splitlines()[-1].startswith("Error: ") and "out of memory" in err.splitlines()[-1]


def test_a_run_that_fails_exits_non_zero(memrl):
    code, _, err = memrl("train robot --steps 5000")
    assert code == 1 and "Training failed: its budget" in err


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("train robot --learner magic", "learner must be one of 'batched', 'online'"),
        ("train robot --seed -1", "seed must be"),
        ("train robot --seed x", "--seed"),
        ("train robot --steps 0", "steps must be"),
        ("train robot --setting simplified", "does not apply"),
        ("train robot --out missing/robot.npz", "its folder does not exist"),
        ("train robot --out .", "it is a folder"),
        ("train robt", "did you mean 'robot'"),
        ("train Nothing-v0", "Cannot make Nothing-v0"),
        ("train mountain-car --observe 0;1", "--observe takes whole numbers"),
        ("train mountain-car --observe 2", "from 0 to 1"),
        ("train mountain-car --setting easy", "setting must be one of"),
        ("train robot --gradient fused", "gradient must be one of 'fast', 'autograd'"),
        ("train robot --learner online --gradient magic", "gradient must be one of"),
        ("train mountain-car --gradient magic", "gradient must be one of"),
        ("train CartPole-v1 --gradient magic", "gradient must be one of"),
        ("train robot --set units", "--set takes NAME=VALUE"),
        ("train robot --set =5", "--set takes NAME=VALUE"),
        ("train robot --set units=", "units must be a whole number"),
        ("train robot --set units=2.5", "units must be a whole number"),
        ("train robot --set units=true", "units must be a whole number"),
        ("train robot --set units={[]}", "units must be a whole number"),
        ("train robot --set discount=1.5", "discount must be a number from 0 to 1"),
        ("train robot --set discount=nan", "discount must be a number"),
        ("train robot --set learning_rate=0,01", "learning_rate must be a number"),
        ("train robot --set bounded=maybe", "bounded must be one of"),
        ("train robot --set rate=0.1", "There is no setting 'rate'. The settings are steps, "),
        ("train robot --learner online --set num_envs=4", "There is no setting 'num_envs'"),
        ("train robot --learner online --set bptt_steps=0", "bptt_steps must be"),
        ("train robot --learner online --steps 100 --set gradient=magic", "gradient"),
        ("train mountain-car --set units=4", "units could be dynamics.units or control.units"),
        ("train mountain-car --set sampler=uniform_moments", "set it in Python"),
        ("reproduce --only nothing", "No claim's name begins with 'nothing'"),
    ],
)
def test_bad_input_gets_one_sentence_before_any_training(memrl, tmp_path, line, cause):
    code, out, err = memrl(line)
    assert (code, out) == (2, "") and cause in err.splitlines()[-1]
    assert "%|" not in err and not list(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl-C to one process")
@pytest.mark.parametrize("learner", ["batched", "online"])
def test_ctrl_c_keeps_a_usable_agent(tmp_path, learner):
    command = [
        sys.executable,
        "-m",
        "memrl_edu",
        "train",
        "robot",
        "--learner",
        learner,
        "--out",
        "robot.npz",
    ]
    listen = {
        "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    }  # even if we were told not to
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, **listen) as process:
        shown = b""
        while b"success" not in shown and process.poll() is None:
            shown += process.stderr.read1()
        process.send_signal(signal.SIGINT)
        shown += process.stderr.read()
    assert process.returncode == 130 and b"Interrupted" in shown and b"Traceback" not in shown
    assert memrl_edu.load(tmp_path / "robot.npz").act(np.zeros((1, 13)))[0].shape == (1, 2)


def test_help_needs_no_numpy():
    program = "import sys, memrl_edu.cli; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "False"


def test_a_cell_from_a_file_is_trained_played_and_resumed_with_the_environments_options(memrl, tmp_path):
    (tmp_path / "copied_cell.py").write_text(Path(gru.__file__).read_text("utf-8"), "utf-8")
    train, cell = "train memrl_edu/TMaze-v0 --out maze.npz --steps 12000", "--cell copied_cell:step"
    code, out, _ = memrl(f"{train} {cell} --env length=2 --env noise=0.1")
    assert code == 0 and "mean return: 1\n" in out and "random policy's mean return: 0." in out
    assert (
        "--cell" in memrl("play maze.npz")[2]
        and "another step function" in memrl("play maze.npz --cell lstm")[2]
    )
    assert out.endswith(memrl(f"play maze.npz {cell}")[1])
    assert memrl(f"{train} {cell} --resume maze.npz --env length=3")[0] == 0
    assert memrl_edu.load("maze.npz", "copied_cell:step").origin["env"] == {"length": "3", "noise": "0.1"}
