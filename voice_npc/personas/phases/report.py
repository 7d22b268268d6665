"""A session with phases as a Markdown document. It needs no model, so it can be written at any moment."""

import regex

from voice_npc.personas.phases import review
from voice_npc.personas.phases.flow import Position
from voice_npc.personas.phases.schema import Phase

# Whole terminal sequences, then any control or bidi character. Joiners stay, since scripts and emoji need them.
_CONTROLS = regex.compile(
    r"(?:\x1b\[|\x9b)[0-?]{0,64}[ -/]{0,4}[@-~]|(?:\x1b[\]PX^_]|\x9d)[^\x07\x1b\x9c\x9d]*+(?:\x07|\x1b\\|\x9c)"
    r"|(?![\t-\r\x85])[\p{Cc}\p{Cs}\p{Bidi_Control}\ufeff\U000e0000-\U000e007f]"
)


def _plain(text: str) -> str:
    """What was said stays text: no link, image, HTML or command to a terminal comes of it."""
    return regex.sub(r"([\\`*_\[\]<>|])", r"\\\1", " ".join(_CONTROLS.sub("", text).split()))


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
