"""pyproject.toml says what the course needs. environment.yml and constraints.txt must agree with it."""

import re
import tomllib
from pathlib import Path

from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
CONDA_NAMES = {"matplotlib": "matplotlib-base"}


def test_the_conda_environment_has_the_same_bounds():
    listed = re.findall(r"^  - (\S+>=\S+)$", (ROOT / "environment.yml").read_text(encoding="utf-8"), re.M)
    needs = map(Requirement, PROJECT["dependencies"])
    assert listed == [f"{CONDA_NAMES.get(need.name, need.name)}{need.specifier}" for need in needs]


def test_the_constraints_pin_every_dependency_within_its_range_and_name_no_address():
    lines = (ROOT / "constraints.txt").read_text(encoding="utf-8").splitlines()
    assert [line for line in lines if not re.fullmatch(r"[\w.-]+==[\w.]+( ; [^/@]+)?", line)] == []
    pins = list(map(Requirement, lines))
    for need in map(Requirement, PROJECT["dependencies"] + PROJECT["optional-dependencies"]["instructor"]):
        versions = [str(pin.specifier).removeprefix("==") for pin in pins if pin.name == need.name]
        assert versions and all(version in need.specifier for version in versions), need
