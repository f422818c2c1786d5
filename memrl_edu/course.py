"""Copying the course to a student's folder, keeping that copy up to date, and opening it in JupyterLab."""

import contextlib
import hashlib
import json
import os
import signal
import subprocess
import sys
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from memrl_edu import storage

DEFAULT_FOLDER = "memrl-course"
FIRST_NOTEBOOK = "notebooks/00_start_here.ipynb"
MANIFEST = ".memrl-course.json"  # the fingerprint of each file as we last handed it out


@dataclass
class Report:
    """What `init` did. Paths are relative to `folder`."""

    folder: Path
    added: list[str] = field(default_factory=list)
    refreshed: list[str] = field(default_factory=list)  # untouched, and replaced by a newer version
    kept: list[str] = field(default_factory=list)  # changed by the student; we have nothing newer
    beside: dict[str, str] = field(default_factory=dict)  # changed by both: where our version went

    def __str__(self) -> str:
        lines = [f"Added {len(self.added)} file{'s' * (len(self.added) > 1)}."] if self.added else []
        lines += [f"Updated {name}, which you had not changed." for name in self.refreshed]
        lines += [f"Kept your {name}." for name in self.kept]
        lines += [f"Kept your {name}, and put the new version in {new}." for name, new in self.beside.items()]
        return "\n".join([*lines, f"The course in '{self.folder}' is up to date."])


def files() -> dict[str, Path]:
    """Every file of the course, by its path in a student's copy."""
    package = Path(__file__).parent
    if (package / "_course").is_dir():  # a wheel carries the course; an editable install finds it next door
        roots = {part: package / "_course" / part for part in ("notebooks", "exercises")}
    else:
        roots = {"notebooks": package.parent / "notebooks", "exercises": package.parent / "exercises/release"}
    return {
        f"{part}/{path.relative_to(root).as_posix()}": path
        for part, root in roots.items()
        for path in sorted([*root.glob("*.ipynb"), *root.glob("[!.]*/*.ipynb")])
    }


def init(folder: str | PathLike[str]) -> Report:
    """Copy the notebooks and exercises to `folder`, or update a copy. A changed file is never overwritten."""
    report = Report(Path(folder).expanduser())
    try:
        handed_out = _read_manifest(report.folder / MANIFEST)
        for name, source in files().items():
            handed_out[name] = _deliver(name, source.read_bytes(), handed_out.get(name), report)
    except OSError as error:
        raise storage.cannot_write(Path(error.filename or report.folder), error) from None
    _write(report.folder / MANIFEST, json.dumps(handed_out, indent=1).encode())
    return report


def lab(folder: str | PathLike[str] = DEFAULT_FOLDER, *options: str) -> int:
    """Open JupyterLab on the first notebook, after copying the course to `folder` if it is not there.

    `options` go to `jupyter lab`, whose token and loopback address stay as they are. Returns its exit code.
    """
    folder = Path(folder).expanduser().resolve()
    if not (folder / FIRST_NOTEBOOK).is_file():
        print(init(folder), flush=True)
    command = [sys.executable, "-m", "jupyterlab", f"--LabApp.default_url=/lab/tree/{FIRST_NOTEBOOK}"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:  # as in a container, where Jupyter would refuse to start
        command.append("--allow-root")
    # A terminal opened inside JupyterLab should find `memrl` too.
    path = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    server = subprocess.Popen([*command, *options], cwd=folder, env={**os.environ, "PATH": path})
    signal.signal(signal.SIGTERM, lambda *_: server.terminate())
    while server.returncode is None:
        with contextlib.suppress(KeyboardInterrupt):  # Jupyter hears Ctrl-C too, and asks whether to stop
            server.wait()
    return server.returncode


def _deliver(name: str, content: bytes, handed_out: str | None, report: Report) -> str:
    """Bring one file up to date, and return the fingerprint of our version."""
    target, ours = report.folder / name, _fingerprint(content)
    if not os.path.lexists(target):
        _write(target, content)
        report.added.append(name)
    elif (theirs := _fingerprint(target.read_bytes())) == ours:
        pass
    elif theirs == handed_out:
        _write(target, content)
        report.refreshed.append(name)
    elif handed_out == ours:
        report.kept.append(name)
    else:
        beside = storage.free_name(target.with_stem(f"{target.stem}-new"))
        _write(beside, content)
        report.beside[name] = beside.relative_to(report.folder).as_posix()
    return ours


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with storage.atomic_write(path) as file:
        file.write(content)


def _fingerprint(content: bytes) -> str:
    """The same for a notebook that was only opened and saved again, or given other line endings.

    Outputs count as a change: they may be a student's results.
    """
    try:
        cells = json.loads(content)["cells"]
        essence = [
            [c["cell_type"], "".join(c["source"]), c.get("outputs") or 0, c.get("attachments") or 0]
            for c in cells
        ]
        content = json.dumps(essence).encode()
    except (ValueError, LookupError, TypeError):
        pass  # not a readable notebook, and so no match for any of ours
    return hashlib.sha256(content).hexdigest()


def _read_manifest(path: Path) -> dict[str, str]:
    """Without a readable manifest every difference counts as the student's work, which is the safe side."""
    try:
        return dict(json.loads(path.read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return {}
