import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from memrl_edu import course
from memrl_edu.errors import BadInput

ROOT = Path(__file__).parent.parent
NAME = "notebooks/lesson.ipynb"


def notebook(text, **extra):
    return json.dumps({"cells": [{"cell_type": "code", "source": text, **extra}]}).encode()


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Make a course of one notebook with the given text, and update the student's copy from it."""
    monkeypatch.setattr(course, "files", lambda: {NAME: tmp_path / "master"})

    def update(text):
        (tmp_path / "master").write_bytes(notebook(text))
        return course.init(tmp_path / "copy")

    return update


def test_an_untouched_file_is_refreshed_even_if_jupyter_saved_it_again(publish, tmp_path):
    assert publish("one").added == [NAME]
    (tmp_path / "copy" / NAME).write_bytes(notebook(["o", "ne"], outputs=[], metadata={"trusted": True}))
    assert "Updated notebooks/lesson.ipynb" in str(publish("two"))
    assert (tmp_path / "copy" / NAME).read_bytes() == notebook("two")


@pytest.mark.parametrize(
    "work", [notebook("mine"), notebook("one", outputs=[{"text": "42"}]), b"\xff broken"]
)
def test_a_changed_file_is_kept_and_the_new_version_goes_beside_it_once(publish, tmp_path, work):
    publish("one")
    folder = tmp_path / "copy/notebooks"
    (folder / "lesson.ipynb").write_bytes(work)
    assert publish("one").kept == [NAME]
    assert publish("two").beside == {NAME: "notebooks/lesson-new.ipynb"}
    assert not publish("two").beside
    publish("three")
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == {
        "lesson.ipynb": work,
        "lesson-new.ipynb": notebook("two"),
        "lesson-new-2.ipynb": notebook("three"),
    }


def test_without_its_record_init_still_overwrites_nothing(publish, tmp_path):
    publish("one")
    (tmp_path / "copy" / course.MANIFEST).write_bytes(b"{")
    assert publish("two").beside
    assert (tmp_path / "copy" / NAME).read_bytes() == notebook("one")


def test_a_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(BadInput, match=r"Cannot write .*file"):
        course.init(tmp_path / "file")


def test_a_wheel_carries_the_course_and_the_shipped_networks(tmp_path):
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    folder = tmp_path / "mon cours d'été"
    program = "from memrl_edu import cli, pretrained as p; p.load('online'); print(p.FOLDER); cli.main()"
    out = subprocess.check_output([sys.executable, "-c", program, "init", folder], cwd=tmp_path / "site")
    assert os.fsencode(tmp_path / "site") in out
    copied = {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*.ipynb")}
    assert copied == {name: path.read_bytes() for name, path in course.files().items()}
    assert course.FIRST_NOTEBOOK in copied and "exercises/hw1_td/hw1_td.ipynb" in copied
