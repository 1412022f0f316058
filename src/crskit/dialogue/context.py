"""What a message comes to, once the state says which items it is about."""

from dataclasses import replace

import numpy as np

from ..catalog.catalog import Catalog, Fact
from ..catalog.constraints import Constraint
from ..catalog.meanings import DIRECTOR
from ..catalog.schema import TEXT_COLUMN
from ..catalog.text import plural, split_words
from ..index.answering import ANSWERING
from ..index.matching import Matcher
from ..index.names import NameIndex
from .corrections import with_numbers_corrected
from .labels import QUESTIONS, Intent, Kind, Stance
from .state import Screen, State
from .update import Degree, Inquiry, Mention, Reference, Update, Wish

_NO_WISHES = (Intent.OFF_TOPIC, Intent.ASK_SHOP)
_FAINT_CHANCE, _FAIR_CHANCE, _GOOD_CHANCE, _OF_THE_CHANCE = 0.003, 0.05, 0.3, 0.035


def in_context(update: Update, state: State, matcher: Matcher) -> tuple[Update, State]:
    """The state's focus may narrow, to the item that the message picks."""
    names, catalog, screen, update = matcher.names, matcher.catalog, state.screen, with_numbers_corrected(update, state)
    if _asks_after_all(update, screen, matcher):
        asked = Inquiry(update.text.lower(), matcher.answerer.columns_for(update.text.lower()))
        return Update(update.text, intent=Intent.ASK_FACT, inquiries=(asked,), sought=update.sought), state
    update = _with_likings_settled(update, state, catalog) if catalog.is_of_works else update
    only_points = update.intent in (Intent.ACCEPT, Intent.REQUEST) and not (update.stated or update.comparisons)
    if only_points and not catalog.is_of_works and (words := _not_on_offer(update, screen, names)):
        return replace(update, wishes=(Wish(Stance.WANTED, words),)).as_request(), state
    several = screen.focus if len(screen.focus) > 1 else screen.offer
    is_only_a_comparison = update.comparisons and not (update.stated or update.items or update.references)
    if update.may_compare and is_only_a_comparison and len(several) > 1:
        those, asked = Reference(0, 0, Stance.NEUTRAL, is_plural=True), Inquiry("", (update.comparisons[0].column,))
        update = replace(update, intent=Intent.COMPARE, references=(those,), inquiries=(asked,))
    pick = next((comparison for comparison in update.comparisons if comparison.picks), None)
    if pick and len(several) > 1 and not update.stated and not update.items and update.intent != Intent.COMPARE:
        values = np.nan_to_num(pick.sign * catalog.number_columns[pick.column][list(several)], nan=-np.inf)
        is_question = update.intent in QUESTIONS
        reference = Reference(0, len(update.text), Stance.NEUTRAL if is_question else Stance.WANTED)
        update = replace(
            update, comparisons=(), references=(reference,), intent=update.intent if is_question else Intent.ACCEPT
        )
        return update, replace(state, screen=replace(screen, focus=(several[values.argmax()],)))
    if update.intent == Intent.NO_PREFERENCE and screen.offer and not screen.questions_running:
        update = replace(update, intent=Intent.REMARK)
    if _asks_for_an_item(update, screen):
        return update.as_request(), state
    wishes = [
        wish
        for column, stance in update.relatives
        for item in (*update.items, *screen.focus)[:1]
        if (wish := _like_its(column, item, stance, matcher))
    ]
    return (replace(update, wishes=(*update.wishes, *wishes)) if wishes else update), state


def _with_likings_settled(update: Update, state: State, catalog: Catalog) -> Update:
    """To take a work is to like it. And "other than the Rocky films" does not take back a liking for Rocky."""
    if update.intent == Intent.ACCEPT and len(state.screen.offer) == 1 and not (update.references or update.items):
        return replace(update, references=(Reference(0, 0, Stance.WANTED),))
    series = {wish.start for wish in update.wishes if (wish.kind, wish.stance) == (Kind.ITEM, Stance.REFUSED)}
    spared = [m for m in update.mentions if m.link.start in series and m.link.item in state.liked]
    if not spared or {*map(plural, (catalog.noun, *catalog.terms))}.isdisjoint(split_words(update.text)):
        return update
    return replace(update, mentions=tuple(Mention(m.link, Stance.SEEN) if m in spared else m for m in update.mentions))


def _like_its(column: str, item: int, stance: Stance, matcher: Matcher) -> Wish | None:
    if column not in matcher.catalog.facts:
        hint = matcher.hints.of(item)
        return Wish(stance, hint["people"][0], Kind.NAME) if hint and hint["people"] and DIRECTOR.fits(column) else None
    facts = tuple(Fact(column, value) for value in matcher.catalog.facts[column][item])
    return Wish(stance, constraint=Constraint(column, facts, is_strict=True)) if facts else None


def _asks_after_all(update: Update, screen: Screen, matcher: Matcher) -> bool:
    """The reader does not see the listing. The better that answers a message, the likelier it was a question."""
    if update.intent in (*QUESTIONS, Intent.ACCEPT) or len(screen.focus) != 1 or update.items:
        return False
    of_a_wish = _FAIR_CHANCE if "?" in update.text else _GOOD_CHANCE
    if update.may_ask < (_FAINT_CHANCE if update.intent in _NO_WISHES else of_a_wish):
        return False
    if update.intent == Intent.OFF_TOPIC and update.may_ask > _FAIR_CHANCE:
        return True
    found = matcher.answerer.find(update.text.lower(), screen.focus[0], matcher.catalog.fields(screen.focus[0]))
    if update.intent == Intent.ASK_SHOP and {matcher.catalog.price_column, TEXT_COLUMN}.intersection(found.columns):
        return False
    return bool(found.nearness > ANSWERING - _OF_THE_CHANCE * np.log(update.may_ask / _GOOD_CHANCE))


def _not_on_offer(update: Update, screen: Screen, names: NameIndex) -> str:
    """ "The Sport one will do" takes nothing while another model is on offer. It asks for the Sport."""
    wanted = (r.words for r in update.references if r.words and r.stance == Stance.WANTED)
    described = ((words, names.lexicon.having(words, in_names=True)) for words in wanted)
    on_offer = [*screen.offer, *screen.focus]
    return next((words for words, have in described if have.any() and not have[on_offer].any()), "")


def _asks_for_an_item(update: Update, screen: Screen) -> bool:
    """With no item to be about, "is there one with Sandra Bullock in it?" and "which should I get?" ask for one."""
    if update.intent not in QUESTIONS or update.items or any(wish.kind == Kind.ITEM for wish in update.wishes):
        return False
    if not screen.focus:
        return not update.references or update.intent == Intent.COMPARE or any(wish.kind for wish in update.wishes)
    is_superlative = any(comparison.degree == Degree.SUPERLATIVE for comparison in update.comparisons)
    has_several = len(screen.offer) > 1 or len(screen.focus) > 1 or any(r.is_plural for r in update.references)
    return is_superlative and not has_several and all(reference.place is None for reference in update.references)
