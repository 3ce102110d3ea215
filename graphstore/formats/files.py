"""From paths, folders, globs and archives to files that give lines of text."""

import glob
import gzip
import io
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path, PurePath
from typing import IO, Any

from graphstore.errors import InputError
from graphstore.formats import limits

_GZIP_MAGIC = b"\x1f\x8b"
_ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
_READ_ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
_RESAVE = (
    "Save the file as UTF-8, or give its --encoding, such as cp1252 or utf-16. "
    "Of archives, only .gz and .zip are read."
)


@dataclass(frozen=True)
class InputFile:
    """A file on disk or in a zip. One that was `found` lay in a folder, a glob or an archive."""

    name: str
    open_packed: Callable[[], IO[bytes]]
    packed_bytes: int
    encoding: str
    found: bool

    @property
    def unpacked_path(self) -> PurePath:
        return PurePath(re.sub(r"(?i)\.gz$", "", self.name))

    @property
    def stem(self) -> str:
        return self.unpacked_path.stem

    def error(self, line: int, cause: str) -> InputError:
        return InputError(f"{self.name}, line {line}: {cause}")

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The unpacked bytes."""
        try:
            with self.open_packed() as packed:
                is_gzip = packed.read(2) == _GZIP_MAGIC
                packed.seek(0)
                stream = gzip.GzipFile(fileobj=packed) if is_gzip else packed
                yield io.BufferedReader(_Limited(stream, self))
        except _READ_ERRORS as error:
            raise _unreadable(self.name, error) from error

    def lines(self) -> Iterator[tuple[int, str]]:
        """Numbered lines with their line ends, which are all "\\n"."""
        for number, line in enumerate(self._decoded(limits.MAX_LINE_CHARACTERS, "strict"), 1):
            if len(line) >= limits.MAX_LINE_CHARACTERS:
                raise self.error(number, f"past the limit of {len(line):,} characters in a line.")
            if "\0" in line:
                raise self.error(number, f"a NUL character, which is not text. {_RESAVE}")
            yield number, line

    def text(self) -> str:
        whole = io.StringIO()
        for _, line in self.lines():
            whole.write(line)
            if whole.tell() > limits.MAX_DOCUMENT_CHARACTERS:
                raise InputError(
                    f"{self.name} is past the limit of {limits.MAX_DOCUMENT_CHARACTERS:,} "
                    "characters for a file that is parsed whole. Use JSON lines or GraphML."
                )
        return whole.getvalue()

    def head(self) -> list[str]:
        """The first lines that are not blank, stripped, unchecked and perhaps cut into pieces."""
        with closing(self._decoded(2**16, "replace")) as lines:
            return list(islice(filter(None, map(str.strip, islice(lines, 1_000))), 60))

    def _decoded(self, longest: int, errors: str) -> Generator[str, None, None]:
        with self.open() as stream:
            text = io.TextIOWrapper(stream, self.encoding, errors)
            try:
                while line := text.readline(longest):
                    yield line.removeprefix("\ufeff")  # also where files were joined end to end
            except UnicodeError as error:
                raise InputError(f"{self.name} is not {self.encoding} text. {_RESAVE}") from error


class _Limited(io.RawIOBase):
    """Stops a small archive from unpacking without end."""

    def __init__(self, stream: Any, file: InputFile) -> None:
        self._stream = stream
        self._name = file.name
        self._left = max(
            limits.ALWAYS_UNPACKED_BYTES, limits.MAX_UNPACKED_RATIO * file.packed_bytes
        )

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count: int = self._stream.readinto(buffer)
        self._left -= count
        if self._left < 0:
            raise InputError(
                f"{self._name} unpacks to more than {limits.MAX_UNPACKED_RATIO} times its size, "
                "which is the limit. If it is sound, unpack it and import the result."
            )
        return count


def find_files(path: str, encoding: str, archives: ExitStack) -> list[InputFile]:
    """The files that a path stands for, in natural order. `archives` keeps zips open."""
    try:
        return [
            file
            for name, found in _matches(path)
            for file in _files_in(name, found, encoding, archives)
        ]
    except _READ_ERRORS as error:
        raise _unreadable(getattr(error, "filename", None) or path, error) from error


def _matches(path: str) -> Iterator[tuple[str, bool]]:
    if not path or "\0" in path:
        raise InputError(f"{path!r} is not a path. Give a file, a folder or a glob.")
    path = os.path.expanduser(path)  # noqa: PTH111 (Path.expanduser raises for an unknown user)
    is_glob = not Path(path).exists()
    names = glob.glob(path, recursive=True) if is_glob else [path]  # noqa: PTH207 (absolute too)
    if not names:
        raise InputError(f"{path}: no such file or folder. Check the path.")
    for name in sorted(names, key=_natural_order):
        if Path(name).is_dir():
            yield from ((inner, True) for inner in sorted(_walk(name), key=_natural_order))
        elif Path(name).is_file():
            yield name, is_glob
        else:
            raise InputError(f"{name} is not a regular file. Save its content to one.")


def _walk(folder: str) -> Iterator[str]:
    for entry in Path(folder).iterdir():
        if _is_hidden(entry.name):
            continue
        if entry.is_dir() and not entry.is_symlink():
            yield from _walk(str(entry))
        elif entry.is_file():
            yield str(entry)


def _files_in(name: str, found: bool, encoding: str, archives: ExitStack) -> list[InputFile]:
    path = Path(name)
    with path.open("rb") as stream:
        is_zip = stream.read(4) in _ZIP_MAGIC
    is_workbook = path.suffix.lower() in (".xlsx", ".xlsm", ".ods")
    if is_workbook and not found:
        raise InputError(f"{name} is a workbook. Save the sheet as CSV (UTF-8) and import that.")
    if not is_zip or is_workbook:
        size = path.stat().st_size
        return [InputFile(_printable(name), lambda: path.open("rb"), size, encoding, found)]
    try:
        archive = archives.enter_context(zipfile.ZipFile(path))
    except (*_READ_ERRORS, NotImplementedError, ValueError) as error:
        raise _unreadable(name, error) from error
    return [
        InputFile(
            _printable(f"{name}/{member.filename}"),
            partial(_open_member, archive, member),
            min(member.compress_size, path.stat().st_size),
            encoding,
            found=True,
        )
        for member in sorted(archive.infolist(), key=lambda m: _natural_order(m.filename))
        if member.filename[-1:] not in "/"
        and not any(map(_is_hidden, PurePath(member.filename).parts))
    ]


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    try:
        return archive.open(member.filename)
    except (RuntimeError, ValueError) as error:  # a password, or an unknown compression
        raise zipfile.BadZipFile(str(error)) from error


def _is_hidden(name: str) -> bool:
    return name != ".." and name.startswith((".", "__MACOSX", "~$"))


def _printable(name: str) -> str:
    return name.encode(errors="replace").decode()


def _natural_order(name: str) -> list[str | int]:
    """Puts 2.gml before 10.gml."""
    return [int(p) if i % 2 else p for i, p in enumerate(re.split(r"([0-9]{1,18})", name))]


def _unreadable(name: str, error: Exception) -> InputError:
    if isinstance(error, OSError) and error.strerror:
        return InputError(
            f"{name} cannot be read: {error.strerror}. Check the path and its rights."
        )
    return InputError(f"{name} is damaged or cannot be unpacked ({error}). Get a fresh copy.")
