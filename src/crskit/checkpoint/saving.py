"""Saving a checkpoint's folder, so that no kill or full disk costs the old one, and no save costs a user's file."""

import copy
import filecmp
import logging
import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from safetensors import SafetensorError

from ..errors import CheckpointError, SaveError
from .atomic import exchange, flush, locked
from .manifest import CONFIG, MANIFEST, NOTES, Manifest, digest, is_as_written, manifest_of, manifest_text, names_in

# A folder with the first ending is unfinished, and one with the second is whole.
_STAGING, _PREVIOUS = ".crskit-saving", ".crskit-previous"

logger = logging.getLogger(__name__)
PathLike = str | os.PathLike[str]


def final_name(folder: PathLike) -> str:
    """The name of the checkpoint that is being saved into this folder."""
    path = Path(folder).resolve()
    while path.name == _STAGING:
        path = path.parent
    return path.name.removesuffix(_STAGING)


def stranded_copy(folder: Path) -> Path | None:
    """Where the checkpoint is, if a save that could not exchange folders was killed between its two renames."""
    previous = Path(f"{folder.resolve()}{_PREVIOUS}")
    return previous if previous.is_dir() and not folder.exists() else None


@contextmanager
def holding(folder: PathLike) -> Iterator[Path]:
    """Keep other saves out of a folder, and first put right whatever a killed one left."""
    target = Path(folder).resolve()
    with locked(target):
        for unfinished in (Path(f"{target}{_STAGING}"), target / _STAGING):
            shutil.rmtree(unfinished, ignore_errors=True)
        previous = Path(f"{target}{_PREVIOUS}")
        if stranded_copy(target):
            previous.rename(target)
        elif previous.is_dir():
            _retire(previous, target)
        yield target


def check_output(folder: PathLike, overwrite: bool) -> None:
    """Whether a run may write here: to a new or empty folder, or, if asked, over a checkpoint."""
    if Path(folder).resolve() == Path.cwd() or Path(folder).is_file():
        raise CheckpointError(f"{folder} cannot be the output: name a new folder.")
    with holding(folder) as path:
        ours = names_in(manifest_of(path))
        if CONFIG in ours and (path / CONFIG).exists():
            if not overwrite:
                raise CheckpointError(f"{folder} already holds a checkpoint. Name another folder, or pass --overwrite.")
        elif path.is_dir() and {entry.name for entry in path.iterdir()} - {MANIFEST, *ours}:
            raise CheckpointError(
                f"{folder} already holds files that are not a crskit checkpoint. Name another folder."
            )


@contextmanager
def saving(folder: PathLike, part: str | None = None) -> Iterator[Path]:
    """An empty folder to write to, whose files replace those of the last save if nothing fails.

    With a `part`, the files are that part's, and each is replaced atomically. Without, the block saves whole parts,
    and the folders change places, so that all change at once.
    """
    if Path(folder).is_file():
        raise CheckpointError(f"{folder} is a file. Name a folder to save to.")
    try:
        with holding(folder) as target:
            is_swapped = part is None and _can_be_swapped(target)
            staging = Path(f"{target}{_STAGING}") if is_swapped else target / _STAGING
            staging.mkdir(parents=True)
            try:
                yield staging
                new = {part: _digests(staging)} if part else manifest_of(staging)
                if any(new.values()):
                    (_swap if is_swapped else _move_in)(staging, target, *_plan(staging, target, new))
            finally:
                shutil.rmtree(staging, ignore_errors=True)
    except SaveError:
        raise
    except (OSError, SafetensorError) as error:
        raise SaveError(f"Could not save {final_name(folder)} ({error}). What was there is unchanged.") from error


def _digests(staging: Path) -> dict[str, list[str]]:
    return {file.name: [digest(file)] for file in staging.iterdir()}


def _can_be_swapped(target: Path) -> bool:
    """Not a mount point or the working folder, and not a folder that has no checkpoint to protect."""
    if not target.exists():
        return True
    is_fixed = os.path.ismount(target) or Path.cwd().is_relative_to(target) or not os.access(target.parent, os.W_OK)
    return not is_fixed and (target / CONFIG).exists()


