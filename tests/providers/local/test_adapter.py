"""The shipped adapter suits a model too large to test, so the smallest real model is given a random one."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.adapter import examples
from tests.providers.local.test_llama import opened, prompt
from tests.providers.local.test_onnx_chat import folder  # noqa: F401
from tests.support.stand_ins import ScriptedModel
from tests.support.typed import Talk
from voice_npc import Scene
from voice_npc.personas.engine import PersonaEngine
from voice_npc.personas.files import load_persona
from voice_npc.personas.persona import Persona
from voice_npc.providers.answers import answer_with_odds
from voice_npc.providers.local import adapter, chatml, sampling, transformer
from voice_npc.providers.local.catalog import chat_recipe

ASKED = prompt("a", "Is the sea wet?", persona="You answer yes or no. " * 4, choices=("yes", "no"), lasting=True)


def random_weights(seed, width=576):
    return np.random.default_rng(seed).normal(0, 0.01, (3, 2, 4, width)).astype(np.float16)


async def odds_of_yes(*prompts):
    async with opened("tiny") as chat:
        return [(await answer_with_odds(chat, each))[1]["yes"] for each in prompts]


@pytest.mark.usefixtures("folder")
async def test_it_changes_only_its_own_prompts_and_no_cache_mixes_them_up(monkeypatch, tmp_path):
    monkeypatch.setattr(transformer, "file_for", lambda model, skill: tmp_path / "weights.npy")
    plain, adapted = replace(ASKED, lasting=False), replace(ASKED, adapted=True)
    bare, unchanged = await odds_of_yes(plain, replace(plain, adapted=True))
    np.save(tmp_path / "weights.npy", random_weights(1))
    first, same_thread, again = await odds_of_yes(adapted, plain, replace(adapted, thread="b", lasting=False))
    np.save(tmp_path / "weights.npy", random_weights(2))
    [retrained] = await odds_of_yes(adapted)
    assert bare == unchanged == same_thread and again == pytest.approx(first, abs=1e-3)
    assert min(abs(first - bare), abs(retrained - bare), abs(retrained - first)) > 3e-3


@pytest.mark.usefixtures("folder")
async def test_training_the_adapter_for_replies_leaves_the_choices_alone(monkeypatch, tmp_path):
    monkeypatch.setattr(transformer, "file_for", lambda model, skill: tmp_path / f"{skill}.npy")
    odds, asked = [], replace(ASKED, adapted=True, lasting=False)
    for replies, choices in (1, 1), (2, 1), (2, 2):
        np.save(tmp_path / "replies.npy", random_weights(replies))
        np.save(tmp_path / "choices.npy", random_weights(choices))
        odds += await odds_of_yes(asked)
    assert odds[0] == odds[1] != pytest.approx(odds[2], abs=3e-3)


def test_it_adds_a_low_rank_product_before_the_last_layers(tmp_path):
    np.save(file := tmp_path / "weights.npy", weights := random_weights(0, width=8) * 50)
    own, hidden = adapter.Adapter(file, layers=5), np.random.default_rng(0).random((1, 2, 8), np.float32)
    down, up = weights[0].astype(np.float32)
    assert np.array_equal(own.before(1, hidden), hidden)
    assert np.allclose(own.before(2, hidden), hidden + hidden @ down.T @ up, atol=1e-5)


@pytest.mark.parametrize("model", ["medium", "large"])
@pytest.mark.parametrize("skill", adapter.SKILLS)
def test_the_two_larger_models_have_one(model, skill):
    weights = np.load(adapter.file_for(chat_recipe(model).name, skill))
    assert weights.shape[-1] == 2048 and np.isfinite(weights).all() and weights[:, 1].any()


async def test_it_is_trained_on_the_prompt_that_a_conversation_makes():
    table = {"name": "Oda", "description": "You keep a lighthouse."}
    talk = await Talk.of(Persona(**table), "hi", "good evening", model=ScriptedModel("So it is."), memory=False)
    example = examples.dialogue({**table, "turns": [["hi", "So it is."], ["good evening", "Very."]]})
    sent = talk.llm.prompts[-1]
    trained = example.opening + "".join(read + written for read, written in example.turns)
    assert sent.adapted and trained == f"{chatml.written(sent.messages, '', unfinished=False)}Very.{chatml.END}"


@pytest.mark.parametrize(
    ("persona", "is_adapted"),
    [
        (load_persona("world_guide"), True),
        (load_persona("world_guide").model_copy(update={"adapter": False}), False),
        (load_persona("assistant"), False),
        (load_persona("hype_goblin"), True),
        (load_persona("scenario_coach"), False),
        (Persona(name="Oda", description="Cuidas el faro.", language="es"), False),
    ],
)
def test_general_knowledge_phases_and_other_languages_are_left_to_the_model_as_published(persona, is_adapted):
    assert PersonaEngine(persona, {}).at_rest(Scene()).prompt.adapted == is_adapted


def test_a_run_of_three_tokens_costs_more_the_more_replies_have_it():
    repeats = sampling.Repeats([[1, 2, 3, 4], [9, 1, 2, 3], [5, 6]])
    twice, once = repeats.penalty([7, 1, 2], 3), repeats.penalty([2, 3], 4)
    assert twice > once > 0
    assert repeats.penalty([2], 3) == repeats.penalty([3, 4], 9) == repeats.penalty([1, 2], 4) == 0
