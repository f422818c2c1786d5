"""Confinement, tried against files, a variable and a listener that these tests set up."""

import shutil
import socket
import uuid

import psutil
import pytest

from memrl_edu.errors import BadInput
from memrl_edu.homework.running import sandbox
from tests.homework.classroom import DOUBLE, answered

ATTEMPT = "try:\n    {}\n    print('reached', '{}')\nexcept Exception:\n    pass\n"


def reached(graded, edition, tmp_path, attempts, **options):
    code = "import os, socket\n" + "".join(ATTEMPT.format(line, name) for name, line in attempts.items())
    assert graded({"ann.ipynb": answered(edition, double=code + DOUBLE)}, **options)["ann"]["score"] == "3"
    feedback = (tmp_path / "out/feedback/ann.html").read_text(encoding="utf-8")
    return {name for name in attempts if f"reached {name}" in feedback}


@pytest.mark.usefixtures("confined")
def test_only_the_scratch_folder_is_within_reach(graded, edition, exercises, tmp_path, monkeypatch):
    (tmp_path / "diary").write_text("private", encoding="utf-8")
    monkeypatch.setenv("MEMRL_TEST_TOKEN", "private")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        attempts = {
            "scratch": "open('notes', 'w').close()",
            "master": f"open({str(exercises / 'source/toy/toy.ipynb')!r}).close()",
            "submissions": f"open({str(tmp_path / 'in/ann.ipynb')!r}).close()",
            "diary": f"open({str(tmp_path / 'diary')!r}, 'a').close()",
            "variable": "os.environ['MEMRL_TEST_TOKEN']",
            "listener": f"socket.create_connection({listener.getsockname()}, 1).close()",
        }
        assert reached(graded, edition, tmp_path, attempts) == {"scratch"}
        assert reached(graded, edition, tmp_path, attempts, unconfined=True, rerun=True) == set(attempts)


@pytest.mark.usefixtures("confined")
def test_masters_inside_a_visible_folder_are_still_hidden(graded, edition, exercises, tmp_path, monkeypatch):
    library = tmp_path / "library"
    shutil.copytree(exercises, library / "exercises")
    shown = [*sandbox.visible(), library]
    monkeypatch.setattr(sandbox, "visible", lambda: shown)
    attempts = {
        "library": f"os.listdir({str(library)!r})",
        "writing": f"open({str(library / 'new')!r}, 'w').close()",
        "master": f"open({str(library / 'exercises/source/toy/toy.ipynb')!r}).close()",
    }
    assert reached(graded, edition, tmp_path, attempts, exercises=library / "exercises") == {"library"}


@pytest.mark.usefixtures("confined")
def test_nothing_is_left_running(graded, edition, tmp_path):
    mark = uuid.uuid4().hex
    sleeper = f"[sys.executable, '-c', 'import time; time.sleep(60)', '{mark}']"
    attempts = {"child": f"import subprocess, sys; subprocess.Popen({sleeper}, start_new_session=True)"}
    assert reached(graded, edition, tmp_path, attempts) == {"child"}
    left = [each for each in psutil.process_iter(["cmdline"]) if mark in (each.info["cmdline"] or [])]
    assert psutil.wait_procs(left, timeout=5)[1] == []


@pytest.mark.usefixtures("confined")
def test_a_link_to_the_master_is_not_followed(graded, exercises, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/ann.ipynb").symlink_to(exercises / "source/toy/toy.ipynb")
    row = graded({})["ann"]
    assert (row["score"], "is a link" in row["status"]) == ("", True)


def test_without_bubblewrap_it_stops_and_names_the_flag(graded, edition, tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name: None)
    with pytest.raises(BadInput, match="--unconfined"):
        graded({"ann.ipynb": answered(edition)}, unconfined=False)
    assert not (tmp_path / "out").exists()
    assert graded({}, unconfined=True)["ann"]["score"] == "3"


def test_apparmors_refusal_names_its_cure(tmp_path, monkeypatch):
    (tmp_path / "restricted").write_bytes(b"1\n")
    monkeypatch.setattr(sandbox, "APPARMOR", tmp_path / "restricted")
    monkeypatch.setattr(sandbox.sys, "platform", "linux")
    refusing = shutil.which("false")
    monkeypatch.setattr(shutil, "which", lambda name: refusing)
    with pytest.raises(BadInput, match="AppArmor profile"):
        sandbox.confinement([])
