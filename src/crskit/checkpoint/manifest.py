"""Which files of a checkpoint crskit wrote, and what they held then."""

import hashlib
import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from ..errors import CheckpointError

MANIFEST = "digests.json"
CONFIG, TOKENIZER_CONFIG = "config.json", "tokenizer_config.json"
WEIGHTS, WEIGHTS_INDEX = "model.safetensors", "model.safetensors.index.json"
VOCABULARY, CATALOG = "vocabulary.json", "catalog.json"
SEARCH, COOCCURRENCE = "search.safetensors", "cooccurrence.safetensors"
CARD = "README.md"
# The index's files are listed under the name of the tokenizer, which saves and pushes them.
MODEL_PART, INDEX_PART = "model", "tokenizer"
# A checkpoint loads without these, and people add to them.
NOTES = (CARD, "results.json", "rewards.json")

# Each part (the model, the tokenizer) is saved on its own. A file has two digests while it is being replaced, and
# none in format 1.
Manifest = dict[str, dict[str, list[str]]]
# The path of a checkpoint's file, fetched from the Hub if need be, or None if there is no such file.
Locate = Callable[[str], Path | None]


def in_folder(folder: Path) -> Locate:
    return lambda name: folder / name if (folder / name).is_file() else None


def digest(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def names_in(manifest: Manifest, parts: Iterable[str] | None = None) -> dict[str, list[str]]:
    return {name: digests for part in parts or manifest for name, digests in manifest.get(part, {}).items()}


def damaged(file: Path | str, problem: object) -> CheckpointError:
    return CheckpointError(f"{file} is truncated or damaged ({problem}). Copy or download it again.")


def read_object(file: Path) -> dict[str, Any]:
    try:
        content = json.loads(file.read_bytes())
    except (ValueError, RecursionError) as error:
        raise damaged(file, error) from error
    if not isinstance(content, dict):
        raise damaged(file, "it holds no JSON object")
    return content


def read_manifest(locate: Locate, exists: Callable[[str], object] | None = None) -> Manifest:
    """The record of what is crskit's here. Format 1 kept none, so its files are told by their contents.

    `exists` spares `locate` the download of a file that need not be read.
    """
    if (file := locate(MANIFEST)) is None:
        return _recognised(locate, exists or locate)
    parts = read_object(file).get("crskit")
    is_sound = isinstance(parts, dict) and all(
        isinstance(files, dict) and all(Path(name).name == name and isinstance(files[name], list) for name in files)
        for files in parts.values()
    )
    if not is_sound or parts is None:
        raise damaged(file, "it is not crskit's list of files")
    return parts


def manifest_of(folder: Path) -> Manifest:
    return read_manifest(in_folder(folder))


def manifest_text(manifest: Manifest) -> str:
    return json.dumps({"crskit": manifest}, indent=1, sort_keys=True) + "\n"


def _recognised(locate: Locate, exists: Callable[[str], object]) -> Manifest:
    def settings(name: str) -> dict[str, Any]:
        try:
            return read_object(file) if (file := locate(name)) else {}
        except CheckpointError:
            return {}

    names: dict[str, list[str]] = {}
    if settings(CONFIG).get("model_type") in ("apcr", "cei", "catalog") and "format_version" in settings(CONFIG):
        shards = settings(WEIGHTS_INDEX).get("weight_map")
        shards = [Path(str(name)).name for name in shards.values()] if isinstance(shards, dict) else []
        names[MODEL_PART] = [CONFIG, WEIGHTS, WEIGHTS_INDEX, *shards]
        if (card := locate(CARD)) and b"library_name: crskit" in card.read_bytes():
            names[MODEL_PART] += NOTES
    if settings(TOKENIZER_CONFIG).get("tokenizer_class") == "CRSTokenizer":
        names[INDEX_PART] = [TOKENIZER_CONFIG, VOCABULARY, CATALOG]
    return {part: {name: [] for name in files if exists(name)} for part, files in names.items()}


def is_as_written(file: Path, digests: list[str]) -> bool:
    """Git may have given a text file Windows' line endings."""
    if not digests or digest(file) in digests:
        return True
    is_text = file.suffix in (".json", ".md")
    return is_text and hashlib.sha256(file.read_bytes().replace(b"\r\n", b"\n")).hexdigest() in digests


def verify(locate: Locate, manifest: Manifest, part: str) -> None:
    """Settings may be edited, and notes too. Every other file must be as it was saved."""
    for name, digests in manifest.get(part, {}).items():
        if name in NOTES or (file := locate(name)) is None:
            continue
        if name in (CONFIG, TOKENIZER_CONFIG):
            read_object(file)
        elif not is_as_written(file, digests):
            raise CheckpointError(
                f"{file} is truncated or damaged: it has changed since it was saved. Copy or download it again, or, "
                f"if you changed it on purpose, delete {MANIFEST} beside it."
            )
