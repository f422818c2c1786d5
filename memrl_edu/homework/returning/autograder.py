"""Building a set's autograder for Gradescope: a zip of two scripts, this package and the set."""

import importlib.metadata
import re
import sys
import zipfile
from pathlib import Path

from packaging.requirements import Requirement

from memrl_edu.homework.assignment import Assignment
from memrl_edu.homework.editions import contents
from memrl_edu.homework.running.sandbox import PACKAGE
from memrl_edu.storage import atomic_write, make_folder

SCRIPTS = Path(__file__).with_name("scripts")


def build(exercises: Path, name: str) -> tuple[Path, float]:
    """Write gradescope/NAME.zip in `exercises`. Returns its path, and the points of the coded questions."""
    assignment = Assignment.load(exercises, name)
    files = {file: data.replace(b"\r\n", b"\n") for file, data in contents(SCRIPTS).items()}
    files |= {f"memrl_edu/{file}": data for file, data in contents(PACKAGE).items() if "_course/" not in file}
    files["assignment.json"] = assignment.to_json()
    files["python-version"] = f"{sys.version_info.major}.{sys.version_info.minor}\n".encode()
    files["requirements.txt"] = "".join(f"{pin}\n" for pin in pins(assignment)).encode()
    make_folder(exercises / "gradescope")
    path = exercises / "gradescope" / f"{name}.zip"
    with atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:
        for member, data in files.items():
            entry = zipfile.ZipInfo(member)
            entry.create_system, entry.external_attr = 3, 0o100755 << 16  # a Unix file that may be run
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return path, sum(cell.points for cell in assignment.master if cell.role == "test")


def pins(assignment: Assignment) -> list[str]:
    """The versions installed here of what the course needs, and of whatever else the master imports."""
    needs = map(Requirement, importlib.metadata.requires("memrl-edu") or [])
    packages = {need.name for need in needs if not need.marker} | {"pyyaml"}
    code = "\n".join(cell.source for cell in assignment.master if cell.is_code)
    providers = importlib.metadata.packages_distributions()
    for module in re.findall(r"^\s*(?:import|from) +(\w+)", code, re.MULTILINE):
        packages.update(name.lower().replace("_", "-") for name in providers.get(module, []))
    packages -= {"jupyterlab", "memrl-edu"}
    return [f"{name}=={importlib.metadata.version(name).partition('+')[0]}" for name in sorted(packages)]
