"""A file's rows: one reading for each member, sheet or separator that might hold a table. Libraries do the parsing."""

import csv
import io
import json
import logging
import lzma
import math
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any
from xml.etree.ElementTree import ParseError

import charset_normalizer
import fsspec
import pyarrow as pa
import pyarrow.compute
import pyarrow.parquet

from ..errors import DataError

# What a file may expand to.
MAX_FILE_BYTES = 512 * 2**20
MAX_ROWS, MAX_COLUMNS, MAX_CELLS = 5_000_000, 1000, 50_000_000
_SEPARATORS = (",", "\t", ";", "|")
_COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".xz": "xz"}
_UNICODE = ["utf_8", "utf_16", "utf_32"]
_CYRILLIC_WORD = re.compile(rb"[\xc0-\xff]{4}")
_UTF8_LETTER = re.compile(rb"[\xc2-\xc5\xd0\xd1][\x80-\xbf]|[\xe0-\xe9][\x80-\xbf]{2}")
# For going through a text. `StringIO` would copy it, at four bytes for each character.
LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_MAX_MEMBERS = 100
_CONTAINERS_PER_ROW = 2
_MAX_EXPANSION, _ALWAYS_ALLOWED_BYTES = 300, 2**22
_UNPACKING_ERRORS = (OSError, EOFError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)
_PARSING_ERRORS = (ValueError, KeyError, RuntimeError, ParseError)

Row = tuple[int, list[Any]]
logger = logging.getLogger(__name__)


class QuoteError(DataError):
    """The quotes make no sense, under this separator."""


@dataclass
class Reading:
    """`part` is the sheet or the zip's member, and is empty for a plain file.

    A workbook may have `hidden` columns, and a `fault` that matters only if the table is in this sheet.
    """

    rows: Iterator[Row]
    part: str = ""
    hidden: Collection[int] = ()
    fault: str = ""


@contextmanager
def reporting_damage(source: object) -> Iterator[None]:
    try:
        yield
    except DataError:
        raise
    except _UNPACKING_ERRORS + _PARSING_ERRORS as error:
        raise DataError(f"{source} cannot be read: {error}. If it was cut off or renamed, save it again.") from error


def decode(data: bytes, source: object, encoding: str | None = None) -> str:
    if encoding:
        try:
            return data.decode(encoding).removeprefix("\ufeff")
        except (LookupError, UnicodeError) as error:
            raise DataError(f"{source} cannot be read as {encoding}: {error}.") from error
    # Left free to choose, the library reads a short file's "Café" as "Cafй" or "Cafč".
    likely = [*_UNICODE, "cp1251" if _CYRILLIC_WORD.search(data) else "cp1252"]
    matches = charset_normalizer.from_bytes(data, cp_isolation=likely, threshold=math.inf, preemptive_behaviour=False)
    # Bytes that are valid UTF-8 are never anything else.
    match = next((match for match in matches if "utf_8" in match.could_be_from_charset), matches.best())
    if match is None or (match.encoding.startswith("cp") and _UTF8_LETTER.search(data)):
        raise DataError(
            f"{source} is cut off or damaged, or mixes encodings: it is not whole UTF-8. Save it again as UTF-8, or "
            f"name its encoding with --encoding."
        )
    if match.encoding.startswith("cp"):
        logger.info("%s is not UTF-8, and was read as %s. --encoding overrides that.", source, match.encoding)
    return str(match)


def read_file(path: Path, encoding: str | None) -> Iterator[Reading]:
    if not path.is_file():
        raise DataError(f"{path} is not a file.")
    if path.suffix.lower() == ".zip":
        yield from _from_zip(path, encoding)
        return
    is_compressed = path.suffix.lower() in _COMPRESSIONS
    yield from read_bytes(path, (Path(path.stem) if is_compressed else path).suffix, unpacked(path), encoding)


def unpacked(path: Path, limit: int | None = None) -> bytes:
    """A file's bytes, or the first `limit` of them, out of any `.gz`, `.bz2` or `.xz`."""
    unpack = fsspec.compression.compr[_COMPRESSIONS.get(path.suffix.lower())]
    with reporting_damage(path), path.open("rb") as stored, unpack(stored, mode="rb") as stream:
        data = stream.read(limit or MAX_FILE_BYTES + 1)
    _check_unpacked(path, len(data))
    return data


