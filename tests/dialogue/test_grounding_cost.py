"""Work that a listener would wait for, and that could not change the reply, is left undone."""

import pytest

from tests.dialogue.test_acts import LISTS, talk
from tests.dialogue.test_grounding_adapted import adapted
from tests.dialogue.test_probes import FERRY, ODA
from tests.support.typed import Talk
from voice_npc.dialogue import probes
from voice_npc.dialogue.grounding import Grounder


@pytest.fixture
def maybe_a_question(scored, monkeypatch):
    async def kind(*_, **__):
        return "question", 0.6

    scored(lambda *_: None)
    monkeypatch.setattr(Grounder, "_kind", kind)


@pytest.mark.parametrize(
    ("reply", "last"), [("I don't know who made your hat.", " know"), ("It suits me, but I don't know why.", ".")]
)
async def test_a_reply_is_stopped_where_it_is_sure_to_be_refused(maybe_a_question, reply, last):
    model, written = adapted(reply), []
    stream = model.stream

    async def watched(prompt):
        async for token in stream(prompt):
            written.append(token)
            yield token

    model.stream, model.reasoning_gap_s = watched, 0  # as for the embedded models, whose words are never gathered
    (said,) = (await Talk.of(ODA, "do you like your hat", model=model, memory=False)).said
    assert written[-1] == last and (said == reply or said in LISTS["unknown"])


@pytest.mark.parametrize(("line", "is_asked"), [("who broke the kettle", False), ("who rattled your cage", True)])
async def test_an_open_question_about_neither_speaker_is_not_left_to_the_model(maybe_a_question, line, is_asked):
    assert bool((await talk(line, "Nobody did.")).llm.prompts) == is_asked


async def test_neither_unrelated_lore_nor_its_own_pleasantries_are_read(scored):
    read = []
    scored(lambda probe, text, *_: read.append(text) if probe is probes.ANSWERS else None)
    persona = ODA.model_copy(update={"greeting": "Good day, traveller."})
    await talk("when does the next voyage begin", "Hm.", persona)
    assert FERRY in read and persona.greeting not in read
    read.clear()
    await talk("who invented algebra", "Hm.", persona)
    assert FERRY not in read
