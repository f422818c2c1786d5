"""Finding a written answer: in its box, or wherever else the student put it."""

import difflib
from dataclasses import replace

from memrl_edu.homework.assessing.source import same
from memrl_edu.homework.notebooks import Cell

PLACEHOLDER = "YOUR ANSWER HERE"


def added_text(cell: Cell, original: Cell) -> Cell:
    """What a student typed into a cell of the instructor's prose."""
    if cell.source.startswith(original.source):
        return replace(cell, source=cell.source.removeprefix(original.source))
    lines = cell.source.splitlines()
    changes = difflib.SequenceMatcher(None, original.source.splitlines(), lines).get_opcodes()
    added = [line for kind, _, _, start, end in changes if kind != "equal" for line in lines[start:end]]
    return replace(cell, source="\n".join(added))


def in_place(edition: list[Cell], slot: int, found: list[Cell], prose: dict[int, list[Cell]]) -> Cell:
    """The answer in the cells `found` for a slot, with any prose that was added just above or below."""
    box, typed = edition[slot], [cell for cell in found if not same(cell, edition[slot])]
    if box.is_code and typed:
        return joined(box, typed)
    above = prose[slot - 1] if slot == 0 or edition[slot - 1].role != "written" or not found else []
    return joined(replace(box, is_code=False), [*above, *typed, *prose[slot]])


def joined(box: Cell, parts: list[Cell]) -> Cell:
    """The cell `box`, holding the text and pictures of `parts`."""
    texts: list[str] = []
    pictures: dict[str, str] = {}
    for part in parts:
        text = part.source.replace(PLACEHOLDER, "").strip()
        for name, picture in part.pictures.items():
            if pictures.setdefault(name, picture) != picture:  # many editors name every picture image.png
                pictures[unique := f"{len(pictures)}-{name}"] = picture
                text = text.replace(f"attachment:{name}", f"attachment:{unique}")
        texts.append(text)
    return replace(box, source="\n\n".join(dict.fromkeys(filter(None, texts))), pictures=pictures)
