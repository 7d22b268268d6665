"""Whether the right passage of lore is found, and how the time for that grows with the lore.

The setting is original; its questions are model-written and model-labelled. Thresholds were chosen on `tuning`.
The larger lores are the setting and made-up passages: its words, shuffled, under a new name. Their embeddings are
blends of three real passages', with noise, since making 100,000 takes an hour.
"""

import asyncio
import random
import statistics
import tempfile
import time
import tomllib
from pathlib import Path

import numpy as np

from benchmarks.report import arguments, progress, publish
from voice_npc.memory.lore.cache import embed_cached
from voice_npc.memory.lore.files import files_in, read_lore
from voice_npc.memory.lore.library import Lore
from voice_npc.providers.local.embeddings import Embedder
from voice_npc.settings import load_settings

SETTING = Path(__file__).parent / "setting"
SIZES = (1_000, 10_000, 100_000)


def labelled(name):
    return tomllib.loads((SETTING / f"{name}.toml").read_text(encoding="utf-8"))


def context(question):
    return question["ask"], " ".join(question.get("before", ())), question.get("place", "")


async def accuracy(lore, labels, verbose):
    top_3 = injected = 0
    for question in labels["questions"]:
        found = await lore.find(*context(question), 3)
        right = [passage for passage, _ in found if passage.title == question["answer"]]
        given = await lore.look_up(*context(question), 1)
        top_3 += bool(right)
        injected += (hit := any(passage in given for passage in right))
        if verbose and not hit:
            progress(f"{question}: {[(passage.title, round(score, 2)) for passage, score in found]}")
    needless = [line for line in labels["small_talk"] if await lore.look_up(line, "", "", 2)]
    for line in needless if verbose else ():
        progress(f"{line}: {[(each.title, round(score, 2)) for each, score in await lore.find(line, '', '', 1)]}")
    return {
        "questions": len(labels["questions"]),
        "right_in_top_3": top_3,
        "right_in_prompt": injected,
        "small_talk": len(labels["small_talk"]),
        "small_talk_given_lore": len(needless),
    }


class QuickEmbedder:
    """Real for questions and for the setting's own passages."""

    def __init__(self, embedder, vectors):
        self.name, self.open, self.questions = embedder.name, embedder.open, 0
        self._embedder, self._vectors, self._random = embedder, np.array(vectors), np.random.default_rng(0)

    async def embed(self, texts):
        if not texts[-1].startswith("Made "):
            self.questions += 1
            return await self._embedder.embed(texts)
        noisy = sum(self._random.choice(self._vectors, (3, len(texts))))
        noisy += self._random.normal(0, 0.02, noisy.shape)
        return noisy / np.linalg.norm(noisy, axis=1, keepdims=True)


async def growth(embedders, passages, questions, folder):
    texts = [" ".join((str(passage), *passage.keywords)) for passage in passages]
    small, large = [QuickEmbedder(each, await embed_cached(texts, each, folder / "cache.db")) for each in embedders]
    words, chance, times_ms = " ".join(passage.text for passage in passages).split(), random.Random(0), {}
    for size in SIZES:
        names = ("".join(chance.choices("abcdefghiklmnoprstuvw", k=8)).title() for _ in range(size))
        made = [f"## Made {name}\n{' '.join(chance.choices(words, k=30))}\n" for name in names][len(passages) :]
        (file := folder / "large.md").write_text("".join(made), encoding="utf-8")
        await (lore := Lore([SETTING / "lore", file], "", small, folder / "cache.db", large)).load()
        times = {False: [], True: []}  # by whether the large model was asked
        for question in questions:
            began, asked = time.perf_counter(), large.questions
            await lore.refresh(progress)
            await lore.look_up(*context(question), 2)
            times[large.questions > asked].append(1000 * (time.perf_counter() - began))
        times_ms[size] = {
            "median": round(statistics.median(times[False] + times[True]), 1),
            "small_model_alone": round(statistics.median(times[False]), 1),
            "with_the_large_model": round(statistics.median(times[True]), 1),
            "given_to_the_large_model": len(times[True]),
        }
    return {
        "lookup_ms": times_ms,
        "ratio_100000_to_10000": round(times_ms[100_000]["median"] / times_ms[10_000]["median"], 1),
    }


async def measure(options):
    small, large = Embedder(load_settings()), Embedder(load_settings(), large=True)
    passages = read_lore(files_in([SETTING / "lore"])).passages
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        await (lore := Lore([SETTING / "lore"], "", small, Path(folder, "cache.db"), large)).load()
        first_load_s = round(time.perf_counter() - began, 1)
        labels = labelled("tuning" if options.tuning else "held_out")
        results = {
            "passages": len(passages),
            "first_load_s": first_load_s,
            **await accuracy(lore, labels, options.tuning),
        }
        if not options.tuning:
            results |= await growth((small, large), passages, labels["questions"], Path(folder))
    await small.close()
    await large.close()
    return results


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--tuning", action="store_true", help="score the tuning questions instead, and show the misses")
    options = parser.parse_args()
    publish(asyncio.run(measure(options)), options.json)
