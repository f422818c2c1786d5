"""Telling whose files are whose, in a folder or a zip. Files are only ever read: nothing is unpacked."""

import io
import re
import unicodedata
import zipfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import IO

from memrl_edu.errors import BadInput
from memrl_edu.homework.notebooks import MAX_NOTEBOOK

MAX_FILES = 50_000
MAX_UNPACKED = 4 * 2**30  # bytes
MAX_NOTEBOOKS = 100  # from one student, who may hand in the whole course

# Moodle's assign/classes/downloader.php: FULL NAME_ID_assignsubmission_PLUGIN, as a folder or a prefix.
MOODLE = re.compile(r"(.+?)_assignsubmission_")
# Canvas's content_zipper.rb: NAME[_LATE]_USER_ATTACHMENT_FILE, or [LATE_]anon_CODE in place of name and user.
CANVAS = re.compile(
    r"(?:(?P<name>[^\W\d]\w*?)_)??(?P<late>LATE_)?(?P<user>(?<=_)[1-9]\d*|anon_[^\W_]+)"
    r"_(?:(?P<upload>[1-9]\d*)_.+|(?:text|link)\.html)"
)
# What browsers, file managers, Jupyter, Colab and people add to the name of another copy.
COPY = re.compile(
    r"^copy of |( ?\(\d+\)|[ _-]+(copy( ?\d+)?|v\d+|final|resubmi[a-z]*|revised))+$", re.IGNORECASE
)
CLUTTER = re.compile(
    r"\..*|__MACOSX|__pycache__|Thumbs\.db|desktop\.ini|~\$.*|.*-checkpoint\.ipynb", re.DOTALL
)
NOT_A_NAME = {"", "submissions", "submitted", "exercises", "untitled"}
PAPERWORK = (".csv", ".xlsx", ".txt", ".md")


@dataclass(frozen=True)
class File:
    parts: tuple[str, ...]  # its path; that of an empty folder ends with ""
    modified: tuple[float, ...]
    read: Callable[[], bytes]
    upload: int = 0  # Canvas's number for it
    late: bool = False

    @property
    def path(self) -> str:
        return "/".join(self.parts)

    @property
    def is_notebook(self) -> bool:
        return ".ipynb" in self.parts[-1].lower()  # a browser may have added .txt or .json

    @property
    def is_zip(self) -> bool:
        return self.parts[-1].lower().endswith(".zip")

    @property
    def recency(self) -> tuple[object, ...]:
        """Later for a later version: by Canvas's upload number, then a number in the name, then the date."""
        number = re.search(r"(?:\(|[ _-]v)(\d+)\)?$", stem(self.parts[-1]))
        return self.upload, int(number[1]) if number else 0, self.modified, self.parts


@contextmanager
def open_submissions(path: Path, assignment: str) -> Iterator[dict[str, list[File]]]:
    """Each student's files, by name."""
    try:
        archive = None if path.is_dir() or path.suffix == ".ipynb" else open_zip(path)
        files = list(folder_files(path) if archive is None else zip_files(archive))
    except OSError as error:
        raise BadInput(f"Cannot read '{error.filename or path}': {error.strerror}.") from None
    except BadInput as error:
        raise BadInput(f"Cannot read '{path}': {error}.") from None
    try:
        if not any(file.is_notebook or file.is_zip for file in files):
            raise BadInput(f"There are no notebooks in '{path}'.")
        yield by_student(files, assignment)
    finally:
        if archive:
            archive.close()


def by_student(files: list[File], assignment: str) -> dict[str, list[File]]:
    """Group files by owner, looking through any folders that wrap the whole class."""
    folders = [file.parts[:-1] for file in files if file.is_notebook or file.is_zip]
    depth = len(list(takewhile(lambda names: len(set(names)) == 1, zip(*folders, strict=False))))
    below = {tidy(file.parts[depth:], assignment) for file in files if file.is_notebook or file.is_zip}
    wrapper = folders[0][:depth]
    if len(below - {""}) < 2:  # one student's folder, so only a name such as "submissions" is looked through
        wrapper = tuple(takewhile(lambda name: not tidy((name, ""), assignment), wrapper))
    # Canvas numbers every upload differently, unlike a date in a name such as hw_2026_10_ann.ipynb.
    uploads = Counter(match["upload"] for file in files if (match := CANVAS.fullmatch(file.parts[-1])))
    students = defaultdict(list)
    for file in files:
        parts = file.parts[sum(takewhile(bool, map(str.__eq__, wrapper, file.parts[:-1]))) :]
        canvas = CANVAS.fullmatch(parts[0]) if len(parts) == 1 else None
        if moodle := next(filter(None, map(MOODLE.match, file.parts)), None):
            students[moodle[1]].append(file)
        elif canvas and (not canvas["upload"] or uploads[canvas["upload"]] == 1):
            owner = "_".join(filter(None, canvas.group("name", "user")))  # the number tells namesakes apart
            students[owner].append(
                replace(file, upload=int(canvas["upload"] or 0), late=bool(canvas["late"]))
            )
        elif len(parts) > 1 or file.is_notebook or (parts[0] and not parts[0].lower().endswith(PAPERWORK)):
            names = (tidy(parts[start:], assignment) for start in range(len(parts)))
            students[next(filter(None, names), stem(parts[0]))].append(file)
    return dict(sorted(students.items(), key=lambda item: (item[0].casefold(), item[0])))


