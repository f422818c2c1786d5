"""Finding the usual faults of an installation. It imports other packages only once they are known to work."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

import memrl_edu

DISTRIBUTION = "memrl-edu"
MODULES = {"ipython": "IPython", "pillow": "PIL.Image", "scipy": "scipy.optimize"}  # the rest: their own name
EXTENSIONS = {"@jupyter-widgets/jupyterlab-manager": "jupyterlab_widgets", "anywidget": "anywidget"}

# Run in a process of its own, since a broken binary can end the interpreter that imports it.
_IMPORT = "import sys\nfor name in sys.argv[1:]: print('importing', name, flush=True); __import__(name)"


class Fault(NamedTuple):
    """What is wrong, and what to do about it."""

    cause: str
    fix: str


@dataclass(repr=False)
class Report:
    """The faults found, by the part that was examined."""

    parts: dict[str, list[Fault]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def healthy(self) -> bool:
        return not any(self.parts.values())

    def __repr__(self) -> str:
        lines = [f"memrl_edu {memrl_edu.__version__} on Python {sys.version.split()[0]}, in '{sys.prefix}'"]
        for part, faults in self.parts.items():
            lines.append(f"{'FAULT' if faults else 'ok':5} {part}")
            lines += [f"      {fault.cause}\n      Fix: {fault.fix}" for fault in faults]
        return "\n".join([*lines, *self.notes])


def diagnose() -> Report:
    """Examine the packages, the notebooks' kernel, the widget extensions and the caches."""
    report = Report({"Versions": list(_versions())})
    report.parts["Imports"] = list(_imports())
    if report.parts["Imports"]:
        report.notes.append("Mend that, then run this again to examine the kernel, widgets and caches.")
        return report
    report.parts |= {"Kernel": list(_kernel()), "Widgets": list(_widgets()), "Caches": list(_caches())}
    if (jupyter := shutil.which("jupyter")) and not _in_this_environment(jupyter):
        report.notes.append(
            f"The `jupyter` command here is another environment's, '{jupyter}'. Start with `memrl lab`, "
            "or the notebooks may not find memrl_edu."
        )
    return report


def _python(*words: str) -> str:
    """A command for this very Python, to be pasted into a terminal."""
    return (subprocess.list2cmdline if os.name == "nt" else shlex.join)([sys.executable, "-m", *words])


def _installed(name: str) -> str | None:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return None


def _requirements(name: str) -> list:
    """What an installed distribution needs on this system, without its extras."""
    from packaging.requirements import Requirement

    listed = map(Requirement, (metadata.requires(name) or []) if _installed(name) else [])
    return [need for need in listed if not need.marker or need.marker.evaluate({"extra": ""})]


def _versions() -> Iterator[Fault]:
    """Our ranges, and those that our dependencies set for each other, as numba does for NumPy."""
    if not _installed(DISTRIBUTION):
        yield Fault("memrl_edu is not installed.", f"in its folder, run {_python('pip', 'install', '.')}")
    if not _installed("packaging"):
        yield Fault("packaging is not installed.", _python("pip", "install", "packaging"))
        return
    for owner in [DISTRIBUTION, *(need.name for need in _requirements(DISTRIBUTION))]:
        for need in _requirements(owner):
            found, wanted = _installed(need.name), f"{need.name}{need.specifier}"
            fix = f'{_python("pip", "install")} "{wanted}"'
            if found and not need.specifier.contains(found, prereleases=True):
                yield Fault(f"{owner} needs {wanted}, and {found} is installed.", fix)
            elif not found and owner == DISTRIBUTION:
                yield Fault(f"{need.name} is not installed.", fix)


def _imports() -> Iterator[Fault]:
    names = [need.name for need in _requirements(DISTRIBUTION)] if _installed("packaging") else ["packaging"]
    packages = {MODULES.get(name, name.replace("-", "_")): name for name in names}
    command = [sys.executable, "-X", "utf8", "-c", _IMPORT, *packages]
    trial = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    if trial.returncode:
        module = trial.stdout.rpartition("importing ")[2].split()[0]
        reason = trial.stderr.strip().rpartition("\n")[2] or "it crashed Python"
        yield Fault(
            f"{packages[module]} cannot be imported ({reason}).",
            f"{_python('pip', 'install', '--force-reinstall', packages[module])}, "
            "and rename any file of yours that is named like a module",
        )


def _in_this_environment(program: str) -> bool:
    """By folder, because a virtual environment's Python is a link to the Python that made it."""
    return Path(program).parent.resolve() in {
        Path(sys.prefix, part).resolve() for part in ("", "bin", "Scripts")
    }


def _kernel() -> Iterator[Fault]:
    from jupyter_client.kernelspec import KernelSpecManager, NoSuchKernel

    remove = _python("jupyter", "kernelspec", "remove", "python3")  # Jupyter then uses its own Python
    try:
        kernel = KernelSpecManager().get_kernel_spec("python3")
        program = Path(kernel.argv[0])
    except NoSuchKernel:
        yield Fault("Jupyter has no Python kernel.", _python("pip", "install", "ipykernel"))
    except (ValueError, IndexError):
        yield Fault("The file that defines the notebooks' kernel is damaged.", remove)
    else:
        if program.is_absolute() and not _in_this_environment(str(program)):
            yield Fault(f"The notebooks' kernel is in another environment: it runs '{program}'.", remove)


def _widgets() -> Iterator[Fault]:
    from jupyter_core.paths import jupyter_path
    from jupyterlab_server.config import get_page_config, get_static_page_config

    page = get_page_config(jupyter_path("labextensions"))
    present = {extension["name"] for extension in page["federated_extensions"]}
    for name, package in EXTENSIONS.items():
        if name not in present:
            fix = _python("pip", "install", "--force-reinstall", "--no-deps", package)
            yield Fault(f"JupyterLab lacks the extension {name}, so widgets will not show.", fix)
        elif name in page["disabledExtensions"]:
            configs = {level: get_static_page_config(level=level) for level in ("user", "system")}
            levels = [at for at, config in configs.items() if config.get("disabledExtensions", {}).get(name)]
            fix = _python("jupyter", "labextension", "enable", name, f"--level={[*levels, 'sys_prefix'][0]}")
            yield Fault(f"The extension {name} is disabled, so widgets will not show.", fix)


def _caches() -> Iterator[Fault]:
    import numba
    from jupyter_core.paths import jupyter_runtime_dir

    from memrl_edu.learners.td import td_error

    def unwritable(cause: str, variable: str) -> Fault:
        return Fault(cause, f"set the environment variable {variable} to a folder that you can write to")

    try:
        numba.njit(cache=True)(td_error)  # looks for a folder as for the compiled rule, and compiles nothing
    except RuntimeError:
        yield unwritable(
            "numba can write no cache, so the paper's rule is compiled every time.", "NUMBA_CACHE_DIR"
        )
    if _matplotlib_improvises():
        yield unwritable(
            "Matplotlib cannot write its cache, so every notebook starts slowly.", "MPLCONFIGDIR"
        )
    try:
        Path(jupyter_runtime_dir()).mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=jupyter_runtime_dir()).close()
    except OSError:
        cause = f"Jupyter cannot write to '{jupyter_runtime_dir()}', so it will not start."
        yield unwritable(cause, "JUPYTER_RUNTIME_DIR")


def _matplotlib_improvises() -> bool:
    """Without a cache it makes a temporary one, and points MPLCONFIGDIR there."""
    import matplotlib

    cache = Path(matplotlib.get_cachedir())
    return cache.name.startswith("matplotlib-") and str(cache) == os.environ.get("MPLCONFIGDIR")
