"""Reading the files of a data release, whether it is still zipped or not."""

import json
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar

from ..catalog.text import name_key
from ..checkpoint.saving import PathLike
from ..errors import DataError
from ..tables.rows import LINE, decode, unpacked
from ..tables.table import Unpacked, having, read_table

Parsed = TypeVar("Parsed")


class Release:
    """A zip or a folder. Files are found by name, at the top or one folder down. In a folder, they may be in `.gz`."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        if self.path.is_dir():
            names = [file.relative_to(self.path).as_posix() for glob in ("*", "*/*") for file in self.path.glob(glob)]
        elif not self.path.exists():
            raise DataError(f"{self.path} does not exist.")
        elif not zipfile.is_zipfile(self.path):
            raise DataError(f"{self.path} is neither a folder nor a whole zip file. If it was cut off, get it again.")
        else:
            with zipfile.ZipFile(self.path) as archive:
                names = archive.namelist()
        self._members = {PurePosixPath(name).name: name for name in reversed(names)}
        if self.path.is_dir():
            self._members = {name.removesuffix(".gz"): member for name, member in self._members.items()} | self._members

    def __contains__(self, name: str) -> bool:
        return name in self._members

    def describe(self, name: str) -> str:
        return str(self.path / self._members[name])

    def read_bytes(self, name: str) -> bytes:
        if name not in self:
            raise DataError(f"{self.path} has no {name}.")
        if self.path.is_dir():
            return unpacked(self.path / self._members[name])
        try:
            with zipfile.ZipFile(self.path) as archive:
                return archive.read(self._members[name])
        except (zipfile.BadZipFile, zlib.error) as error:
            raise DataError(f"{self.describe(name)} is damaged ({error}). Get the zip again.") from error

    def lines(self, name: str) -> Iterator[tuple[str, str]]:
        return numbered_lines(self.read_bytes(name), self.describe(name))

    def json(self, name: str) -> Any:
        try:
            return json.loads(self.read_bytes(name))
        except (json.JSONDecodeError, UnicodeError, RecursionError) as error:
            raise DataError(f"{self.describe(name)} is not valid JSON ({error}).") from error

    def table(self, name: str, columns: Sequence[str]) -> list[tuple[str, list[str]]]:
        """These columns of a CSV file, each row after its place."""
        data, required = self.read_bytes(name), [[name_key(column)] for column in columns]
        table = read_table(Unpacked(Path(self.describe(name)), data), having(*required), ", ".join(columns))
        found = [table.find(names) or 0 for names in required]
        return [(f"{table.source}, line {number}", [cells[column] for column in found]) for number, cells in table.rows]


def numbered_lines(data: bytes, source: str) -> Iterator[tuple[str, str]]:
    """Each line that is not blank, after its place ("file, line 3") for error messages."""
    if not data or data.isspace():
        raise DataError(f"{source} is empty.")
    lines = enumerate(LINE.finditer(decode(data, source)), start=1)
    return ((f"{source}, line {number}", text) for number, line in lines if (text := line[0].strip()))


def file_lines(file: PathLike) -> Iterator[tuple[str, str]]:
    return numbered_lines(unpacked(Path(file)), str(file))


def json_lines(lines: Iterable[tuple[str, str]], parse: Callable[[Any], Parsed], problem: str) -> Iterator[Parsed]:
    """What `parse` makes of each line's JSON. A line that it fails on is reported with its place and the `problem`."""
    for place, line in lines:
        try:
            yield parse(json.loads(line))
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise DataError(f"{place}: {problem} ({error}).") from error
