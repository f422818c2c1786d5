"""A tiny set, and the means to hand it in. It imports little, so that each submission runs in a moment."""

import copy
import csv
import io
import json
import zipfile

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

DOUBLE = "def double(x):\n    y = x + x\n    return y"
SQUARE = "def square(x):\n    return x * x"
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
SECRET = "7919"  # an input of a hidden test


def cell(kind, name, source, points=0):
    marks = {
        "grade": kind in ("test", "written"),
        "solution": kind in ("answer", "written"),
        "locked": kind in ("text", "given", "test"),
        "grade_id": name,
        "schema_version": 3,
    } | ({"points": points} if points else {})
    make = new_markdown_cell if kind in ("text", "written") else new_code_cell
    return make(source, id=name, metadata={"nbgrader": marks})


def question(name, solution, visible, hidden, points):
    head, body = solution.split("\n", 1)
    return [
        cell("text", f"{name}_text", f"## Write {name}"),
        cell("answer", name, f"{head}\n    # BEGIN SOLUTION\n{body}\n    # END SOLUTION"),
        cell(
            "test", f"{name}_test", f"{visible}\n# BEGIN HIDDEN TESTS\n{hidden}\n# END HIDDEN TESTS", points
        ),
    ]


def write_master(exercises, name="toy"):
    cells = [
        cell("text", "title", "# A toy set"),
        cell("given", "imports", "from memrl_edu.homework.selfcheck import expect"),
        *question(
            "double",
            DOUBLE,
            "expect(double, 3, gives=6, mistakes={'You squared it.': 9})",
            f"expect(double, -{SECRET}, gives=-15838, mistakes={{'You lost the sign.': 15838}})",
            points=1,
        ),
        *question("square", SQUARE, "expect(square, 3, gives=9)", "expect(square, 89, gives=7921)", points=2),
        cell("text", "why_text", "## Why?"),
        cell("written", "why", "The model answer.\n\n**Rubric.** All or nothing.", points=4),
    ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    path = exercises / "source" / name / f"{name}.ipynb"
    path.parent.mkdir(parents=True)
    nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": kernel}), path)
    return path


def own(source, kind="code"):
    return {"cell_type": kind, "metadata": {}, "source": source}


def answered(edition, **answers):
    """The edition's JSON with right answers, but for the cells given by ID."""
    notebook = copy.deepcopy(edition)
    for each in notebook["cells"]:
        sources = {"double": DOUBLE, "square": SQUARE, "why": "Because."} | answers
        each["source"] = sources.get(each["id"], "".join(each["source"]))
    return notebook


def hand_in(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return folder


def sheet(out):
    with (out / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["student"]: row for row in csv.DictReader(file)}


def save(path, rows, encoding="utf-8-sig", delimiter=","):
    """Save the rows of `sheet`, as a spreadsheet that has had them open would."""
    rows = list(rows.values())
    with path.open("w", encoding=encoding, errors="replace", newline="") as file:
        writer = csv.DictWriter(
            file, list({column: 0 for row in rows for column in row}), delimiter=delimiter
        )
        writer.writeheader()
        writer.writerows(rows)


def type_in(out, student, delimiter=",", **cells):
    rows = sheet(out)
    rows[student] |= cells
    save(out / "grades.csv", rows, delimiter=delimiter)


def page(tmp_path, name):
    return (tmp_path / "out" / name).read_text(encoding="utf-8")


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content if isinstance(content, bytes) else json.dumps(content))
    return data.getvalue()
