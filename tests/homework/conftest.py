import json

import pytest

from memrl_edu.errors import BadInput
from memrl_edu.homework.editions import student_edition
from memrl_edu.homework.grading import grade
from memrl_edu.homework.running import sandbox
from tests.homework.classroom import hand_in, sheet, write_master


@pytest.fixture(scope="session")
def exercises(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exercises")
    write_master(folder)
    return folder


@pytest.fixture(scope="session")
def edition(exercises):
    return json.loads(student_edition(exercises, "toy")["toy.ipynb"])


@pytest.fixture(scope="session")
def why_unconfined():
    try:
        sandbox.confinement([])
    except BadInput as error:
        return str(error)
    return None


@pytest.fixture
def confined(why_unconfined):
    if why_unconfined:
        pytest.skip(why_unconfined)


@pytest.fixture
def graded(exercises, tmp_path, why_unconfined):
    """Adds files to tmp_path/in, grades the toy set into tmp_path/out and returns the rows.

    What the command would print is left in its `summary`.
    """

    def run(files, **options):
        options = {"exercises": exercises, "unconfined": bool(why_unconfined)} | options
        run.summary = str(grade("toy", hand_in(tmp_path / "in", files), tmp_path / "out", **options))
        return sheet(tmp_path / "out")

    return run
