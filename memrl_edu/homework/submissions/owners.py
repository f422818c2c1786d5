"""Telling whose files are whose. Where that is in doubt, the rows stay apart and say so."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from memrl_edu.homework.submissions import names, systems
from memrl_edu.homework.submissions.files import File, stem

NOT_WORK = (".csv", ".xlsx", ".xls", ".ods", ".txt", ".md", ".yml")


@dataclass
class Submission:
    files: list[File] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)  # about whose files they are


@dataclass
class Download:
    students: dict[str, Submission]
    passed_over: list[File]  # notebooks that are no submissions, such as an instructor's earlier feedback


@dataclass(frozen=True)
class Owner:
    name: str  # empty if nothing in the path names one
    section: str = ""  # namesakes in two sections are two students
    doubt: str = ""
    is_numbered: bool = False  # by Canvas, so the same in any folder

    def within(self, folder: str, doubt: str = "") -> "Owner":
        return self if self.is_numbered else Owner(self.name, f"{folder}/{self.section}", doubt or self.doubt)


Owned = dict[Owner, list[File]]


def group_by_student(
    files: list[File], download: str, assignment: str, attempts: Callable[[File], bool]
) -> Download:
    """Group a download's files by owner. `attempts` tells whether a notebook answers this assignment."""
    claims = systems.claims(files, download)
    owned: Owned = defaultdict(list)
    for claim in claims:
        if claim.student is not None:
            owned[Owner(claim.student, doubt=claim.doubt)].append(claim.file)
    claimed = {claim.file.parts for claim in claims}
    rest = [file for file in files if file.parts not in claimed]
    if claims:  # the system's own folders and lists are nobody's work
        rest = [file for file in rest if file.name and not file.name.endswith((".html", *NOT_WORK))]
    for owner, found in Folders(assignment, attempts).owners(rest, depth=0, alone=not claims).items():
        owned[owner] += found
    passed_over = [claim.file for claim in claims if claim.student is None and claim.file.is_notebook]
    return Download(with_names(owned), passed_over)


@dataclass
class Folders:
    """Finds the owners in folders that people have made, and in Canvas's download."""

    assignment: str
    attempts: Callable[[File], bool]

    def owners(self, files: list[File], depth: int, alone: bool) -> Owned:
        """The owners of the files in one folder. `alone` means that no notebook lies outside it."""
        entries = defaultdict(list)
        for file in files:
            entries[file.parts[depth]].append(file)
        entries.pop("", None)
        alone &= sum(any(file.is_notebook for file in inside) for inside in entries.values()) == 1
        canvas = systems.canvas(list(entries), self.assignment)
        people = names.people(list(entries), self.assignment)
        owned: Owned = defaultdict(list)
        for entry, inside in entries.items():
            if match := canvas.get(entry):
                student = "_".join(filter(None, match.group("name", "user")))  # namesakes differ in number
                attempt, late = (int(match["upload"] or 0),), bool(match["late"])
                owned[Owner(student, is_numbered=True)] += [
                    replace(file, attempt=attempt, late=late) for file in inside
                ]
            elif all(len(file.parts) > depth + 1 for file in inside):
                for owner, found in self.folder_owners(
                    entry, people[entry], inside, depth + 1, alone
                ).items():
                    owned[owner] += found
            elif inside[0].is_notebook:
                owned[Owner(people[entry])] += inside
            elif not entry.lower().endswith(NOT_WORK):
                owned[Owner(names.person(stem(entry), self.assignment))] += inside
        return owned

    def folder_owners(self, folder: str, name: str, files: list[File], depth: int, alone: bool) -> Owned:
        """A folder is one student's, unless its name or the notebooks in it show that it holds several."""
        inner = self.owners(files, depth, alone)
        if not name and re.search(
            r"(submission|upload)\W*\d", folder, re.IGNORECASE
        ):  # perhaps one a student
            return {who.within(folder): found for who, found in inner.items()}
        if not name:
            attempt = (1,) if names.LATER.match(folder) else ()
            return {who: [replace(f, attempt=f.attempt or attempt) for f in inner[who]] for who in inner}
        notebooks = defaultdict(list)  # by name; those with none, or with the folder's, are under ""
        for owner, found in inner.items():
            is_other = not set(names.words(owner.name)) <= set(names.words(name))
            for file in filter(lambda file: file.is_notebook, found):
                notebooks[owner.name if is_other else ""].append(file)
        if alone and len(notebooks.keys() - {""}) > 1:  # it wraps the whole class
            return inner
        if names.SECTION.fullmatch(name):
            return {who.within(name): found for who, found in inner.items()}
        if len(notebooks) > 1 and sum(any(map(self.attempts, found)) for found in notebooks.values()) > 1:
            doubt = f"'{folder}' holds answers under several names, so each has a row"
            return {who.within(name, doubt): found for who, found in inner.items()}
        return {Owner(name): files}


def with_names(owned: Owned) -> dict[str, Submission]:
    """Give each owner the shortest name that keeps different owners apart."""
    students: dict[str, Submission] = defaultdict(Submission)
    sections = Counter(name for name, _ in {(owner.name, owner.section) for owner in owned})
    for owner, files in owned.items():
        if owner.name:
            is_plain = sections[owner.name] == 1 and not owner.doubt
            student = students[owner.name if is_plain else owner.section + owner.name]
            student.files += files
            if owner.doubt:
                student.doubts.append(owner.doubt)
            continue
        is_alone = len(owned) == len(files) == 1
        for file in filter(lambda file: file.is_notebook, files):  # two of them may well be two students'
            short = "/".join([*file.parts[:-1], stem(file.name)])
            doubts = [] if is_alone else ["the file's name does not say whose it is"]
            students[file.path if short in students else short] = Submission([file], doubts)
    note_lookalikes(students)
    return dict(sorted(students.items(), key=lambda item: (item[0].casefold(), item[0])))


def note_lookalikes(students: dict[str, Submission]) -> None:
    """Name the rows that may be one student's: `Ann Lee` and `lee_ann`, or `ann` and `ann-1`."""
    alike = defaultdict(list)
    for student in students:
        name = student.rpartition("/")[2]
        unnumbered = re.sub(r"[ _-]\d$", "", name)
        name = names.NUMBERED.sub("", unnumbered if unnumbered in students else name)
        alike[tuple(names.words(name))].append(student)
    for first, *others in alike.values():
        for student in others:
            students[student].doubts.append(f"may be the same student as {first}")
        if others:
            students[first].doubts.append(f"may be the same student as {others[0]}")