def _plan(staging: Path, target: Path, new: Manifest) -> tuple[Manifest, Manifest]:
    """The old files that may be replaced or deleted, and the new files that may take their places."""
    old = manifest_of(target)
    for files in old.values():
        for name in NOTES:
            if name in files and (target / name).is_file() and not is_as_written(target / name, files[name]):
                del files[name]
    ours = names_in(old)
    for files in new.values():
        for name in [name for name in files if name not in ours and os.path.lexists(target / name)]:
            if name not in NOTES:
                raise CheckpointError(f"{target / name} is not a file that crskit wrote. Save to another folder.")
            logger.warning("%s is yours, or has been edited, so it stays as it is.", target / name)
            del files[name]
            (staging / name).unlink()
    return old, new


def _finish(staging: Path, manifest: Manifest) -> None:
    """Write the manifest, and give every file its mode, which follows the umask. safetensors' own does not."""
    (staging / MANIFEST).write_text(manifest_text(manifest), encoding="utf-8")
    for file in staging.iterdir():
        shutil.copymode(staging / MANIFEST, file)
        flush(file)


def _move_in(staging: Path, target: Path, old: Manifest, new: Manifest) -> None:
    """File by file, while the manifest accepts both versions of each. The config, which marks a model, is last."""
    both = copy.deepcopy(old)
    for part, files in new.items():
        accepted = both.setdefault(part, {})
        for name, digests in files.items():
            # A file of format 1 has no digest, and so passes in either version.
            if accepted.get(name) != []:
                accepted[name] = accepted.get(name, []) + digests
    _finish(staging, both)
    for name in (MANIFEST, *sorted(names_in(new), key=lambda name: (name == CONFIG, name.endswith(".json")))):
        (staging / name).replace(target / name)
    for name in names_in(old, new).keys() - names_in(new).keys():
        (target / name).unlink(missing_ok=True)
    _finish(staging, old | new)
    (staging / MANIFEST).replace(target / MANIFEST)
    flush(target)


def _swap(staging: Path, target: Path, old: Manifest, new: Manifest) -> None:
    _finish(staging, old | new)
    if not target.exists():
        staging.rename(target)
        return flush(target.parent)
    replaced = {MANIFEST, *names_in(old, new)}
    shutil.copytree(
        target,
        staging,
        symlinks=True,
        ignore=lambda folder, _: replaced if Path(folder) == target else (),
        copy_function=_link,
        dirs_exist_ok=True,
    )
    flush(staging)
    previous = staging.rename(f"{target}{_PREVIOUS}")
    if not exchange(previous, target):
        previous.rename(staging)
        target.rename(previous)
        staging.rename(target)
    else:
        with suppress(OSError):
            _bring_back(previous, target, names_in(old, new), names_in(new))
    flush(target.parent)
    return _retire(previous, target)


def _bring_back(previous: Path, target: Path, old: Collection[str], new: Collection[str]) -> None:
    """The old folder takes the new files and its place again, since a mount or a shell may be holding on to it."""
    for name in set(old) - set(new):
        (previous / name).unlink(missing_ok=True)
    for name in (*new, MANIFEST):
        (previous / name).unlink(missing_ok=True)
        _link(str(target / name), str(previous / name))
    flush(previous)
    exchange(previous, target)


def _link(source: str, destination: str) -> None:
    try:
        os.link(source, destination)
    except OSError:
        shutil.copy2(source, destination)


def _retire(previous: Path, target: Path) -> None:
    """Delete a replaced checkpoint, after moving to its successor whatever of the user's is only here."""
    ours = names_in(manifest_of(previous))
    for entry in previous.iterdir():
        is_edited = entry.name in NOTES and not is_as_written(entry, ours.get(entry.name, []))
        if entry.name not in (MANIFEST, *ours) or is_edited:
            _rescue(entry, target / entry.name)
    # Renamed first, so that a kill cannot leave it half deleted under the name of a whole one.
    shutil.rmtree(previous.rename(f"{target}{_STAGING}"), ignore_errors=True)


def _rescue(entry: Path, destination: Path) -> None:
    if not os.path.lexists(destination):
        entry.rename(destination)
    elif entry.is_symlink():
        if not destination.is_symlink() or entry.readlink() != destination.readlink():
            _rescue(entry, Path(f"{destination}.previous"))
    elif entry.is_dir() and destination.is_dir():
        for child in entry.iterdir():
            _rescue(child, destination / child.name)
    elif not (destination.exists() and (entry.samefile(destination) or filecmp.cmp(entry, destination, shallow=False))):
        _rescue(entry, Path(f"{destination}.previous"))
