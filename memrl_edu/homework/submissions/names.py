"""What a name that somebody made up for a file or a folder says about its owner."""

import re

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


def person(name: str, assignment: str) -> str:
    """The name of a file or folder without the assignment's name or the marks of a copy. Empty if no more."""
    titles = "|".join(map(re.escape, (assignment, assignment.partition("_")[0])))
    title = re.compile(rf"^({titles})($|[ _-]+)|[ _-]+({titles})(?=$|[ _-])", re.IGNORECASE)
    name = title.sub("", COPY.sub("", stem(name) if re.search(r"\.(ipynb|zip$)", name, re.I) else name))
    return "" if NOT_A_NAME.fullmatch(name) else name.strip()


def letters(name: str) -> str:
    """A name without its case, its punctuation or the order of its words."""
    return " ".join(sorted(re.findall(r"[^\s_,.-]+", name.casefold())))
