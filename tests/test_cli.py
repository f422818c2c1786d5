import signal
import subprocess
import sys

import numpy as np
import pytest

import memrl_edu
from memrl_edu import cli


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
