"""What a message comes to, once the state says which items it is about."""

from dataclasses import replace

import numpy as np

from ..catalog.catalog import Fact
from ..catalog.constraints import Constraint
from ..index.names import NameIndex
from .corrections import with_numbers_corrected
from .labels import QUESTIONS, Intent, Kind, Stance
from .state import Screen, State
from .update import Degree, Inquiry, Reference, Update, Wish


def in_context(update: Update, state: State, names: NameIndex) -> tuple[Update, State]:
    """The state's focus may narrow, to the item that the message picks."""
    catalog, screen, update = names.catalog, state.screen, with_numbers_corrected(update, state)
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
        Wish(stance, constraint=Constraint(column, tuple(Fact(column, value) for value in values), is_strict=True))
        for column, stance in update.relatives
        for item in (*update.items, *screen.focus)[:1]
        if (values := catalog.facts[column][item])
    ]
    return (replace(update, wishes=(*update.wishes, *wishes)) if wishes else update), state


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
