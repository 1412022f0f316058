"""How soon simulated users are shown the item that they have in mind."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

from ..bulk import progress
from ..catalog.catalog import Catalog
from ..datasets.case_files import as_prediction
from ..dialogue.messages import ASSISTANT, USER, Message
from ..errors import InputError
from ..index.roles import settle_roles
from ..simulation.seeker import Seeker
from .reading import share

MAX_TURNS, SHOWN = 5, 5


def simulate_users(
    system: Callable[..., Any], catalog: Catalog, targets: Sequence[str], seed: int = 0
) -> dict[str, Any]:
    """Play a user for each of the `targets`, who opens vaguely and answers from that item's facts in `catalog`.

    Each turn they look at the first five items that they have not yet passed over, and succeed on seeing theirs within
    five turns. A failure counts as six turns.

    Args:
        system: Given the messages, it returns ids; or a dict with `items`, `response` and optionally `asked`; or a
            pipeline's result. If it takes the keyword `exclude`, that has the ids passed over.
        catalog: Holds the facts that the users answer from.
        targets: The id of each user's item.
        seed: Decides the users' wordings.
    """
    if unknown := [target for target in targets if target not in catalog.index] or not len(targets):
        raise InputError(f"targets must be some ids of the catalogue, such as {catalog.ids[0]!r}, not {unknown!r:.40}.")
    settle_roles(catalog)
    parameters = inspect.signature(system).parameters.values()
    excludes = any(parameter.name == "exclude" or parameter.kind == parameter.VAR_KEYWORD for parameter in parameters)
    turns = [
        _turns_taken(system, excludes, Seeker(catalog, catalog.index[targets[number]], seed * len(targets) + number))
        for number in progress(range(len(targets)), "Simulating")
    ]
    success = share([float(count <= MAX_TURNS) for count in turns])["share"]
    return {"users": len(turns), "success": success, "turns": share(turns)["share"]}


def _turns_taken(system: Callable[..., Any], excludes: bool, seeker: Seeker) -> int:
    messages: list[Message] = [{"role": USER, "content": seeker.opening()}]
    passed_over: list[str] = []
    for turn in range(1, MAX_TURNS + 1):
        output = system(messages, **{"exclude": passed_over} if excludes else {})
        said = as_prediction(output)
        shown = [item for item in said["items"] if item not in passed_over][:SHOWN]
        if seeker.catalog.ids[seeker.target] in shown:
            return turn
        text = said.get("response") or " ".join(f"@{item}" for item in shown) or "…"
        reply: Message = (isinstance(output, dict) and output.get("message")) or {"role": ASSISTANT, "content": text}
        answer = seeker.reply(said.get("asked") or seeker.question_in(text))
        messages = [*messages, reply, {"role": USER, "content": answer}]
        passed_over = [*passed_over, *shown]
    return MAX_TURNS + 1
