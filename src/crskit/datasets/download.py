"""Fetching upstream files into the cache."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import pooch
import requests
from requests.adapters import HTTPAdapter, Retry
from tqdm.auto import tqdm

from ..checkpoint.atomic import replacing
from ..checkpoint.loading import cache_dir
from ..checkpoint.saving import PathLike
from ..errors import DataError
from .archive import Release

_TIMEOUT_SECONDS = 60
_RETRIES, _BACKOFF_SECONDS = 3, 0.5
_BLOCK_BYTES = 1 << 16


@dataclass(frozen=True)
class Upstream:
    url: str
    sha256: str | None = None

    @property
    def name(self) -> str:
        return self.url.rsplit("/", 1)[-1]


def patient_session(retries: int = _RETRIES, backoff: float = _BACKOFF_SECONDS) -> requests.Session:
    """It tries again after a lost connection or a busy server, and waits as long as `Retry-After` asks."""
    retry = Retry(retries, backoff_factor=backoff, status_forcelist=(429, 500, 502, 503, 504), allowed_methods=None)
    session = requests.Session()
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(max_retries=retry))
    return session


@contextmanager
def located(upstream: Upstream, path: PathLike | None, argument: str) -> Iterator[Path]:
    """The user's copy of a file, given as itself or as its folder; with no path, the download."""
    if path is None:
        with downloaded(upstream, argument) as file:
            yield file
        return
    found = Path(path) / upstream.name if Path(path).is_dir() else Path(path)
    if not found.is_file():
        raise DataError(f"{found} does not exist. Get it from {upstream.url}, or give no path to have it downloaded.")
    yield found


@contextmanager
def downloaded(upstream: Upstream, argument: str, folder: str = "") -> Iterator[Path]:
    """A file, fetched once. One without a known hash is kept only if the block can parse it.

    `argument` says where a user without a network passes their own copy.
    """
    pooch.get_logger().setLevel(logging.WARNING)
    cache = cache_dir() / folder
    advice = f"Get it from {upstream.url} and pass it as {argument}."
    try:
        file = Path(pooch.retrieve(upstream.url, upstream.sha256, upstream.name, cache, downloader=_fetch))
    except OSError as error:
        raise DataError(f"Could not download {upstream.name} ({error}). {advice}") from error
    except ValueError as error:
        raise DataError(f"The download does not have the expected SHA-256, and was discarded. {advice}") from error
    try:
        yield file
    except DataError as error:
        if upstream.sha256:
            raise
        file.unlink(missing_ok=True)
        raise DataError(f"{error} The download of {upstream.name} was discarded; try again.") from error


@contextmanager
def opened(path: PathLike | None, upstreams: Sequence[Upstream], argument: str, folder: str) -> Iterator[Release]:
    """The user's copy of a release; with no path, its files, each `downloaded` into this folder of the cache."""
    with ExitStack() as downloads:
        for upstream in () if path else upstreams:
            downloads.enter_context(downloaded(upstream, argument, folder))
        yield Release(path or cache_dir() / folder)


def _fetch(url: str, output: str, _: object) -> None:
    """Pooch's own downloader takes no session, and so no retries."""
    with patient_session() as session, session.get(url, stream=True, timeout=_TIMEOUT_SECONDS) as response:
        response.raise_for_status()
        size = int(response.headers.get("Content-Length", 0)) or None
        with (
            replacing(Path(output)) as partial,
            partial.open("wb") as file,
            tqdm.wrapattr(file, "write", total=size, desc=url.rpartition("/")[2]) as counted,
        ):
            for block in response.iter_content(_BLOCK_BYTES):
                counted.write(block)
