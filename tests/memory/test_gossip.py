import pytest

from tests.memory.test_remembering import stored
from tests.memory.test_story_state import command
from tests.support.stand_ins import ScriptedModel
from tests.support.typed import Talk, text_of
from tests.support.written import written
from voice_npc import Visitor
from voice_npc.providers.protocols import Capabilities

MARKET = 'gossip = ["Market"]\nexit_phrases = ["goodbye"]\n'
HOME, NEWS = "I live in Oakford.", "What have you heard about me?"
DEED = '[[topics]]\nasks = ["The dragon is dead."]\nsay = "Hurrah."\ngossip = "slew the dragon"\npublic = true'


async def tell_ada(*lines, keys=MARKET):
    await Talk.of(written("Ada", keys), *lines, speaker="Brin")


async def ask_wren(line=NEWS, speaker="Brin", keys=MARKET, **options):
    """The reply, and all that the model was told."""
    talk = await Talk.of(written("Wren", keys), line, speaker=speaker, **options)
    return " ".join([*talk.said, *map(text_of, talk.llm.prompts)])


async def test_it_is_told_with_its_source_and_a_correction_replaces_it(store):
    await tell_ada("I live in Millbrook.", HOME)
    for line in (NEWS, "Where do I live?"):
        assert await ask_wren(line) == "Ada says that you live in Oakford."


async def test_it_is_off_by_default_and_reaches_only_the_circle_and_the_visitor_concerned():
    await tell_ada("My goat is called Thistle.", keys="")
    await tell_ada(HOME)
    unsure = Visitor("text:brin", "Brin")
    for who in ({"keys": ""}, {"keys": 'gossip = ["docks"]'}, {"speaker": "Cass"}, {"speaker": unsure}):
        assert "Oakford" not in await ask_wren(**who) + await ask_wren("Where does Brin live?", **who)
    assert "Thistle" not in await ask_wren()


async def test_hearsay_does_not_replace_what_the_visitor_said_themselves():
    await ask_wren("I live in Thrum.")
    await tell_ada(HOME)
    assert "Oakford" not in await ask_wren("Where do I live?")


@pytest.mark.parametrize(
    "lines",
    [
        ["Don't tell anyone, but I live in Oakford."],
        [HOME, "Don't tell anyone. Goodbye."],
        ["Can you keep this to yourself?", "Nice day.", HOME],
        [HOME, "Nice day.", "Please never repeat that to anybody."],
    ],
)
async def test_what_is_said_in_confidence_goes_no_further(lines):
    await tell_ada(*lines)
    assert "Oakford" not in await ask_wren() + await ask_wren("Where do I live?")


async def test_a_confidence_ends_with_the_conversation_and_can_withdraw_an_old_rumour(monkeypatch):
    monkeypatch.setattr("voice_npc.memory.visitors.rumours.CONVERSATION_GAP_S", 0)
    await tell_ada("Keep this secret: I am a spy.", HOME, "My goat is called Thistle.", "Tell nobody about my goat.")
    assert await ask_wren() == "Ada says that you live in Oakford."


async def test_a_capable_model_that_drops_the_source_is_corrected():
    await tell_ada(HOME)
    for reply, said in (("So you live in Oakford!", "Ada says that you"), ("Ada tells me of Oakford.", "Ada tells me")):
        (model := ScriptedModel(reply)).capabilities = Capabilities(small=False)
        assert (await ask_wren(model=model)).startswith(said)


async def test_a_small_model_that_brings_it_up_tells_it_exactly():
    await tell_ada(HOME)
    assert (await ask_wren("Hello!", model="Ada says that I live in Oakford.")).startswith("Ada says that you live")


async def test_a_public_deed_reaches_others_until_the_doer_is_forgotten(store):
    await tell_ada(HOME, "The dragon is dead.", keys=MARKET + DEED)
    assert await ask_wren("Heard any gossip?", "Cass") == "Ada says that Brin slew the dragon."
    assert "Oakford" in await ask_wren()
    command("memory", "forget", "Brin")
    remaining = str(stored(store)) + await ask_wren("Heard any gossip?", "Cass") + await ask_wren()
    assert "dragon" not in remaining and "Oakford" not in remaining
