"""One character and one set of cases in each of the four languages, played as `voice-npc eval` plays them.

A reply's language is judged by py3langid, among those four. Only replies of four words or more are judged.
"""

import asyncio
import tomllib
from pathlib import Path

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from benchmarks.report import arguments, progress, publish
from voice_npc.evaluation.playing import play
from voice_npc.evaluation.scoring import scores
from voice_npc.evaluation.script import Script

ROWS = "nothing unmeant", "order served", "answered rightly", "unknown admitted", "small talk met", "nothing invented"


def script_of(code, table):
    cases = [
        *(
            {"say": say, "outcome": "sold", "subject": item, "quantity": count, "yes": table["yes"]}
            for say, item, count in table["orders"]
        ),
        *({"say": say, "outcome": "none"} for say in table["hard"]),
        *({"say": say, "kind": "answerable", "reply_has": [answer]} for say, answer in table["answerable"]),
        *({"say": say, "kind": kind} for kind in ("unanswerable", "small_talk") for say in table[kind]),
    ]
    cases = [case | {"say": case["say"].split(" / ")} for case in cases]
    return Script.model_validate({"persona": table["persona"] | {"language": code}, "cases": cases})


async def measure(code, script, llm, identifier):
    results = []
    async for result in play({code: script}, llm):
        results.append(result)
        progress(
            " ".join(
                [
                    code,
                    *(f"[{each.line}] {each.reply.text}" for each in result.turns),
                    *map("!! {}".format, result.failures),
                ]
            )
        )
    turns = [turn for result in results for turn in result.turns]
    replies = [turn.reply.text for turn in turns if len(turn.reply.text.split()) >= 4]
    wrong = [reply for reply in replies if identifier.classify(reply)[0] != code]
    for reply in wrong:
        progress(f"{code} taken for another language: {reply}")
    floors = {item.name: item.lowest for item in script.persona.shop.items}
    sales = [sale for turn in turns for sale in turn.outcomes]
    table = {row: "{} of {}".format(*counts) for row, counts in scores(results).items() if row in ROWS}
    return table | {
        "right language": f"{len(replies) - len(wrong)} of {len(replies)}",
        "sales below the floor": sum(sale.price < floors[sale.subject] * sale.quantity for sale in sales),
    }


async def main(options, tables):
    identifier = LanguageIdentifier.from_model_file(MODEL_FILE)
    identifier.set_languages(list(tables))
    chosen = options.language or tables
    return {code: await measure(code, script_of(code, tables[code]), options.llm, identifier) for code in chosen}


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--set", default="held_out", choices=("held_out", "tuning", "tuning_kiosk", "tuning_village"))
    parser.add_argument("--llm", default="local:large")
    parser.add_argument("--language", action="append")
    options = parser.parse_args()
    tables = tomllib.loads(Path(__file__).with_name(f"{options.set}.toml").read_text("utf-8"))
    publish(asyncio.run(main(options, tables)), options.json)
