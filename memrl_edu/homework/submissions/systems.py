"""How each learning system names a student's files in its download.

Each function yields a claim for every file that is recognisably its system's. docs/grading.md has an example
of each layout, and the source that it was taken from.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import takewhile

import yaml

from memrl_edu.errors import BadInput
from memrl_edu.homework.submissions import names
from memrl_edu.homework.submissions.files import File

MOODLE = re.compile(r"(?P<student>.+?(?:_(?P<user>\d+))?)_assignsubmission_")
CANVAS = re.compile(
    r"(?:(?P<name>\S*?(?:team|group)_\d+(?=(?:_LATE)?_\d+_\d+_)|\S+?)_)??(?P<late>LATE_)?"
    r"(?P<user>(?<=_)[1-9]\d*|anon_[^\W_]+)_(?:(?P<upload>[1-9]\d*)_(?P<file>.+)|(?:text|link)\.html)"
)
BLACKBOARD = re.compile(  # the word before the time is "attempt", in the instructor's language
    r"(?P<title_and_user>.+?_.+?)_[^\W\d_]+_(?P<time>\d{4}(?:-\d\d){5})(?:_.*|(?P<receipt>\.txt))$"
)
BRIGHTSPACE = re.compile(
    r"(?P<user>\d+)-\d+ - (?P<name>.+?) ?- (?P<date>[^-]{4,25}?|\d{4}-\d\d-\d\d)\W+"
    r"(?P<hour>\d\d?)(?:[:_.h]| h )?(?P<minute>\d\d)\s*(?P<half>[AaPp])?\.?[Mm]?\.?(?: - .*)?$"
)
SAKAI = re.compile(r"(?P<student>[^,]+,.*?(?<! )\([^()]+\))(?:$|_(?P<rest>.*))")
SAKAI_FEEDBACK = re.compile(r"Feedback Attachment|Adjuntos al comentario|Pi.ce\(s\) jointe\(s\) du comment")
ILIAS = re.compile(r"(?:^|/)(?:(?P<team>Team \d+)|Submissions|Abgaben)/(?P<student>\D+_\D+?_[^/]+_\d+)/")
ILIAS_LATE = re.compile(r"(Late Submission|Verspaetete Abgabe) - ")
MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]


@dataclass(frozen=True)
class Claim:
    file: File
    student: str | None  # None for a file that is no submission, such as earlier feedback
    doubt: str = ""


def claims(files: list[File], download: str) -> list[Claim]:
    """Every claim on the files of a download with the given name. Canvas is asked folder by folder."""
    found: dict[tuple[str, ...], list[Claim]] = {}
    for system in (moodle, blackboard, brightspace, sakai, ilias, gradescope):
        unclaimed = [file for file in files if file.parts not in found]
        if system in (sakai, ilias):  # a student's own folders can look like theirs
            unclaimed = [file for file in unclaimed if not any(map(is_canvas_zip, file.parts[:2]))]
        for claim in system(unclaimed):
            found.setdefault(claim.file.parts, []).append(claim)
    rest = [file for file in files if file.parts not in found]
    return [*(claim for each in found.values() for claim in each), *github_classroom(rest, download)]


def is_canvas_zip(name: str) -> bool:
    return name.lower().endswith(".zip") and bool(CANVAS.fullmatch(name))


def matches(pattern: re.Pattern[str], files: list[File]) -> Iterator[tuple[File, re.Match[str]]]:
    """Each file that has a part which fits the pattern, with the outermost such match."""
    for file in files:
        if match := next(filter(None, map(pattern.match, file.parts)), None):
            yield file, match


def moodle(files: list[File]) -> Iterator[Claim]:
    """`Full Name_ID_assignsubmission_PLUGIN`, as a folder or as the start of a name."""
    return (Claim(file, match["student"]) for file, match in matches(MOODLE, files))


def canvas(entries: list[str], assignment: str) -> dict[str, re.Match[str]]:
    """Those of the names in one folder that are Canvas's `name[_LATE]_USER_UPLOAD_file`.

    People make names of that form too, such as `sheet_1_20231234_ann.ipynb`. But in Canvas a user has one
    name, an upload is one file, users differ in name, and most of them hand in one notebook.
    """
    users = defaultdict(list)
    for match in filter(None, map(CANVAS.fullmatch, entries)):
        if not match["name"] or names.person(match["name"], assignment):
            users[match["user"]].append(match)
    notebooks = {user: [m["file"] for m in found if ".ipynb" in m[0]] for user, found in users.items()}
    names_differ = len({found[0]["name"] or user for user, found in users.items()}) > 1
    most_have_one = 2 * sum(len(files) <= 1 for files in notebooks.values()) > len(users)
    genuine: dict[str, re.Match[str]] = {}
    for user, found in users.items():
        files, uploads = notebooks[user], {match["upload"] for match in found}
        are_versions = len(files) <= 3 and len({names.person(file, assignment) for file in files} - {""}) <= 1
        is_one_student = len(files) <= 1 or (names_differ and (most_have_one or are_versions))
        if is_one_student and len({match["name"] for match in found}) == 1 and len(uploads) == len(found):
            genuine |= {match[0]: match for match in found}
    return genuine


def blackboard(files: list[File]) -> Iterator[Claim]:
    """`TITLE_USER_attempt_TIME_file`, and a receipt `TITLE_USER_attempt_TIME.txt`.

    Both title and user may hold underscores. The receipt names the user, and lists files whose own names
    were cut short. Without receipts, the title is what all names begin with.
    """
    found = list(matches(BLACKBOARD, files))
    pieces = zip(*(match["title_and_user"].split("_")[:-1] for _, match in found), strict=False)
    title = "".join(f"{piece[0]}_" for piece in takewhile(lambda piece: len(set(piece)) == 1, pieces))
    users, listed = {}, defaultdict(list)
    for file, match in found:
        if match["receipt"]:
            with suppress(BadInput):
                receipt = file.read().decode(errors="replace")
                user = re.match(r".*\((.+)\)\s*$", receipt, re.MULTILINE)
                if user and match["title_and_user"].endswith(f"_{user[1]}"):
                    users[match["title_and_user"]] = user[1]
                for name in set(re.findall(r"^\t[^:\n]+: (.*?)\r?$", receipt, re.MULTILINE)[1::2]):
                    listed[(*file.parts[:-1], name)].append(match)
    claimed = {file.parts for file, _ in found}
    found += [
        (file, listed[file.parts][0])
        for file in files
        if file.parts not in claimed and len(listed.get(file.parts, [])) == 1
    ]
    for file, match in found:
        student = users.get(match["title_and_user"], match["title_and_user"].removeprefix(title))
        yield Claim(replace(file, attempt=tuple(map(int, match["time"].split("-")))), student)


def brightspace(files: list[File]) -> Iterator[Claim]:
    """`USER-FOLDER - Name - Oct 1, 2026 1159 PM`, as a folder or before ` - file`."""
    students: dict[str, str] = {}
    dates = defaultdict(set)
    for _, match in (found := list(matches(BRIGHTSPACE, files))):
        students.setdefault(match["user"], f"{match['name']}_{match['user']}")
        dates[match["user"]].add(match["date"])
    for file, match in found:
        hour, half = int(match["hour"]), (match["half"] or "").lower()
        time = hour % 12 + 12 * (half == "p") if half else hour, int(match["minute"])
        days = [calendar_day(date) for date in dates[match["user"]]]
        if None in days and len(days) > 1:
            doubt = "the dates of the attempts could not be read, so check which one was graded"
            yield Claim(file, students[match["user"]], doubt)
        else:
            attempt = (*(calendar_day(match["date"]) or ()), *time)
            yield Claim(replace(file, attempt=attempt), students[match["user"]])


def calendar_day(date: str) -> tuple[int, ...] | None:
    """Year, month and day of `2026-10-01`, `Oct 1, 2026` or `1 October 2026`."""
    numbers, word = list(map(int, re.findall(r"\d+", date))), re.search(r"[^\W\d]{3}", date.lower())
    if len(numbers) == 3 and numbers[0] > 31:
        return tuple(numbers)
    if len(numbers) == 2 and word and word[0] in MONTHS:
        return max(numbers), MONTHS.index(word[0]) + 1, min(numbers)
    return None


def sakai(files: list[File]) -> Iterator[Claim]:
    """`Last, First(id)/Submission attachment(s)/file`, or the same with underscores in place of folders."""
    for file in files:
        for folder, inside in zip(file.parts, (*file.parts[1:], ""), strict=True):
            match = SAKAI.fullmatch(folder)
            if match or re.fullmatch(r"(Submission a|Feedback A)ttachment\(s\)", inside):  # a group's folder
                is_feedback = SAKAI_FEEDBACK.match((match and match["rest"]) or inside)
                yield Claim(file, None if is_feedback else match["student"] if match else folder)
                break


def ilias(files: list[File]) -> Iterator[Claim]:
    """`Submissions/[Team ID/]Last_First_login_ID/file`. A team's files lie under whoever uploaded them."""
    for file in files:
        if re.search(r"(^|/)Feedback_files/", file.path):
            yield Claim(file, None)
        elif (match := ILIAS.search(file.path)) and "/" not in match["student"]:
            late = bool(ILIAS_LATE.match(file.path[match.end() :]))
            yield Claim(replace(file, attempt=(late,), late=late), match["team"] or match["student"])


