"""What is said is what the model meant. The lines are model-written and model-labelled; the speaker is Tom Reed."""

import random

import pytest

from tests.support.cuts import pieces
from tests.support.typed import Talk
from voice_npc.language.speakable import SpeechFilter
from voice_npc.personas.persona import Persona

# Only their stars and underscores are not said.
KEPT = """
I would *never in my life* cheat you.
That is *the finest rope on the whole river*, friend.
*Never* say that here.
*Nobody in this whole town* sells it cheaper.
*That*, my friend, is a pike.
You want it for *free*?
I never *laugh* at a customer.
Don't *wave* that thing at me.
She *smiles* at everyone.
The *waves* are high today.
My brother *owns the mill* now.
I sell *ropes and nets* here.
We sail on *The Grey Gull* at dawn.
Five silver. *Each.*
*Never!* Get out.
*I would never cheat you.*
It is _not at all what you think_ it is.
Ropes, *nets and hooks*, and bait.
I said *no refunds*
It was *Maren* I saw.
Well... *maybe* I could.
I would * never * do that.
*Three silver pieces.* That is my price.
*No refunds.* Understand?
*Get out of my shop!*
Listen. *Stay away from the mill.*
*Yes.* Of course.
*Wolves.* Dozens of them.
*ropes* are two coppers.
*He killed my brother.*
Two coppers. (no refunds)
Two coppers. (Three on feast days)
(Yes, really) I did.
All I ask is payment (a smile).
Take the north road (the one past the mill) and keep left.
It costs two coppers (three on feast days).
Bring a weapon (a bow, if you have one).
The room (sleeps two) is upstairs.
They are honest (mostly).
Two coppers. (Don't tell my wife.)
Ask the miller. (He owes me a favour.)
The ferry leaves at six. (That is the last one.)
Two coppers. (or three, if you want it dry)
(a) rope, (b) nets.
(1) Pay. (2) Board.
Mind the tide (waves can reach the wall).
The ferry (takes an hour) is cheaper.
They call me "the Fox" around here.
The captain said, "Cast off," and we did.
I asked the smith. "Two coppers," he says. Robbery!
He said, "Run!" and I ran.
She lives by the mill. "Rose Cottage" is on the gate.
Tom Reed never cheats a customer.
Tom Reed, at your service.
Tom keeps his word.
Tom likes shiny things! Tom wants more!
Tom is my name. "Reed" to my friends.
Tom Baker told me, "Never lend a boat."
Tom says "no credit" and means it.
Tom always says, "Measure twice."
Tom the younger wipes the tables. He is my son.
Tom's prices are the best in town.
Tomorrow: rain.
Reeds grow by the bank. "Rushes," some say.
Ask for Tom: everyone knows me.
Three things: rope, tar and patience.
He keeps his boat at the pier. Ask there.
The plank is 6" wide and 2" thick.
""".strip().splitlines()

