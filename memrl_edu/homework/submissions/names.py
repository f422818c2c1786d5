"""What a name that somebody made up for a file or a folder says about its owner."""

import re
from collections import Counter

from memrl_edu.homework.submissions.files import stem

# What browsers, file managers, Jupyter, Colab and people add to the name of another copy.
COPY = re.compile(
    r"^copy of |( ?\(\d\d?\)|[ _-]+(copy( ?\d+)?|v\d+|final|resubmi[a-z]*|revised|checkpoint))+$",
    re.IGNORECASE,
)
NOT_A_NAME = re.compile(
    r"(?:[\W_]*(?:hw|homework|assignments?|exercises?|(?:re)?submi(?:ssions?|tted)|late|on.?time|untitled"
    r"|my(?=[\W_])|work|notebooks?|solutions?|answers?|attempt|version|draft|final|old|new|backup|copy|uploads?"
    r"|downloads?|files?|src|ipynb_checkpoints)(?:[\W_]*\d\d?)?(?![^\W_]))*[\W_]*",
    re.IGNORECASE,
)
SECTION = re.compile(
    r"(class|section|tutorial|seminar|cohort|batch|week|(mon|tues|wednes|thurs|fri)day)([\W_]+\w\w?|[\W_]*\d*)",
    re.IGNORECASE,
)
LATER = re.compile(r"late\b|resubmi", re.IGNORECASE)
NUMBERED = re.compile(r" ?\(\d\d?\)(?=\.ipynb|\.zip$|$)", re.IGNORECASE)


def person(name: str, assignment: str) -> str:
    """A file's or folder's name without the assignment's name or the signs of a copy. It may be empty."""
    words = [re.escape(word) for word in assignment.split("_")]
    titles = f"{'[ _-]?'.join(words)}|{words[0]}"
    title = re.compile(rf"^({titles})($|[ _-]+)|[ _-]+({titles})(?=$|[ _-])", re.IGNORECASE)
    name = title.sub("", COPY.sub("", stem(name) if re.search(r"\.(ipynb|zip$)", name, re.I) else name))
    return "" if NOT_A_NAME.fullmatch(name) else name.strip()


def people(entries: list[str], assignment: str) -> dict[str, str]:
    """The `person` of each name in one folder.

    `Ann (1)` is a copy only beside `Ann`. Without it, `Group (1)` and `Group (2)` may be two groups.
    """
    found = {entry: person(entry, assignment) for entry in entries}
    plain = {name for entry, name in found.items() if not NUMBERED.search(entry)}
    counts = Counter(found.values())
    for entry, name in found.items():
        if name and name not in plain and counts[name] > 1 and (number := NUMBERED.search(entry)):
            found[entry] = name + number[0]
    return found


def words(name: str) -> list[str]:
    """A name without its case, its punctuation or the order of its words."""
    return sorted(re.findall(r"[^\s_,.-]+", name.casefold()))
