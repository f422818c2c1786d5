"""Finding what must stay secret in the files that students would get."""

import re
from collections.abc import Iterator

from memrl_edu.homework import notebooks
from memrl_edu.homework.editions import describe
from memrl_edu.homework.notebooks import Cell

REGION = re.compile(r"BEGIN (SOLUTION|HIDDEN TESTS)(.*?)END \1", re.DOTALL)
MARKER = re.compile(  # misspelt ones too, which nbgrader leaves in
    r"\b(BEGIN|START|END)[ _-]*(SOL[A-Z]*|HID[A-Z]*|MARK SCHEME)\b"
    r"|(?im:^[ \t]*#+ *(begin|start|end)[ _-]*(solutions?|hidden[ _-]*tests?)\W*$)"
)
RUBRIC = re.compile(r"(\*\*|__|<strong>|^#* *)Rubric(\*\*|__|[.:]|$)", re.MULTILINE)
AFTER_PASSED = re.compile(r"^passed\(\)[^\n]*(\n\s*#[^\n]*)*\n\s*[^#\s]", re.MULTILINE)
POINTS = re.compile(r"\([^()]*\d+ points?\b[^()]*\)")
HEADING = re.compile(r"^(#+) +(.+)", re.MULTILINE)
TELLING = 40  # letters and digits; a shorter secret may well occur by chance
OPAQUE = (".pdf", ".docx", ".odt", ".zip", ".gz", ".tgz", ".tar", ".7z")  # their text cannot be searched


def secrets(master: list[Cell]) -> dict[str, str]:
    """The master's solutions, hidden tests and model answers, each with what to call it."""
    found = {}
    for cell in master:
        for kind, text in REGION.findall(cell.source):
            found[text] = f"the {kind.lower()} of {cell.question}"
        if cell.role == "written" and not REGION.search(cell.source):
            found[RUBRIC.split(cell.source)[0]] = f"the model answer to {cell.question}"
    return {letters(text): name for text, name in found.items() if len(letters(text)) > TELLING}


def letters(text: str) -> str:
    """Text without what a copy changes: its layout, its punctuation, and JSON's or HTML's markup."""
    return re.sub(r"</?[a-z]+(?: [^<>\n]*)?>|&#?\w+;|\\+[nrt]|[\W_]", "", text)


def give_away(text: str, hidden: dict[str, str]) -> str:
    """What `text` gives away, if anything."""
    if marker := MARKER.search(text):
        return f"`{marker[0].strip()}`"
    if RUBRIC.search(text):
        return "a rubric"
    bare = letters(text)
    return next((name for secret, name in hidden.items() if secret in bare), "")


def in_notebook(edition: list[Cell], hidden: dict[str, str]) -> Iterator[str]:
    """A sentence for each cell of a student edition that must not go out."""
    for position, cell in enumerate(edition):
        where = describe(position, cell)
        if cell.role == "written" and cell.pictures and "attachment:" not in cell.source:
            yield f"{where} keeps a picture of the model answer attached. Remove the attachment."
        elif cell.role == "test" and AFTER_PASSED.search(cell.source):
            yield f"{where} has checks after passed(). Put them between # BEGIN and # END HIDDEN TESTS."
        elif what := give_away(cell.source, hidden):
            yield f"{where} would show {what}. Check the cell's type and the spelling of its markers."
    for position, title in unanswerable(edition):
        yield (
            f"{describe(position, edition[position])} gives points for '{title}', but no graded cell "
            "follows. Set the type of its answer, or students will see it."
        )


def unanswerable(edition: list[Cell]) -> Iterator[tuple[int, str]]:
    """The headings that promise points, but have no graded cell below them."""
    waiting: list[tuple[int, int, str]] = []  # the level, position and text of each
    for position, cell in enumerate(edition):
        if cell.is_graded:
            waiting.clear()
        for marks, title in [] if cell.is_code else HEADING.findall(cell.source):
            while waiting and waiting[-1][0] >= len(marks):
                yield waiting.pop()[1:]
            waiting += [(len(marks), position, title)] * bool(POINTS.search(title))
    yield from (entry[1:] for entry in waiting)


def in_file(name: str, data: bytes, assignment: str, hidden: dict[str, str]) -> str:
    """Why a file beside the master must not go out, if it must not."""
    if re.search(r"\.ipynb.", name) or (name.endswith(OPAQUE) and assignment in name):
        return "may be a copy of the master"
    if re.search(r"solution|rubric", name, re.IGNORECASE):
        return "is named as solutions are"
    what = give_away(data.decode(errors="replace"), hidden)
    return what and f"holds {what}"


def find(assignment: str, master: list[Cell], files: dict[str, bytes]) -> list[str]:
    """A sentence for each leak in the `files` of a student edition."""
    hidden, found = secrets(master), []
    for name, data in files.items():
        if name.endswith(".ipynb") and "/" not in name:  # nbgrader has been through it
            found += [f"In {name}, {leak}" for leak in in_notebook(notebooks.parse(data), hidden)]
        elif reason := in_file(name, data, assignment, hidden):
            found.append(f"{name} {reason}. Move it out of the master's folder.")
    return found
