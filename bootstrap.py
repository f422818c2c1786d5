"""Install the project into .venv, beside this file, and run it. Needs nothing but Python 3.11 or newer.

python3 bootstrap.py lab     open the course (any other `memrl` command works too)
python3 bootstrap.py test    run the tests (further arguments go to pytest)
python3 bootstrap.py site    build the course site in site/ (further arguments go to Sphinx)
"""

import contextlib
import hashlib
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
HOME = ROOT / ".venv"
PYTHON = HOME / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def run(*command: object, folder: Path | None = None) -> None:
    """Run a command to its end, and stop with its exit code if it fails."""
    process = subprocess.Popen([str(word) for word in command], cwd=folder)
    while process.returncode is None:
        with contextlib.suppress(KeyboardInterrupt):  # the command hears Ctrl-C too, and decides
            process.wait()
    if process.returncode:
        sys.exit(process.returncode)


def install(extras: str) -> None:
    """Install, unless that was done for this very pyproject.toml. So only the first run needs the network."""
    digest = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()[:16]
    stamp = HOME / f"installed-{digest}{extras}"
    if not (stamp.exists() and PYTHON.exists()):
        print(f"Installing into {HOME}. This takes a minute or two, once.", flush=True)
        run(sys.executable, "-m", "venv", HOME)
        run(PYTHON, "-m", "pip", "install", "--quiet", "--editable", f".{extras}", folder=ROOT)
        stamp.touch()
        (HOME / f"installed-{digest}").touch()


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"memrl_edu needs Python 3.11 or newer, and this is {sys.version.split()[0]}.")
    if sys.argv[1:2] == ["test"]:
        install("[dev]")
        run(PYTHON, "-m", "pytest", "--numprocesses=2", "--dist=loadscope", *sys.argv[2:], folder=ROOT)
    elif sys.argv[1:2] == ["site"]:
        install("[dev]")
        options = ["--conf-dir=docs", "--doctree-dir=.site-cache/sphinx", "--fail-on-warning", "--quiet"]
        run(PYTHON, "-m", "sphinx", *options, *sys.argv[2:], ".", "site", folder=ROOT)
        print(f"The site starts at {ROOT / 'site' / 'index.html'}")
    else:
        install("[instructor]" if sys.argv[1:2] in (["grade"], ["release"], ["slides"]) else "")
        run(PYTHON, "-m", "memrl_edu", *sys.argv[1:])
