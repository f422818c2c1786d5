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
RUBRIC = re.compile(  # as a heading or a label, and not as a word in a sentence
    r"(?:\*|__|<strong>|^[#>_ ]*)(?:(?:grading|marking) )?rubric(?: for \w+)?(?: \(.*?\))?(?:[*_.:]|$)",
    re.MULTILINE | re.IGNORECASE,
)
SECRET_NAME = re.compile(r"(?<![a-z])(solution|rubric|answers?(?![a-z])|mark(ing)?[\W_]*scheme)")
AFTER_PASSED = re.compile(r"^passed\(\)[^\n]*(\n\s*#[^\n]*)*\n\s*[^#\s]", re.MULTILINE)
POINTS = re.compile(r"\([^()]*\d+ points?\b[^()]*\)")
HEADING = re.compile(r"^(#+) +(.+)", re.MULTILINE)
SHORTEST_SECRET = 40  # letters and digits; a shorter secret may well occur by chance
OPAQUE = (".pdf", ".docx", ".odt", ".zip", ".gz", ".tgz", ".tar", ".7z")  # their text cannot be searched


def secrets(master: list[Cell]) -> dict[str, str]:
    """The master's solutions, hidden tests and model answers, each with what to call it."""
    found = {}
    for cell in master:
        for kind, text in REGION.findall(cell.source):
            found[text] = f"the {kind.lower()} of {cell.question}"
        if cell.role == "written" and not cell.is_task and not REGION.search(cell.source):
            found[RUBRIC.split(cell.source)[0]] = f"the model answer to {cell.question}"
    return {bare_text(text): name for text, name in found.items() if len(bare_text(text)) > SHORTEST_SECRET}


def bare_text(text: str) -> str:
    """Text without what a copy changes: its layout, its punctuation, and JSON's or HTML's markup."""
    return re.sub(r"</?[a-z]+(?: [^<>\n]*)?>|&#?\w+;|\\+[nrt]|[\W_]", "", text)


def find_secret(text: str, hidden: dict[str, str]) -> str:
    """What `text` gives away, if anything."""
    if marker := MARKER.search(text):
        return f"`{marker[0].strip()}`"
    if RUBRIC.search(text):
        return "a rubric"
    bare = bare_text(text)
    return next((name for secret, name in hidden.items() if secret in bare), "")


def in_notebook(edition: list[Cell], hidden: dict[str, str]) -> Iterator[str]:
    """A sentence for each cell of a student edition that must not go out."""
    for position, cell in enumerate(edition):
        where = describe(position, cell)
        if cell.role == "written" and cell.pictures and "attachment:" not in cell.source:
            yield f"{where} keeps a picture of the model answer attached. Remove the attachment."
        elif cell.role == "test" and AFTER_PASSED.search(cell.source):
            yield f"{where} has checks after passed(). Put them between # BEGIN and # END HIDDEN TESTS."
        elif what := find_secret(cell.source, hidden):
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
        if cell.is_code:
            continue
        for marks, title in HEADING.findall(cell.source):
            while waiting and waiting[-1][0] >= len(marks):
                yield waiting.pop()[1:]
            if POINTS.search(title):
                waiting.append((len(marks), position, title))
    yield from (entry[1:] for entry in waiting)


def in_file(name: str, data: bytes, assignment: str, hidden: dict[str, str]) -> str:
    """Why a file beside the master must not go out, if it must not."""
    name = name.casefold()
    if re.search(r"\.ipynb.", name) or (name.endswith(OPAQUE) and assignment.casefold() in name):
        return "may be a copy of the master"
    if SECRET_NAME.search(name) or name == f"{assignment.casefold()}.toml":
        return "has a name that suggests solutions"
    what = find_secret(data.decode(errors="replace"), hidden)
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