def read_bytes(path: Path, suffix: str, data: bytes, encoding: str | None = None) -> Iterator[Reading]:
    kind = suffix.lower()
    if kind in (".xls", ".ods", ".numbers"):
        raise DataError(f"{path}: {kind} files are not read. Save it as .xlsx or .csv.")
    if kind in (".xlsx", ".xlsm"):
        from .workbooks import read_workbook

        yield from read_workbook(path, data)
    elif kind in (".parquet", ".pq"):
        yield Reading(_from_parquet(path, data))
    elif kind in (".xml", ".rss", ".atom"):
        yield Reading(_from_feed(path, data))
    elif kind in (".jsonl", ".ndjson", ".json"):
        check_shape(path, (data.count(b"{") + data.count(b"[")) // _CONTAINERS_PER_ROW, 1)
        _check_separators(path, data, b",")
        text = decode(data, path, encoding)
        yield Reading(_from_json(path, text, is_array=kind == ".json" and text.lstrip().startswith("[")))
    else:
        _check_separators(path, data, b",\t;|\n")
        text = decode(data, path, encoding)
        # Else the file is held twice while its rows are read.
        del data
        yield from (Reading(_from_csv(path, text, separator)) for separator in _SEPARATORS)


def from_records(source: object, records: Iterable[Any], numbers: Sequence[int] | None = None) -> Iterator[Row]:
    # A bare list is a conversation.
    objects = [row if isinstance(row, Mapping) else {"messages": row} for row in islice(records, MAX_ROWS + 1)]
    columns = list(dict.fromkeys(column for record in objects for column in record))
    check_shape(source, len(objects), len(columns))
    yield 0, columns
    for number, record in zip(numbers or range(1, len(objects) + 1), objects, strict=True):
        yield number, [record.get(column) for column in columns]


def check_shape(source: object, rows: int, columns: int) -> None:
    sizes = {"rows": (rows, MAX_ROWS), "columns": (columns, MAX_COLUMNS), "cells": (rows * columns, MAX_CELLS)}
    for name, (size, limit) in sizes.items():
        if size > limit:
            raise DataError(f"{source} has at least {size:,} {name}; the limit is {limit:,}.")


def _check_separators(path: Path, data: bytes, separators: bytes) -> None:
    """Before any parsing, which would take many times the file's size."""
    if (count := max(map(data.count, separators))) > MAX_CELLS:
        raise DataError(f"{path} has at least {count:,} cells; the limit is {MAX_CELLS:,}.")


def _check_unpacked(path: Path, size: int) -> None:
    check_size(path, size)
    if size > _MAX_EXPANSION * path.stat().st_size + _ALWAYS_ALLOWED_BYTES:
        raise DataError(f"{path} unpacks to over {_MAX_EXPANSION} times its size, as no real table does.")


def _from_feed(path: Path, data: bytes) -> Iterator[Row]:
    """Google Merchant Center's RSS or Atom."""
    from defusedxml.ElementTree import iterparse

    check_shape(path, data.count(b"<") // 10, 1)
    records = []
    for _, element in iterparse(io.BytesIO(data)):
        if element.tag.rpartition("}")[2] in ("item", "entry"):
            record = defaultdict(list)
            for child in element:
                record[child.tag.rpartition("}")[2]].append((child.text or "").strip() or child.get("href", ""))
            cells = {name: " | ".join(some) for name, some in record.items()}
            records.append({"availability": "", "image_link": ""} | cells)
            element.clear()
    if not records:
        raise DataError(f"{path} is XML, but no product feed: it has no <item> or <entry>. Save it as CSV.")
    return from_records(path, records)


def check_size(path: Path, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise DataError(f"{path} holds more than {MAX_FILE_BYTES // 2**20} MB, which is the limit.")


def _from_zip(path: Path, encoding: str | None) -> Iterator[Reading]:
    with zipfile.ZipFile(path) as archive:
        names = {entry: PurePosixPath(entry.filename) for entry in archive.infolist() if not entry.is_dir()}
        tables = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".xlsx", ".parquet", ".xml", "")
        members = [entry for entry, name in names.items() if name.suffix.lower() in tables and name.name[0] != "."]
        if len(members) > _MAX_MEMBERS:
            raise DataError(f"{path} holds {len(members):,} files. Unpack it, and name the one that is the table.")
        _check_unpacked(path, sum(entry.file_size for entry in members))
        for entry in members:
            suffix = names[entry].suffix or Path(path.stem).suffix
            for reading in read_bytes(path / entry.filename, suffix, archive.read(entry), encoding):
                yield replace(reading, part=reading.part or entry.filename)


def _from_parquet(path: Path, data: bytes) -> Iterator[Row]:
    """Text is read as dictionaries, so that its size is known before it is spelt out."""
    metadata = pyarrow.parquet.read_metadata(io.BytesIO(data))
    groups = [metadata.row_group(number) for number in range(metadata.num_row_groups)]
    chunks = [group.column(number) for group in groups for number in range(group.num_columns)]
    check_shape(path, metadata.num_rows, metadata.num_columns)
    check_size(path, sum(max(chunk.total_uncompressed_size, 8 * chunk.num_values) for chunk in chunks))
    texts = list({chunk.path_in_schema for chunk in chunks if chunk.physical_type == "BYTE_ARRAY"})
    table = pyarrow.parquet.read_table(io.BytesIO(data), read_dictionary=texts)
    check_size(path, sum(_expanded_size(chunk) for column in table.columns for chunk in column.chunks))
    return from_records(path, table.to_pylist())


def _expanded_size(array: Any) -> int:
    if pa.types.is_dictionary(array.type) and not pa.types.is_primitive(array.type.value_type):
        lengths = pyarrow.compute.binary_length(array.dictionary).take(array.indices)
        return int(pyarrow.compute.sum(lengths).as_py() or 0)
    if pa.types.is_struct(array.type):
        return sum(map(_expanded_size, array.flatten()))
    return _expanded_size(array.values) if pa.types.is_nested(array.type) else int(array.nbytes)


def _from_csv(path: Path, text: str, separator: str) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), 2**24))
    end = 0

    def lines() -> Iterator[str]:
        nonlocal end
        for line in LINE.finditer(text):
            end = line.end()
            yield line[0]

    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=separator != "\t")
    start, position = 1, 0
    try:
        for row in reader:
            if reader.line_num > start:
                _check_quotes(text[position:end], row, reader.dialect)
            yield start, row
            start, position = reader.line_num + 1, end
    except csv.Error as error:
        raise QuoteError(
            f'{path}, row {start}: {error}. Put the value in quotes, and write a quote inside it as "".'
        ) from error


