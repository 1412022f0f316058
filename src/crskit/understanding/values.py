"""The wishes that the catalogue's own values state. One is a filter only where it was plainly asked for."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..catalog.constraints import Constraint
from ..catalog.schema import Role
from ..catalog.text import content_words
from ..dialogue.labels import AUDIENCES, FAVOURS, QUESTIONS, REQUESTS, Intent, Kind, Stance
from ..dialogue.update import Force, Mention, Wish
from ..index.lexicon import SURE
from ..index.linking import Link, between
from ..index.names import NameIndex
from .bounds import is_in_excess
from .column_finder import role_before
from .tagged import TaggedText

_MAKERS = (Role.MAKER, Role.PERSON)
_MIN_SHARE_OF_A_WISH = 0.15
_MIN_SHARE_NAMED_SO = 0.2
_LOOK_AROUND = 48


def value_wishes(
    tagged: TaggedText, mentions: Sequence[Mention], names: NameIndex, fillers: frozenset[str]
) -> Iterator[Wish]:
    links = [mention.link for mention in mentions if mention.link.fact]
    for link, stance in ((mention.link, mention.stance) for mention in mentions):
        span = tagged.span_at(link.start, link.end)
        is_pointer = span and span.kind == Kind.REFERENCE and tagged.intent not in REQUESTS
        if not link.fact or is_pointer or (span and span.kind in (*AUDIENCES, Kind.PRICE) and stance in FAVOURS):
            continue
        stance = Stance.REFUSED if is_in_excess(tagged, link.start, link.end) else stance
        catalog, words = names.catalog, tagged.text[link.start : link.end]
        column = (meant := _column_meant(tagged, link, names)) or link.fact.relation
        # "Cotton" is also "Organic Cotton".
        kin = [fact for fact in names.containing(link.fact.value) if catalog.are_akin(fact.relation, column)]
        constraint = Constraint(column, tuple(dict.fromkeys([link.fact, *kin])), is_strict=bool(meant))
        if _is_named_in_text(constraint, words, names):
            constraint = replace(constraint, phrases=(words,))
        kind = Kind.NAME if catalog.role(column) in _MAKERS else span.kind if span else Kind.VALUE
        may_withdraw = tagged.may_withdraw(link.start, link.end)
        wish = Wish(stance, words, kind, constraint, link.start, link.end, span.marks if span else (), may_withdraw)
        if tagged.intent in QUESTIONS or _is_plain(tagged, link, links, column, names, fillers):
            yield replace(wish, kind=Kind.VALUE) if kind in (Kind.ITEM, Kind.DESCRIPTION, Kind.NUMBER) else wish
        elif stance in FAVOURS:
            yield replace(wish, text="", kind=Kind.VALUE, weakened=Force.HINT)


def _is_plain(
    tagged: TaggedText, link: Link, links: Sequence[Link], column: str, names: NameIndex, fillers: frozenset[str]
) -> bool:
    """Whether the value is the whole of what its span says. A "phone charger" is no phone."""
    if not (span := tagged.span_at(link.start, link.end)):
        return tagged.share(link.start, link.end, Kind.VALUE, Kind.THING, Kind.NAME) > _MIN_SHARE_OF_A_WISH
    inside = [other for other in links if span.start < other.end and other.start < span.end]
    rest = between(tagged.text[: span.end], inside)
    others = set(content_words(" ".join([rest[0][span.start :], *rest[1:]]))) - fillers
    if names.catalog.role(column) in _MAKERS and span.kind in (Kind.NAME, Kind.ITEM):
        return True
    # Whoever wants paper does not want all that is made of it.
    is_the_thing = span.kind == Kind.THING and link.end >= span.end and not names.catalog.is_of_works
    if is_the_thing and span.stance in FAVOURS and names.catalog.role(column) != Role.KIND:
        return False
    holders = [set(names.catalog.items_with(other.fact.key)) for other in inside if other.fact]
    go_together = len(inside) == 1 or not any(holders) or bool(set.intersection(*holders))
    return not others and (go_together or span.kind == Kind.NAME or "or" in " ".join(rest).split())


def _is_named_in_text(constraint: Constraint, words: str, names: NameIndex) -> bool:
    """Whether an item's own words can stand in for this column: a title says "jacket", but seldom "comedy"."""
    catalog, role = names.catalog, names.catalog.role(constraint.column)
    holders = catalog.items_with(constraint.facts[0].key)
    if not holders or constraint.column in catalog.flags or role == Role.PERSON:
        return False
    return role != Role.KIND or (names.lexicon.match(words).kind[holders] > SURE).mean() > _MIN_SHARE_NAMED_SO


def _column_meant(tagged: TaggedText, link: Link, names: NameIndex) -> str | None:
    """Where a value is in several columns: the brand Orange is not the colour, though an actor may also direct."""
    catalog = names.catalog
    if len(columns := list(catalog.holders.get(link.fact.key, ())) if link.fact else []) < 2:
        return None
    before = tagged.text[max(0, link.start - _LOOK_AROUND) : link.start].lower()
    if all(map(catalog.is_of_people, columns)):
        return role_before(before, columns)
    makers = [column for column in columns if catalog.role(column) in _MAKERS]
    others = [column for column in columns if column not in makers]
    # A style that is also a category is the same thing in both.
    is_maker = tagged.share(link.start, link.end, Kind.NAME) > 0.5 or before.split()[-1:] == ["by"]
    return (makers if is_maker else others)[0] if makers and others else None


def with_alternatives_joined(tagged: TaggedText, wishes: Sequence[Wish], names: NameIndex) -> list[Wish]:
    """Values in a list are one wish, for any of them, unless they are joined by "and" and something has both."""
    joined: list[Wish] = []
    stances = {*FAVOURS, *[Stance.NEUTRAL] * (tagged.intent == Intent.COMPARE)}
    for wish in sorted(wishes, key=lambda wish: wish.start):
        last = joined[-1] if joined else wish
        if last is wish or last.stance != wish.stance or wish.stance not in stances or last.weakened or wish.weakened:
            joined.append(wish)
            continue
        joint = tagged.text[last.end : wish.start].lower().replace("/", " or ").replace(",", " , ").split()
        if not (last.constraint and wish.constraint and _are_alternatives(last, wish, joint, names)):
            joined.append(wish)
            continue
        one, other = last.constraint, wish.constraint
        either = replace(one, facts=one.facts + other.facts, phrases=one.phrases + other.phrases)
        joined[-1] = replace(last, constraint=either, text="", end=wish.end)
    return joined


def _are_alternatives(one: Wish, other: Wish, joint: Sequence[str], names: NameIndex) -> bool:
    if not (one.facts and other.facts) or len(joint) > 4:
        return False
    if "or" in joint:
        return True
    if not names.catalog.are_akin(one.column, other.column) or not {",", "and", "&"}.intersection(joint):
        return False
    holders = [set(names.catalog.items_with(wish.facts[0].key)) for wish in (one, other)]
    return one.stance != Stance.WANTED or not (holders[0] & holders[1] or not any(holders))