CUT = [
    ("(a long, weary sigh) Two coppers.", "Two coppers."),
    ("Two coppers. (a long, weary sigh) Take it.", "Two coppers. Take it."),
    ("Two coppers (a long, weary sigh) and no less.", "Two coppers and no less."),
    ("Two coppers. (A long, weary sigh.)", "Two coppers."),
    ("(in a low voice) Not here.", "Not here."),
    ("(softly) Come in.", "Come in."),
    ("(Leaning on the rail) Fine day.", "Fine day."),
    ("Fine day. (spits over the side)", "Fine day."),
    ("(He wipes his hands.) Yes?", "Yes?"),
    ("(Tom coils the rope.) Yes?", "Yes?"),
    ("(looks you up and down) No.", "No."),
    ("Well (scratches his head) maybe.", "Well maybe."),
    ("* ties off the rope * Two coppers.", "Two coppers."),
    ("Two coppers. * ties off the rope *", "Two coppers."),
    ("* Ties off the rope *\nTwo coppers.", "Two coppers."),
    ("_ ties off the rope _ Two coppers.", "Two coppers."),
    ("*ties off the rope* two coppers.", "two coppers."),
    ("Here you go *hands over the rope* Anything else?", "Here you go Anything else?"),
    ("Well, *squints at the sky* maybe.", "Well, maybe."),
    ("Hello *bows* there.", "Hello there."),
    ("I sell *bows* here.", "I sell bows here."),
    ("I *sighs* suppose so.", "I suppose so."),
    ("It was *cough* borrowed.", "It was borrowed."),
    ("*The door creaks open* Welcome.", "Welcome."),
    ("*I wipe my hands* Yes?", "Yes?"),
    ("*Tom looked at the sky.* Rain.", "Rain."),
    ("*Spits* No.", "No."),
    ("*\x1c* No.", "No."),
    ("Hello. *Smiling warmly* Come in.", "Hello. Come in."),
    ("Hush. (in a low voice) Not here.", "Hush. Not here."),
    ('"Maren?" She lives by the mill.', "Maren? She lives by the mill."),
    ('"Hello," Tom says. The ferry leaves at six.', "Hello. The ferry leaves at six."),
    ("*Sigh* Fine.", "Fine."),
    ("*nods* *spits* Aye.", "Aye."),
    ("Tom: Two coppers.", "Two coppers."),
    ("**Reed:** Two coppers.", "Two coppers."),
    ("TOM REED: Two coppers.", "Two coppers."),
    ("Tom (smiling): Two coppers.", "Two coppers."),
    ('Tom: "Two coppers."', "Two coppers."),
    ('Tom wipes his hands. "Two coppers," he says.', "Two coppers."),
    ('"Two coppers," he says.', "Two coppers."),
    ("“Two coppers,” says Tom, “and no less.”", "Two coppers, and no less."),
    ('"Two coppers," Tom said, handing you the rope. "Mind it."', "Two coppers. Mind it."),
    ('"Who goes there?" he asks.', "Who goes there?"),
    ('"Two coppers." Tom turns back to his nets.', "Two coppers."),
    ('Tom Reed looks at you. He shook his head.\n\n"No."\n\nHis eyes narrow.', "No."),
    ('Tom\'s eyes narrow. "Who is asking?"', "Who is asking?"),
    ('Tom says, "Two coppers."', "Two coppers."),
    ('She smiles. "Come in, dear."', "Come in, dear."),
    ('*wipes his hands* "Two coppers," he says.', "Two coppers."),
    ('"Two coppers," I say, wiping my hands.', "Two coppers."),
    ('"The Fox" is what they call me.', "The Fox is what they call me."),
    ('"Free?" You must be joking.', "Free? You must be joking."),
    ('"Measure twice," my father says.', "Measure twice, my father says."),
    (
        '"Never again," he said. That was the last I saw of him.',
        "Never again, he said. That was the last I saw of him.",
    ),
    ('"Keep out," the sign says.', "Keep out, the sign says."),
    ('"They call me "the Fox" here."', "They call me the Fox here."),
    ("* Rope\n* Nets, *very* cheap\n* Hooks", "Rope Nets, very cheap Hooks"),
    ("2 * 3 * 4 is 24, and 5*5 is 25.", "2 times 3 times 4 is 24, and 5 times 5 is 25."),
    ("Take width * height * depth.", "Take width height depth."),
]


def said(text, sizes):
    speech_filter = SpeechFilter("Tom Reed")
    return "".join(map(speech_filter.push, pieces(text, sizes))) + speech_filter.flush()


@pytest.mark.parametrize("text", KEPT)
def test_speech_keeps_its_words(text):
    assert said(text, [1]).split() == text.replace("*", "").replace("_", "").split()


@pytest.mark.parametrize(("text", "expected"), CUT)
def test_directions_labels_and_narration_are_not_said(text, expected):
    assert said(text, [1]).split() == expected.split()


def test_the_result_does_not_depend_on_cuts():
    chance, lines = random.Random(0), [*KEPT, *(text for text, _ in CUT), "x" * 290, " " * 30, "Tom nods. " * 30]
    for _ in range(600):
        scraps = (
            line[chance.choice((0, 0, 3, 9)) :][: chance.choice((4, 12, 300))] for line in chance.sample(lines, 4)
        )
        text = chance.choice(("", " ", "\n")).join(scraps)
        assert said(text, [chance.randint(1, 5)]) == said(text, [10_000]), text


@pytest.mark.parametrize(
    "text",
    ["Two coppers,", "Tomorrow,", "Tom Reed,", "Tom is here,", "He lives nearby,", "She left.", "Yes.", 'Say "aye",'],
)
def test_an_ordinary_clause_is_not_held_back(text):
    assert "".join(map(SpeechFilter("Tom Reed").push, text)) == text


def test_speech_in_quotation_marks_is_passed_on_before_they_close():
    assert SpeechFilter("Tom Reed").push('Tom wipes his hands. "Two coppers. Take').strip() == "Two coppers. Take"


@pytest.mark.parametrize("opening", ["*", "* ", "(", "[", "Tom wipes ", '"Aye," he says '])
def test_what_is_never_closed_holds_back_only_so_much(opening):
    assert SpeechFilter("Tom Reed").push(opening + "and so on " * 100).count("so on") >= 99


@pytest.mark.parametrize(
    "written", ['"Two coppers," he says.', 'Tom wipes his hands. "Two coppers," he says.', "Tom: Two coppers."]
)
async def test_a_reply_is_only_the_speech(written):
    talk = await Talk.of(Persona(name="Tom Reed", description="You charge two coppers."), "How much?", model=written)
    assert talk.said == ["Two coppers."]
