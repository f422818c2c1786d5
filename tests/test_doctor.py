import json
import os
import subprocess
import sys
import tempfile

import matplotlib
import pytest

from memrl_edu import doctor


def memrl_doctor(folder, **variables):
    """The command's exit code and words, with whatever `folder` holds in front of the real packages."""
    environment = os.environ | {"PYTHONPATH": str(folder)} | variables
    done = subprocess.run([sys.executable, "-m", "memrl_edu", "doctor"], env=environment, capture_output=True)
    assert b"Traceback" not in done.stderr
    return done.returncode, (done.stdout + done.stderr).decode(errors="replace")


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


@pytest.fixture
def pretend(tmp_path, monkeypatch):
    """Make a distribution seem to be installed."""
    monkeypatch.syspath_prepend(tmp_path)

    def install(name, version, *needs):
        lines = [f"Name: {name}", f"Version: {version}", *(f"Requires-Dist: {need}" for need in needs)]
        write(tmp_path / f"{name}-{version}.dist-info/METADATA", "\n".join(lines))

    return install


def test_a_sound_installation_passes_and_a_foreign_jupyter_is_only_noted(tmp_path):
    foreign = tmp_path / ("jupyter.exe" if os.name == "nt" else "jupyter")
    foreign.touch(0o755)
    code, said = memrl_doctor(tmp_path, PATH=str(tmp_path))
    assert (code, said.count("\nok ")) == (0, 5), said
    assert "Start with `memrl lab`" in said


def test_a_version_below_our_range(pretend):
    pretend("autograd", "1.3")
    (fault,) = doctor._versions()
    assert "and 1.3 is installed" in fault.cause and 'pip install "autograd>=' in fault.fix


def test_a_version_above_a_dependency_s_range(pretend):
    pretend("numba", "99", "numpy<2")
    (fault,) = doctor._versions()
    assert "numba needs numpy<2" in fault.cause and fault.fix.endswith('"numpy<2"')


def test_a_missing_package(pretend):
    pretend("memrl_edu", "1", "absent>=2", "optional; extra == 'test'")
    assert [fault.cause for fault in doctor._versions()] == ["absent is not installed."]


@pytest.mark.parametrize(
    ("package", "source", "reason"),
    [
        ("autograd", "raise ImportError('built for another NumPy')", "built for another NumPy"),
        ("autograd", "import os; os._exit(9)", "crashed Python"),
        ("typer", "import absent", "No module named 'absent'"),  # which the command line itself is made of
    ],
)
def test_a_broken_package(tmp_path, package, source, reason):
    write(tmp_path / f"{package}.py", source)
    code, said = memrl_doctor(tmp_path)
    assert code == 1 and f"{package} cannot be imported" in said and reason in said
    assert f"--force-reinstall {package}" in said


@pytest.mark.parametrize(("damaged", "cause"), [(False, "in another environment"), (True, "damaged")])
def test_a_wrong_kernel(tmp_path, monkeypatch, damaged, cause):
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    kernel = {"argv": [str(tmp_path / "old/bin/python")], "display_name": "Python 3", "language": "python"}
    write(tmp_path / "kernels/python3/kernel.json", "{" if damaged else json.dumps(kernel))
    (fault,) = doctor._kernel()
    assert cause in fault.cause and "kernelspec remove python3" in fault.fix


def test_missing_widget_extensions(tmp_path, monkeypatch):
    monkeypatch.setattr("jupyter_core.paths.jupyter_path", lambda *_: [str(tmp_path)])
    assert [fault.fix.split()[-1] for fault in doctor._widgets()] == ["jupyterlab_widgets", "anywidget"]


def test_a_disabled_widget_extension(tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTER_CONFIG_DIR", str(tmp_path))
    write(tmp_path / "labconfig/page_config.json", '{"disabledExtensions": {"anywidget": true}}')
    (fault,) = doctor._widgets()
    assert fault.fix.endswith("labextension enable anywidget --level=user")


def test_unwritable_folders_of_matplotlib_and_jupyter(tmp_path):
    (tmp_path / "file").touch()
    nowhere = str(tmp_path / "file/folder")  # not even the administrator can make this
    code, said = memrl_doctor(tmp_path, MPLCONFIGDIR=nowhere, JUPYTER_RUNTIME_DIR=nowhere)
    assert code == 1 and "variable MPLCONFIGDIR" in said and "variable JUPYTER_RUNTIME_DIR" in said


def test_no_folder_for_numba(monkeypatch):
    def refuse(**_):
        raise PermissionError

    matplotlib.get_cachedir()
    monkeypatch.setattr(tempfile, "TemporaryFile", refuse)
    assert "NUMBA_CACHE_DIR" in next(doctor._caches()).fix
