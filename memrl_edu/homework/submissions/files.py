"""The files in a folder or a zip, and in the zips inside it. They are only ever read: nothing is unpacked."""

import io
import os
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import IO

from memrl_edu.errors import BadInput
from memrl_edu.homework.notebooks import MAX_NOTEBOOK

MAX_FILES = 50_000
MAX_UNPACKED = 4 * 2**30  # bytes
MAX_INNER_FILES = 2000  # in a zip that is itself among the submissions
MAX_NESTING = 2  # a student's zip, in the zip of a class, in a folder

CHECKPOINTS = ".ipynb_checkpoints"
SET_ASIDE = re.compile(r"(old|backups?|drafts?|archive)\W*\d*", re.IGNORECASE)
# What systems and tools leave in a folder. Moodle's folder for a student with one name starts with a dot too.
CLUTTER = re.compile(
    r"\._.*|~\$.*|\.(?!.*(ipynb|_assignsubmission_))\S+|__MACOSX|__pycache__|site-packages|node_modules"
    r"|Thumbs\.db|desktop\.ini",
    re.DOTALL,
)


@dataclass(frozen=True)
class File:
    parts: tuple[str, ...]  # its path; that of a folder ends with ""
    modified: tuple[float, ...]
    read: Callable[[], bytes]
    attempt: tuple[int, ...] = ()  # greater for a later attempt, where the path tells
    late: bool = False

    @property
    def name(self) -> str:
        return self.parts[-1]

    @property
    def path(self) -> str:
        return "/".join(self.parts)

    @property
    def is_notebook(self) -> bool:
        """A browser may have added .txt or .json. A zip is still here only if it could not be opened."""
        return bool(re.search(r"\.ipynb(?!_checkpoints)", self.name, re.IGNORECASE)) or self.is_zip

    @property
    def is_zip(self) -> bool:
        return self.name.lower().endswith(".zip")

    @property
    def is_checkpoint(self) -> bool:
        return "-checkpoint.ipynb" in self.name

    @property
    def version(self) -> tuple[tuple[int, ...], bool, bool, int]:
        """Greater for a later version, as far as the path tells."""
        is_set_aside = self.is_checkpoint or any(map(SET_ASIDE.fullmatch, self.parts[:-1]))
        number = re.search(r"(?:\(|[ _-]v)(\d{1,2})\)?$", stem(self.name))
        return self.attempt, not is_set_aside, "final" in self.name.lower(), int(number[1]) if number else 0

    @property
    def recency(self) -> tuple[object, ...]:
        """Greater for a later version: by the path, and then by the date."""
        return self.version, self.modified, self.parts


def stem(name: str) -> str:
    return re.sub(r"\.ipynb.*$|\.\w{1,5}$", "", name, count=1, flags=re.IGNORECASE)


@contextmanager
def open_files(path: Path) -> Iterator[list[File]]:
    """Every file in a folder or a zip, or a lone notebook."""
    with ExitStack() as stack:
        stack.callback(open_inner_zip.cache_clear)
        try:
            if path.is_dir() or path.suffix == ".ipynb":
                outer = list(folder_files(path))
            else:
                archive = stack.enter_context(open_zip(path))
                outer = list(zip_files(archive, partial(read_entry, archive)))
        except OSError as error:
            raise BadInput(f"Cannot read '{error.filename or path}': {error.strerror}.") from None
        except BadInput as error:
            raise BadInput(f"Cannot read '{path}': {error}.") from None
        files = without_spare_checkpoints(list(with_zips_opened(outer, MAX_NESTING)))
        if not any(file.is_notebook for file in files):
            raise BadInput(f"There are no notebooks in '{path}'.")
        yield files


def without_spare_checkpoints(files: list[File]) -> list[File]:
    """Jupyter's folder of checkpoints counts only where the notebooks beside it are all gone."""
    saved = {file.parts[:-1] for file in files if file.is_notebook}
    return [
        file
        for file in files
        if CHECKPOINTS not in file.parts
        or (file.is_notebook and file.parts[: file.parts.index(CHECKPOINTS)] not in saved)
    ]


def clean(parts: Iterable[str]) -> tuple[str, ...] | None:
    """A path in one Unicode form (macOS stores accents apart), or None for clutter."""
    *folders, name = parts
    kept = [*(folder for folder in folders if folder not in ("", ".", "..")), name]
    if any(map(CLUTTER.fullmatch, kept)):
        return None
    return tuple(unicodedata.normalize("NFC", part.encode(errors="replace").decode()[:255]) for part in kept)


def folder_files(root: Path) -> Iterator[File]:
    if not root.is_dir():
        parts = clean([root.name]) or (root.name,)
        yield File(parts, (root.stat().st_mtime,), partial(read_file, root.resolve()))
        return

    def refuse(error: OSError) -> None:
        raise error  # a folder that cannot be listed may hold somebody's work

    count = 0
    for folder, folders, names in os.walk(root, onerror=refuse):
        folders[:] = sorted(name for name in folders if not CLUTTER.fullmatch(name))
        if (count := count + len(folders) + len(names)) > MAX_FILES:
            raise BadInput(f"it holds more than {MAX_FILES:,} files")
        for path in (Path(folder, name) for name in [*folders, *sorted(names)]):
            parts = path.relative_to(root).parts
            if found := clean((*parts, "") if path.is_dir() else parts):
                yield File(found, (path.lstat().st_mtime,), partial(read_file, path))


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


def zip_files(archive: zipfile.ZipFile, read: Callable[[zipfile.ZipInfo], bytes]) -> Iterator[File]:
    for entry in archive.filelist:
        if parts := clean(re.split(r"[/\\]", entry.filename)):
            yield File(parts, entry.date_time, partial(read, entry))


def read_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    try:
        # Python cannot bound what the other methods unpack to, and nobody's zip tool uses them unasked.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise BadInput("the file is compressed by an unusual method")
        with archive.open(entry) as file:
            return file.read(MAX_NOTEBOOK + 1)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, UnicodeError):
        raise BadInput("the file is corrupt or encrypted") from None


def with_zips_opened(files: Iterable[File], nesting: int) -> Iterator[File]:
    """The files, with each zip as a folder. One that cannot be opened stays, and says why when it is read."""
    for file in files:
        try:
            yield from files_inside(file, nesting) if file.is_zip else [file]
        except BadInput as error:
            yield replace(file, read=partial(fail, str(error)))


def files_inside(file: File, nesting: int) -> list[File]:
    if not nesting:
        raise BadInput("the zip lies inside too many other zips")
    inside = zip_files(open_inner_zip(file), lambda entry: read_entry(open_inner_zip(file), entry))
    found = [replace(file, parts=(*file.parts, ""))]  # so that an empty zip has an owner too
    for inner in with_zips_opened(inside, nesting - 1):
        if len(found) > MAX_INNER_FILES:
            raise BadInput(f"the zip holds more than {MAX_INNER_FILES:,} files")
        found.append(replace(inner, parts=file.parts + inner.parts))
    return found


@lru_cache(maxsize=MAX_NESTING)  # so that a class's zips are never all in memory
def open_inner_zip(file: File) -> zipfile.ZipFile:
    data = file.read()
    if len(data) > MAX_NOTEBOOK:
        raise BadInput(f"the file is larger than {MAX_NOTEBOOK // 2**20} MB")
    return open_zip(io.BytesIO(data))


def fail(reason: str) -> bytes:
    raise BadInput(reason)
