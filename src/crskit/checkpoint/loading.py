"""Finding a checkpoint's files, in a folder or on the Hub, and saying which one is at fault."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from ..errors import CheckpointError
from .manifest import WEIGHTS, WEIGHTS_INDEX, Locate, damaged, in_folder, read_object
from .saving import PathLike, stranded_copy

BUNDLED = Path(__file__).parents[1] / "bundled"
BUNDLED_MODEL = BUNDLED / "apcr-redial"
_HUB_OPTIONS = ("cache_dir", "force_download", "token", "revision", "local_files_only", "subfolder")


def locator(source: PathLike, options: Mapping[str, Any]) -> Locate:
    """`options` are the keywords of `from_pretrained`."""
    if Path(source).is_dir():
        return in_folder(Path(source, options.get("subfolder") or ""))
    if copy := stranded_copy(Path(source)):
        raise CheckpointError(f"A save to {source} was cut short. The checkpoint is whole in {copy}: rename it back.")
    from huggingface_hub import errors, hf_hub_download

    given = {name: options[name] for name in _HUB_OPTIONS if options.get(name) is not None}

    @cache
    def locate(name: str) -> Path | None:
        try:
            return Path(hf_hub_download(str(source), name, **given))
        except errors.EntryNotFoundError:
            return None
        except (errors.HfHubHTTPError, errors.HFValidationError) as error:
            problem = " ".join(str(error).split())
            raise CheckpointError(f"{source} is neither a folder nor a Hub id that can be read ({problem})") from error

    return locate


def require(locate: Locate, source: object, name: str) -> Path:
    if (file := locate(name)) is None:
        raise CheckpointError(f"{source} has no {name}. Save or push the model and its tokenizer to the same place.")
    return file


@contextmanager
def blaming(file: Path | str) -> Iterator[None]:
    """Whatever goes wrong in making sense of a file is that file's fault."""
    try:
        yield
    except (CheckpointError, MemoryError):
        raise
    except Exception as error:
        raise damaged(file, f"{type(error).__name__}: {error}".replace("\n", " ")[:300]) from error


def weight_files(locate: Locate, source: object, variant: str | None) -> dict[str, Path]:
    """The file that holds each tensor."""
    single, index = WEIGHTS, WEIGHTS_INDEX
    if variant:
        single, index = f"model.{variant}.safetensors", f"model.safetensors.index.{variant}.json"
    names = [single]
    if not locate(single) and (listing := locate(index)):
        with blaming(listing):
            names = sorted(map(str, set(read_object(listing)["weight_map"].values())))
    files: dict[str, Path] = {}
    for file in (require(locate, source, name) for name in names):
        try:
            with safe_open(file, "np") as tensors:
                files |= dict.fromkeys(tensors.keys(), file)
        except SafetensorError as error:
            raise damaged(file, error) from error
    return files


def cache_dir() -> Path:
    return Path(os.environ.get("CRSKIT_CACHE") or Path.home() / ".cache" / "crskit")


def checkpoint_of(name: PathLike | None) -> str:
    """The folder or Hub id that a user means. None, or "bundled", is the film model that comes with crskit."""
    return str(BUNDLED_MODEL) if name is None or (name == "bundled" and not Path(name).exists()) else str(name)
