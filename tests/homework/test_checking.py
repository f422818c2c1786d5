import json
import subprocess
import sys

import pytest

from memrl_edu.errors import BadInput
from memrl_edu.homework.checking import check
from tests.homework.classroom import answered, hand_in, own
from tests.homework.sets import edition_path

WITHOUT_NBGRADER = "import sys; sys.modules['nbgrader'] = None; from memrl_edu.cli import main; main()"


@pytest.mark.parametrize(
    ("answers", "code", "says"),
    [({}, 0, "2 of 2"), ({"double": "def double(x): return x * x"}, 1, "FAIL  double: You squared it.")],
)
def test_the_command_needs_no_nbgrader(edition, tmp_path, answers, code, says):
    hand_in(tmp_path, {"mine.ipynb": answered(edition, **answers)})
    command = [sys.executable, "-c", WITHOUT_NBGRADER, "check", tmp_path / "mine.ipynb"]
    result = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    assert result.returncode == code, result.stderr
    assert says in result.stdout


def test_a_course_set_gets_its_deleted_tests_back(tmp_path):
    notebook = json.loads(edition_path("hw1_td").read_bytes())
    notebook["cells"] = [cell for cell in notebook["cells"] if not cell["id"].endswith("_test")]
    report = check(hand_in(tmp_path, {"mine.ipynb": notebook}) / "mine.ipynb")
    assert not report.passed
    assert "FAIL  n_step_targets: Not answered." in str(report)


@pytest.mark.parametrize(
    ("content", "cause"), [(b"{", "corrupt"), (b"", "empty"), ({"cells": [own("1")]}, "no test cells")]
)
def test_what_is_not_homework_is_refused(tmp_path, content, cause):
    with pytest.raises(BadInput, match=cause):
        check(hand_in(tmp_path, {"mine.ipynb": content}) / "mine.ipynb")
