"""A session with phases as a Markdown document. It needs no model, so it can be written at any moment."""

import re

from voice_npc.personas.phases import review
from voice_npc.personas.phases.flow import Position
from voice_npc.personas.phases.schema import Phase


def _plain(text: str) -> str:
    """What was said stays text: no link, image or HTML comes of it."""
    return re.sub(r"([\\`*_\[\]<>|])", r"\\\1", " ".join(text.split()))


def report(phases: tuple[Phase, ...], at: Position, character: str) -> str:
    visitor = _plain(at.answers.get("name", "Visitor"))
    blocks = [f"# Session with {_plain(character)}"]
    blocks.append("\n".join(f"- **{key.capitalize()}:** {_plain(value)}" for key, value in at.answers.items()))
    criteria = [criterion for phase in phases for criterion in phase.criteria]
    for number in range(1, at.round + 1):
        if criteria and (exchanges := at.exchanges(number)):
            result = review.review(exchanges, criteria)
            blocks.append(f"## Feedback on round {number}" if at.round > 1 else "## Feedback")
            for title, points in (("What went well", review.strengths_of(result)), ("To improve", result.improvements)):
                blocks += [f"### {title}", "\n".join(f"- {_plain(point)}" for point in points)] if points else []
    blocks.append("## Transcript")
    blocks += [f"**{visitor if line.by_visitor else _plain(character)}:** {_plain(line.text)}" for line in at.lines]
    return "\n\n".join(filter(None, blocks)) + "\n"
