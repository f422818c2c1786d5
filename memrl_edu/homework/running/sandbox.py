"""Confining students' code with bubblewrap: it sees Python, this package and an empty scratch folder."""

import os
import shutil
import site
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from memrl_edu.errors import BadInput

PACKAGE = Path(__file__).parents[2]
SCRATCH = 256 * 2**20  # bytes, in each folder that can be written
APPARMOR = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
IN_WORKER = "MEMRL_IN_WORKER"
ENVIRONMENT = {
    IN_WORKER: "1",
    "PYTHONPATH": str(PACKAGE.parent),
    "PYTHONUSERBASE": site.getuserbase(),
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "MPLBACKEND": "module://memrl_edu.homework.running.backend",
    "OPENBLAS_NUM_THREADS": "1",  # the cores are shared out by submission
    "OMP_NUM_THREADS": "1",
    "PIP_NO_INDEX": "1",  # a leftover `%pip install` fails at once
}


def confinement(private: Iterable[Path]) -> list[str]:
    """The words to put before a command to confine it. `private` is hidden even in Python's folders."""
    bwrap = shutil.which("bwrap") if sys.platform == "linux" else None
    if bwrap is None:
        if sys.platform != "linux":
            raise unavailable("it needs Linux", "Grade on a Linux machine")
        raise unavailable("bubblewrap is not installed", "Install it, as with `sudo apt install bubblewrap`")
    options = subprocess.run([bwrap, "--help"], capture_output=True, check=False).stdout
    size = ["--size", str(SCRATCH)] if b"--size" in options else []  # since bubblewrap 0.7
    words = [bwrap, "--unshare-all", "--cap-drop", "ALL", "--die-with-parent", "--new-session"]
    words += ["--proc", "/proc", "--dev", "/dev"]
    for folder in ("/tmp", "/dev/shm", "/scratch"):
        words += [*size, "--tmpfs", folder]
    shown = visible()
    for path in shown:
        words += ["--ro-bind", str(path), str(path)]
    for secret in sorted({path.resolve() for path in private if path.exists()}, reverse=True):
        for path in shown:
            if secret.is_relative_to(path.resolve()):
                inside = str(path / secret.relative_to(path.resolve()))
                cover = ["--tmpfs", inside, "--remount-ro"] if secret.is_dir() else ["--ro-bind", os.devnull]
                words += [*cover, inside]
    words += ["--remount-ro", "/", "--remount-ro", "/dev", "--chdir", "/scratch"]
    words += ["--setenv", "HOME", "/tmp", "--setenv", "PATH", f"{Path(sys.executable).parent}:/usr/bin:/bin"]
    trial = subprocess.run(
        [*words, sys.executable, "-c", "import memrl_edu.homework.running.worker"],
        env=ENVIRONMENT,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    if trial.returncode:
        if APPARMOR.exists() and APPARMOR.read_bytes().strip() == b"1":
            cure = "Give it the AppArmor profile that docs/grading.md shows under Confinement"
            raise unavailable("AppArmor keeps bubblewrap from making user namespaces", cure)
        reason = trial.stderr.strip().rpartition("\n")[2] or "bubblewrap failed"
        raise unavailable(reason, "Allow unprivileged user namespaces")
    return words


def visible() -> list[Path]:
    """Programs, libraries and this package, but never a whole prefix: a clone or a home may be inside one."""
    prefixes = {Path(prefix) for prefix in ("/", "/usr", sys.prefix, sys.base_prefix)}
    prefixes |= {prefix.resolve() for prefix in prefixes}
    paths = {prefix / part for prefix in prefixes for part in ("bin", "lib", "lib64", "pyvenv.cfg")}
    paths |= {
        PACKAGE,
        Path("/etc/ld.so.cache"),
        Path("/etc/alternatives"),
        *map(Path, site.getsitepackages()),
    }
    if site.ENABLE_USER_SITE:
        paths.add(Path(site.getusersitepackages()))
    python = Path(sys.executable)
    while python.is_symlink():  # a virtual environment may reach its Python by several links
        python = Path(os.path.normpath(python.parent / python.readlink()))
        paths.add(python)
    return sorted(path for path in paths if path.exists() and not paths.intersection(path.parents))


def unavailable(reason: str, cure: str) -> BadInput:
    return BadInput(
        f"Students' code cannot be confined here ({reason}). {cure}, or pass --unconfined to accept that it "
        "runs with access to all your files and the network."
    )
