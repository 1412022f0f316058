"""The steps after reading, on updates made by hand. If these pass and a conversation fails, the reader has changed."""

import pytest

import crskit
from crskit.catalog.catalog import Fact
from crskit.catalog.constraints import Constraint, Range
from crskit.dialogue.action import ActionKind, Topic
from crskit.dialogue.labels import Intent, Kind, Stance
from crskit.dialogue.options import Options
from crskit.dialogue.update import Comparison, Degree, Inquiry, Reference, Update, Wish
from crskit.index.index import Index

ROWS = [
    ("Alder Kettle", "red", 30, "Boils quietly. The base is cordless."),
    ("Birch Kettle", "blue", 55, "A glass body."),
    ("Cedar Kettle", "red", 80, "Keeps water warm."),
    ("Damson Toaster", "blue", 25, "Two wide slots."),
]
KETTLE, TOASTER = (Wish(Stance.WANTED, name, Kind.THING) for name in ("kettle", "toaster"))
CHEAPER = Comparison("price", -1, Degree.COMPARATIVE)


def colour(value, stance=Stance.WANTED):
    return Wish(stance, value, constraint=Constraint("color", (Fact("color", value),)))


def price(**ends):
    return Wish(Stance.WANTED, kind=Kind.PRICE, constraint=Constraint("price", ranges=(Range(**ends),)))


def asking(*wishes, intent=Intent.REQUEST, **more):
    return Update("", intent=intent, wishes=wishes, **more)


def offer(*items):
    return Update("", "assistant", offered=items, is_ours=True)


@pytest.fixture(scope="module")
def step():
    rows = [dict(zip(("title", "color", "price", "description"), row, strict=True), id=row[0][0]) for row in ROWS]
    recommender = crskit.Assistant(Index.build(crskit.load_catalog(rows))).recommender

    def take(*updates):
        (turn,), _ = recommender.take_turns([updates], [None], Options())
        return turn, recommender.reply(turn)["content"]

    return take


@pytest.mark.parametrize(
    ("updates", "first"),
    [
        ([asking(KETTLE, colour("blue"))], 1),
        ([asking(KETTLE, colour("red"), price(low=50))], 2),
        ([asking(KETTLE, colour("red", Stance.REFUSED))], 1),
        ([asking(KETTLE), offer(1), asking(comparisons=(CHEAPER,))], 0),
        ([asking(KETTLE, colour("red")), offer(0), asking(TOASTER, intent=Intent.NEW_SEARCH)], 3),
    ],
)
def test_selection_keeps_to_what_is_in_force(step, updates, first):
    turn, _ = step(*updates)
    assert turn.action.offered == (first,) and not turn.ranking.set_aside


def test_the_older_condition_gives_way_and_the_reply_says_so(step):
    turn, reply = step(asking(KETTLE, colour("blue")), offer(1), asking(price(high=40)))
    assert turn.action.offered == (0,) and [one.wish.text for one in turn.ranking.set_aside] == ["blue"]
    assert "set aside blue" in reply


@pytest.mark.parametrize(("wish", "stays"), [(colour("red"), True), (TOASTER, False)])
def test_the_catalogue_settles_a_doubtful_change_of_subject(step, wish, stays):
    doubtful = asking(wish, intent=Intent.NEW_SEARCH, may_stay=True, asides=frozenset({"maybe"}))
    turn, _ = step(asking(KETTLE), offer(1), doubtful)
    assert (turn.state.thing.text == "kettle") == stays


def test_a_question_is_answered_of_the_offer_and_leaves_the_list(step):
    listed, _ = step(asking(KETTLE, price(high=40)))
    question = asking(intent=Intent.ASK_FACT, inquiries=(Inquiry("is it noisy?"),))
    turn, reply = step(asking(KETTLE, price(high=40)), offer(0), question)
    assert turn.action.kind == ActionKind.ANSWER and turn.ranking.items == listed.ranking.items
    assert "“Boils quietly”" in reply


def test_a_comparison_names_the_winner(step):
    those = Reference(0, 0, Stance.NEUTRAL, is_plural=True)
    asked = {"references": (those,), "comparisons": (CHEAPER,), "inquiries": (Inquiry("", ("price",)),)}
    _, reply = step(asking(KETTLE), offer(2, 1), asking(intent=Intent.COMPARE, **asked))
    assert reply.startswith("“Birch Kettle” has the lower price")


def test_a_question_about_the_shop_gets_no_item(step):
    turn, reply = step(asking(KETTLE), offer(0), asking(intent=Intent.ASK_SHOP))
    assert turn.action.topic == Topic.SHOP and "Kettle" not in reply