def _check_quotes(record: str, row: list[str], dialect: Any) -> None:
    """A cell may span lines, but so does a stray quote, which swallows the rows after it."""
    list(csv.reader(io.StringIO(record, newline=""), dialect, strict=True))
    lines = [line.split(dialect.delimiter) for line in record.splitlines()]
    shapes = {(len(cells), re.sub(r"\d+", "0", re.sub(r"[^\W\d]+", "a", cells[0]))) for cells in lines}
    if len(shapes) == 1 and len(lines[0]) == len(row) > 1:
        raise csv.Error("a quote opens here and is not closed on this row")


def _from_json(path: Path, text: str, is_array: bool) -> Iterator[Row]:
    # Numbers stay as they were typed.
    decoder = json.JSONDecoder(parse_float=lambda number: number.removesuffix(".0"), parse_int=str)
    records, numbers = [], []
    for number, line in enumerate([text] if is_array else io.StringIO(text, newline=None), start=1):
        try:
            if line.strip():
                records.append(decoder.decode(line))
                numbers.append(number)
        except (json.JSONDecodeError, RecursionError) as error:
            row = number + getattr(error, "lineno", 1) - 1 if is_array else number
            raise DataError(
                f"{path}, row {row}: not valid JSON ({getattr(error, 'msg', error)}). Write one object to a line."
            ) from error
    return from_records(path, records[0]) if is_array else from_records(path, records, numbers)
