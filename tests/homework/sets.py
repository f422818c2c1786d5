"""Finding the homework sets, and what in them must stay secret."""

import re
import tomllib
from pathlib import Path

from memrl_edu.homework import notebooks
from memrl_edu.homework.release import assignments, master_path

ROOT = Path(__file__).parents[2]
EXERCISES = ROOT / "exercises"
SETS = assignments(EXERCISES)
REGION = re.compile(r"BEGIN (?:SOLUTION|HIDDEN TESTS)(.*?)END (?:SOLUTION|HIDDEN TESTS)", re.DOTALL)


def master(name):
    return notebooks.read(master_path(EXERCISES, name))


def edition_path(name):
    return EXERCISES / "release" / name / f"{name}.ipynb"


def answers(name):
    return tomllib.loads((EXERCISES / "answers" / f"{name}.toml").read_text(encoding="utf-8"))


def squeezed(text):
    return "".join(text.split())


def secrets(name):
    """The solutions, hidden tests and model answers of a set, without their spaces."""
    found = []
    for cell in master(name):
        regions = [cell.source] if cell.role == "written" else REGION.findall(cell.source)
        found += [squeezed(region).strip("#") for region in regions]
    return [secret for secret in found if len(secret) > 40]  # a short one may well occur by chance
