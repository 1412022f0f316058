"""How well the reader labels messages that it never saw."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from ..datasets.corpus import LabelledText
from ..dialogue.labels import FAVOURS, MARKS, REQUESTS, Intent, Stance
from ..dialogue.messages import USER, Dialogue
from ..metrics.ranking_metrics import mean_with_margin
from ..understanding.interpreter import Interpreter
from ..understanding.reader import Reader

# Labelled messages need not tell these apart.
_SCORED_AS = {Stance.SEEN: Stance.NEUTRAL, Intent.REMARK: Intent.REQUEST, Intent.NEW_SEARCH: Intent.REQUEST}
_SCORED_AS[Intent.ASK_SHOP] = Intent.OFF_TOPIC


def share(hits: Sequence[float]) -> dict[str, Any]:
    """A row of a report: the number of cases, and their mean with its margin."""
    if not hits:
        return {"cases": 0}
    return {"cases": len(hits), "share": mean_with_margin(hits, range(len(hits)))}


def reading_scores(reader: Reader, lines: Sequence[LabelledText]) -> dict[str, dict[str, Any]]:
    """A stance is read over the labelled span. A span is found if one of the reader's overlaps it."""
    intents, found, pairs = [], [], []
    for line, tagged in zip(lines, reader.tag([line.prompt for line in lines]), strict=True):
        intents.append(_SCORED_AS.get(tagged.intent, tagged.intent) == _SCORED_AS.get(line.intents[0], line.intents[0]))
        for start, end, span in line.spans():
            pairs.append([_SCORED_AS.get(stance, stance) for stance in (span.stances[0], tagged.stance(start, end))])
            found.append(any(other.start < end and other.end > start for other in tagged.spans))
    return {
        "Intent accuracy": share(intents),
        "Spans found": share(found),
        "Stance accuracy": share([true == read for true, read in pairs]),
        "Stance accuracy, wanted and liked as one": share(
            [t == r or (t in FAVOURS and r in FAVOURS) for t, r in pairs]
        ),
        "Refusal recall": share([true == read for true, read in pairs if true == Stance.REFUSED]),
        "Refusal precision": share([true == read for true, read in pairs if read == Stance.REFUSED]),
        "Refusals read as wishes": share([read in FAVOURS for true, read in pairs if true == Stance.REFUSED]),
    }


def conversation_scores(reader: Reader, lines: Sequence[LabelledText]) -> dict[str, dict[str, Any]]:
    """With the labels that only a conversation has. Each message is read in its true context."""
    hits = defaultdict(list)
    for line, tagged in zip(lines, reader.tag([line.prompt for line in lines]), strict=True):
        hits["Intent accuracy"].append(is_right := tagged.intent == line.intents[0])
        if line.sought and line.intents[0] in REQUESTS:
            name = "New searches noticed" if line.intents[0] == Intent.NEW_SEARCH else "Refinements kept"
            hits[name].append(is_right)
        for start, end, span in line.spans():
            read = [other for other in tagged.spans if other.start < end and other.end > start]
            hits["Spans found, with their kind"].append(any(other.kind in span.kinds for other in read))
            hits["Stance accuracy"].append(tagged.stance(start, end) in span.stances)
            for mark in MARKS:
                is_read, is_true = any(mark in other.marks for other in read), mark in (span.marks or ())
                hits[f"`{mark}` recall"] += [is_read] * is_true
                hits[f"`{mark}` precision"] += [is_true] * is_read
    return {name: share(some) for name, some in sorted(hits.items())}


def dislike_scores(
    interpreter: Interpreter, dialogues: Sequence[Dialogue], opinions: Mapping[str, Mapping[str, bool]]
) -> dict[str, dict[str, Any]]:
    """Against people's own labels: a film counts as disliked if any of the user's mentions of it is refused."""
    pairs = []
    for dialogue, updates in zip(dialogues, interpreter.read([d["messages"] for d in dialogues]), strict=True):
        mentions = [mention for update in updates if update.role == USER for mention in update.mentions]
        stances = [(interpreter.catalog.ids[m.link.item], m.stance) for m in mentions if m.link.item is not None]
        labels = opinions[dialogue["id"]]
        pairs += [(not labels[i], (i, Stance.REFUSED) in stances) for i in dict(stances) if i in labels]
    return {
        "Refusal precision": share([true for true, read in pairs if read]),
        "Refusal recall": share([read for true, read in pairs if true]),
    }
