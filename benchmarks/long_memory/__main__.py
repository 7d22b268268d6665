"""Whether the answer to a question about a long conversation reaches the prompt, and what the look-up costs.

recall  a visitor says the set's lines to a stand-in model. Each question is then put to a new NPC on a copy of that
        store, and counts if the prompt has the answer's words. The two budgets are those of a served model and of one
        that reads slowly, as the local one does.
speed   the look-up and the prompt's size at 100 and at 10,000 stored lines.

The conversations are model-written and model-labelled. Thresholds are chosen on `tuning` alone.
"""

import asyncio
import random
import shutil
import tempfile
import time
from pathlib import Path

from benchmarks.report import arguments, median_ms, progress, publish
from tests.support.stand_ins import ScriptedModel
from tests.support.typed import text_of
from voice_npc import Scene, SmartNPC, Visitor
from voice_npc.memory.visitors.database import Database
from voice_npc.memory.visitors.records import Pair, TurnRecord
from voice_npc.memory.visitors.store import Store
from voice_npc.personas.persona import Persona
from voice_npc.providers.local import embeddings
from voice_npc.providers.protocols import Capabilities, Message

LISTENER = Persona(name="Sam", description="You are a good listener.", grounding="free")
BUDGETS = {"served": Capabilities(small=False, prompt_token_ms=1), "local": Capabilities()}
PARTING = [f"Well, that makes {number}." for number in range(12)]  # they fill the history


def conversation(name):
    """Its lines, and its questions with the words of their answers."""
    lines, questions = Path(__file__).with_name(f"{name}.txt").read_text("utf-8").split("\n---\n")
    return lines.splitlines(), [each.split(" | ") for each in questions.splitlines()]


def npc_in(folder, budget="local"):
    llm = ScriptedModel("I see.")
    llm.capabilities = BUDGETS[budget]
    return SmartNPC(LISTENER, llm=llm, data_dir=folder), llm


async def recall(name, folder):
    (lines, questions), results = conversation(name), {}
    async with npc_in(folder / "told")[0] as npc:
        for line in (*lines, *PARTING):
            await npc.ask(line, speaker="Brin")
        for budget in BUDGETS:  # while this NPC holds the embedding model
            found, sizes = 0, []
            for question, answer in questions:
                await asyncio.to_thread(
                    shutil.copytree, folder / "told", copy := tempfile.mkdtemp(dir=folder), dirs_exist_ok=True
                )
                asked, llm = npc_in(copy, budget)
                async with asked:
                    await asked.ask(question, speaker="Brin")
                sizes.append(len(prompt := text_of(llm.prompts[-1])))
                found += (has_it := answer.lower() in prompt.lower())
                if not has_it:
                    progress(f"{budget}: {question} ({answer})")
            results[budget] = {"found": found, "of": len(questions), "longest_prompt": max(sizes)}
    return {"lines": len(lines), **results}


def fill(folder, lines):
    store = Store(Database(folder / "memory.db"))
    messages = [message for line in lines for message in (Message("user", line), Message("assistant", "I see."))]
    store.add(TurnRecord(Pair(LISTENER.key, "text:brin"), "Brin", messages, (), {}, {}))
    store.database.close()


async def speed(count, folder):
    chance, (lines, questions) = random.Random(0), conversation("tuning")
    halves = [line.split()[: len(line.split()) // 2] for line in lines], [line.split()[-8:] for line in lines]
    await asyncio.to_thread(
        fill, folder, [" ".join(word for each in halves for word in chance.choice(each)) for _ in range(count)]
    )
    scene, times, sizes = Scene(Visitor.named("text", "Brin")), [], []
    for _ in range(2):  # the first start makes the vectors, and the second finds them stored
        npc, llm = npc_in(folder, "served")
        async with npc:
            retriever, began = npc._retriever, time.perf_counter()
            await retriever.gather(npc._runner.engine, "", scene, llm.capabilities)
            await retriever._memory._search._updates.wait()
            ready_s = time.perf_counter() - began
            await retriever._memory._background.wait()
            times.clear()
            embeddings._CACHED.clear()  # a question is seldom one that has been embedded before
            for question, _ in questions:
                began = time.perf_counter()
                await retriever.gather(npc._runner.engine, question, scene, llm.capabilities)
                times.append(time.perf_counter() - began)
                await npc.ask(question, speaker="Brin")
                sizes.append(len(text_of(llm.prompts[-1])))
    return {"look_up_ms": median_ms(times), "longest_prompt": max(sizes), "index_ready_s": round(ready_s, 1)}


async def measure(options):
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        if options.part != "speed":
            results[options.set] = await recall(options.set, Path(folder))
        for count in (100, 10_000) if options.part != "recall" else ():
            results[f"{count} lines"] = await speed(count, Path(folder, str(count)))
    return results


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--part", choices=("recall", "speed"), help="default: both")
    parser.add_argument("--set", default="held_out", choices=("tuning", "held_out"))
    options = parser.parse_args()
    publish(asyncio.run(measure(options)), options.json)
