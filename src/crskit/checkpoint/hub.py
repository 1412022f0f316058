"""Pushing a checkpoint to the Hub, in one commit and to no wider an audience than was asked for."""

import hashlib
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, ModelCard
from huggingface_hub.errors import HfHubHTTPError, HFValidationError

from ..errors import CheckpointError
from .cards import with_usage
from .manifest import CARD, MANIFEST, Locate, is_as_written, manifest_of, manifest_text, names_in, read_manifest

Token = str | bool | None


@contextmanager
def _explaining(repo_id: str) -> Iterator[None]:
    try:
        yield
    except (HfHubHTTPError, HFValidationError) as error:
        is_denied = isinstance(error, HfHubHTTPError) and error.response.status_code in (401, 403)
        fix = " Log in with `hf auth login`, with a token that may write there." if is_denied else ""
        raise CheckpointError(f"Cannot push to {repo_id}.{fix} ({' '.join(str(error).split())})") from error


def open_repository(repo_id: str, private: bool | None, token: Token = None) -> str:
    """Make the repository if need be, private unless `private` is False, and return its id with its owner.

    The Hub applies `private` only to a new repository, so one that exists is checked.
    """
    api = HfApi(token=token)
    with _explaining(repo_id):
        repo_id = api.create_repo(repo_id, private=private is not False, exist_ok=True).repo_id
        if private is not False and api.repo_info(repo_id).private is False:
            raise CheckpointError(
                f"{repo_id} already exists and is public, and a checkpoint holds its whole catalogue. Name another "
                f"repository, or ask for a public one with --no_hub_private or private=False."
            )
    return repo_id


def check_write_access(repo_id: str) -> None:
    """`create_repo` lets a read-only token pass if the repository exists. Neither request here changes anything."""
    api = HfApi()
    with _explaining(repo_id):
        api.preupload_lfs_files(repo_id, [CommitOperationAdd(MANIFEST, b"{}")])
        try:
            api.auth_check(repo_id, write=True)
        except HfHubHTTPError as error:
            if error.response.status_code != 404:
                raise


def push(
    folder: str | os.PathLike[str],
    repo_id: str,
    *,
    parts: Sequence[str] | None = None,
    private: bool | None = None,
    token: Token = None,
    revision: str | None = None,
    create_pr: bool = False,
    commit_message: str | None = None,
    commit_description: str | None = None,
    tags: Sequence[str] | None = None,
) -> Any:
    """Upload crskit's files of a saved folder, and delete those that an earlier push left of the same parts."""
    repo_id, api, local = open_repository(repo_id, private, token), HfApi(token=token), Path(folder)
    new = {part: files for part, files in manifest_of(local).items() if not parts or part in parts}
    with _explaining(repo_id):
        if revision and not revision.startswith("refs/pr") and not create_pr:
            api.create_branch(repo_id, branch=revision, exist_ok=True)
        present = set(api.list_repo_files(repo_id, revision=revision))

        def remote(name: str) -> Path | None:
            return Path(api.hf_hub_download(repo_id, name, revision=revision)) if name in present else None

        old = read_manifest(remote, present.__contains__)
        contents: dict[str, Path | bytes] = {name: local / name for name in names_in(new)}
        stale = (names_in(old, new).keys() & present) - contents.keys()
        if contents.pop(CARD, None):
            files = next(files for files in new.values() if CARD in files)
            if _is_users_card(remote, names_in(old)):
                del files[CARD]
            else:
                contents[CARD] = card = _card_for(local / CARD, repo_id, tags or ())
                files[CARD] = [hashlib.sha256(card).hexdigest()]
        contents[MANIFEST] = manifest_text(old | new).encode()
        operations: list[CommitOperationAdd | CommitOperationDelete] = [
            *(CommitOperationAdd(name, content) for name, content in contents.items()),
            *(CommitOperationDelete(name) for name in sorted(stale - {CARD})),
        ]
        return api.create_commit(
            repo_id,
            operations,
            commit_message=commit_message or f"Upload {' and '.join(new)}",
            commit_description=commit_description,
            revision=revision,
            create_pr=create_pr,
        )


def _is_users_card(remote: Locate, ours: dict[str, list[str]]) -> bool:
    """One that someone wrote or edited, as opposed to ours or the empty one of the Hub or of transformers."""
    if (file := remote(CARD)) is None:
        return False
    if CARD in ours:
        return not is_as_written(file, ours[CARD])
    text = ModelCard.load(file, ignore_metadata_errors=True).text
    return bool(text.strip()) and "automatically generated" not in text


def _card_for(file: Path, repo_id: str, tags: Sequence[str]) -> bytes:
    card = ModelCard(with_usage(file.read_text(encoding="utf-8"), repo_id, is_local=False))
    card.data["tags"] = list(dict.fromkeys([*(card.data.get("tags") or ()), *tags]))
    return str(card).encode()


class Pushable:
    """`push_to_hub` as in transformers, for anything whose `save_pretrained` goes through `checkpoint.saving`."""

    def push_to_hub(self: Any, repo_id: str, *, max_shard_size: int | str | None = None, **options: Any) -> Any:
        """Unless `private=False`, a new repository is private, and a public one is refused."""
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch, repo_id.rpartition("/")[2] or "model")
            self.save_pretrained(folder, **{"max_shard_size": max_shard_size} if max_shard_size else {})
            return push(folder, repo_id, **options)


@contextmanager
def pushing_if_asked(folder: str | os.PathLike[str], options: dict[str, Any], *parts: str) -> Iterator[None]:
    """Take the Hub's keywords out of those of `save_pretrained`, and push after the block if they ask for it."""
    names = ("repo_id", "private", "token", "revision", "create_pr", "commit_message", "commit_description")
    given = {name: options.pop(name) for name in names if name in options}
    is_asked = options.pop("push_to_hub", False) and options.get("is_main_process", True)
    yield
    if is_asked:
        push(folder, given.pop("repo_id", None) or Path(folder).resolve().name, parts=parts, **given)
