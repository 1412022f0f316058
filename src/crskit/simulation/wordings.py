"""The sentences of generated dialogues, from a JSON file that users can replace."""

import json
import random
from collections.abc import Iterable
from dataclasses import dataclass, replace
from importlib import resources
from pathlib import Path
from string import Formatter
from typing import Any, Literal, Self

from ..catalog.catalog import Catalog
from ..catalog.text import join_names, plural, spoken_relation
from ..checkpoint.saving import PathLike
from ..dialogue.messages import ASSISTANT, USER
from ..errors import DataError

_HELD_OUT_EVERY = 5


@dataclass(frozen=True)
class Wordings:
    """For each speaker and kind of message, its templates. Every fifth user template is kept out of training."""

    templates: dict[str, dict[str, list[str]]]
    names: list[str]
    noun: str = "item"

    @classmethod
    def load(cls, catalog: Catalog, path: PathLike | None = None) -> Self:
        """The built-in, model-written wordings, with the entries of the file at `path` in place of their namesakes."""
        data = json.loads(resources.files(__package__).joinpath("wordings.json").read_bytes())
        if path is not None:
            _override(data, Path(path))
        return cls({role: data[role] for role in (USER, ASSISTANT)}, data["names"], catalog.noun)

    def part(self, which: Literal["training", "held_out"]) -> Self:
        def chosen(templates: list[str]) -> list[str]:
            held_out = templates[_HELD_OUT_EVERY - 1 :: _HELD_OUT_EVERY]
            return (held_out if which == "held_out" else [t for t in templates if t not in held_out]) or templates

        user = {kind: chosen(templates) for kind, templates in self.templates[USER].items()}
        return replace(self, templates=self.templates | {USER: user})

    def fill(self, template: str, relation: str = "", **values: Any) -> str:
        name = spoken_relation(relation)
        return template.format(noun=self.noun, nouns=plural(self.noun), relation=name, relations=plural(name), **values)

    def say(self, rng: random.Random, role: str, kind: str, relation: str = "", **values: Any) -> str:
        return self.fill(rng.choice(self.templates[role][kind]), relation, **values)


def mark_items(catalog: Catalog, items: Iterable[int]) -> str:
    return join_names([f"@{catalog.ids[item]}" for item in items])


def _placeholders(templates: Iterable[str]) -> set[str]:
    return {name for template in templates for _, name, _, _ in Formatter().parse(template) if name is not None}


def _override(data: dict, path: Path) -> None:
    try:
        own = json.loads(path.read_bytes())
        entries = [("names", None, own.pop("names"))] if "names" in own else []
        entries += [(role, kind, templates) for role, kinds in own.items() for kind, templates in kinds.items()]
        for role, kind, templates in entries:
            if not isinstance(templates, list) or not templates or not all(isinstance(t, str) and t for t in templates):
                raise ValueError(f"{kind or role!r} must be a list of strings, and not empty")
            if kind is None:
                data["names"] = templates
                continue
            if kind not in data.get(role, ()):
                raise ValueError(f"there is no {role!r} entry called {kind!r}")
            if unknown := _placeholders(templates) - _placeholders(data[role][kind]) - {"noun", "nouns"}:
                raise ValueError(f"{kind!r} cannot use the placeholder {{{unknown.pop()}}}")
            data[role][kind] = templates
    except (OSError, ValueError, AttributeError, TypeError) as error:
        raise DataError(f"{path} is not a usable wordings file: {error}.") from error
