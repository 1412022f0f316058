"""What `crskit serve`, `demo` and `mcp` serve."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from ..assistant import Assistant
from ..checkpoint.manifest import CONFIG
from ..errors import CheckpointError, InputError
from .opening import open_assistant
from .server.live import LiveAssistant
from .server.scope import scoped


@dataclass
class Source:
    model: str | None
    catalog: str | Path | None
    facts: bool | str | Path
    device: str
    where: str | None
    hide: list[str]
    misses: str | Path | None = None

    def live(self) -> LiveAssistant:
        try:
            where = json.loads("{}" if self.where is None else self.where)
        except ValueError as error:
            raise InputError(f"""--where takes JSON, such as '{{"in_stock": true}}' ({error}).""") from error
        watched = [Path(path).absolute() for path in (self.model, self.catalog) if path and Path(path).exists()]
        folder = Path(self.model).absolute() if self.model and Path(self.model, CONFIG).is_file() else None

        def load() -> Assistant:
            with _snapshot(folder) if folder else nullcontext(self.model) as model:
                return scoped(open_assistant(model, self.catalog, self.device, self.facts), where, self.hide)

        return LiveAssistant(load, watched)


@contextmanager
def _snapshot(folder: Path) -> Iterator[str]:
    """A checkpoint's own copy to load from: a file that shrinks while it is mapped would kill the server."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        for file in (file for file in folder.iterdir() if file.suffix in (".json", ".safetensors") and file.is_file()):
            shutil.copyfile(file, Path(scratch, file.name))
        try:
            yield scratch
        except CheckpointError as error:
            raise CheckpointError(str(error).replace(scratch, str(folder))) from error
