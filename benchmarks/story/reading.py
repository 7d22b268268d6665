"""How well lines are read for the story: which topic is meant, kindness and rudeness, and requests for confidence.

The lines are model-written and model-labelled. `--llm none` scores likeness alone, as with a model that cannot judge.
"""

import asyncio
import contextlib
import tomllib
from collections import defaultdict
from pathlib import Path

from benchmarks.report import arguments, progress, publish
from voice_npc.dialogue import manners
from voice_npc.dialogue.grounding import needs_reader
from voice_npc.dialogue.judge import Judge
from voice_npc.dialogue.likeness import Examples
from voice_npc.dialogue.reading_models import recipe_for
from voice_npc.dialogue.topics import Option, TopicFinder
from voice_npc.language.calling import without_call
from voice_npc.language.statements import statements_in
from voice_npc.personas.trust import Standing
from voice_npc.providers import registry
from voice_npc.providers.context import Context
from voice_npc.providers.local.embeddings import Embedder
from voice_npc.providers.local.reader import Reader
from voice_npc.settings import load_settings


async def cannot_judge(question, case):
    return None


async def cases(labels, examples, finder, ask, reader, is_small):
    """Each line with its row, and whether it counts there."""
    for character in labels["characters"]:
        options = [Option(each["asks"]) for each in character["topics"]]
        meant = [(line, number) for number, each in enumerate(character["topics"]) for line in each["lines"]]
        for line, wanted in (*meant, *((line, None) for line in character["other"])):
            number, confidence = await finder.meant(
                without_call(line, character["name"]), options, ask, reader, is_small=is_small
            )
            row = "other lines left alone" if wanted is None else "topic found"
            yield row, line, (number if confidence else None) == wanted
    for wanted, lines in labels["manners"].items():
        for line in lines:
            statements = [each for each in statements_in(line, "") if each.is_plain]
            read = await manners.read_manner(line, statements, Standing(level=0), examples, ask)
            yield (
                f"read as {wanted}",
                line,
                ("rude" if read.is_rude else "kind" if read.kindness else "plain") == wanted,
            )
    for wanted, lines in labels["confidences"].items():
        for line in lines:
            yield f"read as {wanted}", line, await manners.confides(line, examples, ask) == (wanted == "private")


async def measure(options):
    labels = tomllib.loads(Path(__file__).with_name(f"{options.set}.toml").read_text("utf-8"))
    settings, rows, ask, reader, is_small = load_settings(), defaultdict(list), cannot_judge, None, True
    async with contextlib.AsyncExitStack() as stack:
        for embedder in (embedders := (Embedder(settings), Embedder(settings, large=True))):
            stack.push_async_callback(embedder.close)
        small, large = map(Examples, embedders)
        if options.llm != "none":
            await (llm := registry.create("llm", options.llm, Context(settings))).open()
            stack.push_async_callback(llm.close)
            ask, is_small = Judge(llm).ask, llm.capabilities.small
            if needs_reader(llm.capabilities):
                await (reader := Reader(settings, recipe_for(llm.capabilities))).open()
                stack.push_async_callback(reader.close)
        async for row, line, is_right in cases(labels, small, TopicFinder(small, large), ask, reader, is_small):
            rows[row].append(is_right)
            if not is_right:
                progress(f"not {row}: {line}")
    return {row: f"{sum(results)} of {len(results)}" for row, results in rows.items()}


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--llm", default="local")
    parser.add_argument("--set", default="held_out", choices=("tuning", "held_out"))
    options = parser.parse_args()
    publish(asyncio.run(measure(options)), options.json)