def gradescope(files: list[File]) -> Iterator[Claim]:
    """`submission_ID/file`, whose owners are in submission_metadata.yml. Each owner gets a row."""
    owners: dict[tuple[str, ...], list[str]] = {}
    for file in files:
        if file.name == "submission_metadata.yml":
            owners |= {(*file.parts[:-1], folder): people for folder, people in submitters(file).items()}
    for file, match in matches(re.compile(r"submission_(\d+)$"), files):
        for student in owners.get(file.parts[: file.parts.index(match[0]) + 1], []):
            yield Claim(replace(file, attempt=(int(match[1]),)), student)


def submitters(metadata: File) -> dict[str, list[str]]:
    """Each submission's owners, as `Name_ID`. The rest of the file is large, and is not parsed."""
    try:
        text = metadata.read().decode("utf-8-sig").replace("\r\n", "\n")
        wanted = re.findall(r"^submission_\d+:.*\n|^  :submitters:.*\n(?:  [ -].*\n?)*", text, re.MULTILINE)
        return {
            folder: [
                "_".join(filter(None, [who[":name"], who.get(":sid") or who.get(":email")]))
                for who in entry[":submitters"]
            ]
            for folder, entry in yaml.load("".join(wanted), yaml.BaseLoader).items()
        }
    except (yaml.YAMLError, ValueError, KeyError, TypeError, AttributeError):
        raise BadInput(f"Cannot read the students' names in '{metadata.path}': export it again.") from None


def github_classroom(files: list[File], download: str) -> Iterator[Claim]:
    """`SLUG-submissions/SLUG-login/...`, or Classroom Assistant's `Title-DATE-TIME/student/...`."""
    for file in files:
        for parent, folder in zip((download, *file.parts), file.parts[:-1], strict=False):
            slug = parent.removesuffix("submissions")
            if parent.endswith("-submissions") and folder.startswith(slug) and folder != parent:
                if not names.NOT_A_NAME.fullmatch(login := folder.removeprefix(slug)):
                    yield Claim(file, login)
                break
            if re.fullmatch(r".+-\d\d-\d\d-\d{4}(-\d\d){3}", parent) and folder != parent:
                yield Claim(file, folder)
                break
