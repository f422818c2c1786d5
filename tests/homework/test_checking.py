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


def test_a_question_that_was_removed_is_not_failed(tmp_path):
    notebook = json.loads(edition_path("hw1_td").read_bytes())
    notebook["cells"] = [cell for cell in notebook["cells"] if not cell["id"].startswith("td_lambda")]
    report = str(check(hand_in(tmp_path, {"mine.ipynb": notebook}) / "mine.ipynb"))
    assert "FAIL  td_lambda" not in report
    assert "td_lambda is not in this notebook" in report


def test_the_notebooks_own_advice_works_from_a_cell_and_from_the_folder_above(edition, tmp_path, monkeypatch):
    notebook = answered(edition)
    notebook["cells"].append(own("from memrl_edu.homework.checking import check\n\ncheck('toy.ipynb')"))
    monkeypatch.chdir(hand_in(tmp_path, {"exercises/toy/toy.ipynb": notebook}))
    assert repr(check("toy.ipynb")).splitlines() == [
        "pass  double",
        "pass  square",
        "note  why: Your instructor marks this.",
        "2 of 2 coded questions pass their visible checks.",
    ]
