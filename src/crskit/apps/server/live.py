"""An assistant that follows its checkpoint's folder."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import Event, Thread

from ...assistant import Assistant

_SECONDS_BETWEEN_LOOKS = 1.0
# The first turn of each kind builds an index or two, which no client should wait for.
_WARMING_UP = ("something for a rainy day", "what do you recommend?")

logger = logging.getLogger(__name__)


class LiveAssistant:
    """`current` is replaced, whole and ready, once the `watched` files or folders have changed."""

    def __init__(self, load: Callable[[], Assistant], watched: Sequence[Path] = ()) -> None:
        self._load, self._watched = load, watched
        self._seen = self._stamps()
        self.current = self._ready()

    def _ready(self) -> Assistant:
        recommend = self._load()
        recommend(list(_WARMING_UP))
        return recommend

    def _stamps(self) -> list[tuple[int, ...]] | None:
        try:
            files = [file for path in self._watched for file in (sorted(path.iterdir()) if path.is_dir() else [path])]
            return [(stat.st_ino, stat.st_mtime_ns, stat.st_size) for stat in map(Path.stat, files)]
        except OSError:
            return None

    def refresh(self) -> None:
        """A save during the load changes the stamps again, so the next look loads that one."""
        if (stamps := self._stamps()) is None or stamps == self._seen:
            return
        self._seen = stamps
        try:
            loaded = self._ready()
        except Exception as error:
            logger.warning("Still serving the earlier checkpoint, since the new one does not load: %s", error)
            return
        # Else it may hold some files of each save.
        if self._stamps() == stamps:
            self.current = loaded
            logger.info("Serving the new checkpoint.")

    @contextmanager
    def watching(self) -> Iterator[None]:
        stop = Event()

        def watch() -> None:
            while not stop.wait(_SECONDS_BETWEEN_LOOKS):
                self.refresh()

        Thread(target=watch, daemon=True).start()
        try:
            yield
        finally:
            stop.set()