def tidy(parts: tuple[str, ...], assignment: str) -> str:
    """The name in the first part of a path, without the assignment's name or the marks of a copy."""
    name = parts[0] if len(parts) > 1 else stem(parts[0])
    titles = "|".join(map(re.escape, (assignment, assignment.partition("_")[0])))
    title = re.compile(rf"^({titles})($|[ _-]+)|[ _-]+({titles})(?=$|[ _-])", re.IGNORECASE)
    name = title.sub("", COPY.sub("", name))
    return "" if name.strip().casefold() in NOT_A_NAME else name.strip()


def stem(name: str) -> str:
    return re.sub(r"\.ipynb.*$|\.\w{1,5}$", "", name, count=1, flags=re.IGNORECASE)


def clean(parts: list[str]) -> tuple[str, ...] | None:
    """A path in one Unicode form (macOS stores accents apart), or None for an operating system's clutter."""
    kept = [part for part in parts[:-1] if part not in ("", ".", "..")] + parts[-1:]
    if any(map(CLUTTER.fullmatch, kept)):
        return None
    return tuple(unicodedata.normalize("NFC", part.encode(errors="replace").decode()[:255]) for part in kept)


def folder_files(root: Path) -> Iterator[File]:
    """The files in a folder, or a lone notebook."""
    if not root.is_dir():
        yield File(
            clean([root.name]) or (root.name,), (root.stat().st_mtime,), partial(read_file, root.resolve())
        )
    for count, path in enumerate(root.rglob("*")):
        if count >= MAX_FILES:
            raise BadInput(f"it holds more than {MAX_FILES:,} files")
        if parts := clean([*path.relative_to(root).parts, *[""] * path.is_dir()]):
            yield File(parts, (path.lstat().st_mtime,), partial(read_file, path))


def read_file(path: Path) -> bytes:
    if path.is_symlink() or not path.is_file():  # a link could lead to the master, or to another's work
        raise BadInput("the file is a link or a device")
    try:
        with path.open("rb") as file:
            return file.read(MAX_NOTEBOOK + 1)
    except OSError as error:
        raise BadInput(f"the file cannot be read ({error.strerror})") from None


def open_zip(source: Path | IO[bytes]) -> zipfile.ZipFile:
    """Open an archive of tolerable size. Unmarked names are UTF-8 from macOS, but not from Windows."""
    try:
        try:
            archive = zipfile.ZipFile(source, metadata_encoding="utf-8")
        except UnicodeDecodeError:
            archive = zipfile.ZipFile(source)
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        raise BadInput("the file is corrupt or is not a zip") from None
    if len(archive.filelist) > MAX_FILES or sum(entry.file_size for entry in archive.filelist) > MAX_UNPACKED:
        archive.close()
        raise BadInput(f"the zip holds more than {MAX_FILES:,} files or {MAX_UNPACKED // 2**30} GB")
    return archive


def zip_files(archive: zipfile.ZipFile) -> Iterator[File]:
    for entry in archive.filelist:
        if parts := clean(re.split(r"[/\\]", entry.filename)):
            yield File(parts, entry.date_time, partial(read_entry, archive, entry))


def read_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    try:
        # Python cannot bound what the other methods unpack to, and nobody's zip tool uses them unasked.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise BadInput("the file is compressed by an unusual method")
        with archive.open(entry) as file:
            return file.read(MAX_NOTEBOOK + 1)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, UnicodeError):
        raise BadInput("the file is corrupt or encrypted") from None


def notebooks_in(file: File) -> list[File]:
    """The file if it is a notebook, or the notebooks inside if it is a student's own zip."""
    if not file.is_zip:
        return [file] if file.is_notebook else []
    data = file.read()
    if len(data) > MAX_NOTEBOOK:
        raise BadInput(f"the file is larger than {MAX_NOTEBOOK // 2**20} MB")
    inside = (inner for inner in zip_files(open_zip(io.BytesIO(data))) if inner.is_notebook)
    return [replace(inner, parts=file.parts + inner.parts, upload=file.upload) for inner in inside]
