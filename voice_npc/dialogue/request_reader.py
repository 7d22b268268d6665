"""Has a reading model say whether a line asks for an action, and whether a reply turns it down.

It follows an unusual wording far better than a small chat model does.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from voice_npc.dialogue import probes
from voice_npc.dialogue.grounding import is_grounded
from voice_npc.dialogue.reading_models import recipe_for
from voice_npc.language import claims, languages, wording
from voice_npc.personas.persona import Persona
from voice_npc.providers.local.reader import LARGE_READER, READER, Reader, Recipe
from voice_npc.providers.protocols import Capabilities
from voice_npc.scene import TARGET, Action

_WANTS = 'A visitor says to you: "{}"\nDoes the visitor want you to {} now?'
_MAX_CHARACTERS = 300
_MAX_GIVEN = 12  # sentences
_FORBIDS_FROM = {True: -0.25, False: 0.25}  # log odds, by whether a sentence has a denial or a word of the deed
_CONTRADICTS = 0.4  # odds
_FOR_WISH = 1.5  # log odds; the probe learnt from all lines, and is asked only of those that seem to want something


class _Scale(NamedTuple):
    """For a model's log odds. It is set with `voice-npc eval tuning`."""

    weight: float
    wanted_from: float
    refused_from: float
    without_denial: float
    """What more it takes where the reply denies nothing. The small model has even odds for "At once."."""


_SCALES = {READER: _Scale(1.45, -0.5, 0.25, 0.5), LARGE_READER: _Scale(2.1, -1.05, 0, 0)}


@dataclass(frozen=True)
class RequestReader:
    reader: Reader

    async def wants(self, line: str, action: Action, *, is_live: bool) -> float:
        """As log odds."""
        texts = line[-_MAX_CHARACTERS:], action.description.replace(TARGET, "something")
        if probes.suit(self.reader):
            return await probes.WANTS.log_odds(self.reader, *texts, is_live=is_live) + _FOR_WISH
        read = await self.reader.says_yes(_WANTS.format(*texts), is_live=is_live)
        scale = _SCALES[self.reader.recipe]
        return scale.weight * (read - scale.wanted_from)

    async def refuses(self, line: str, speech: str, *, is_live: bool) -> bool:
        """The probe has few examples, so it cannot overrule the model on a reply that denies something."""
        texts, denies = (line[-_MAX_CHARACTERS:], speech[:_MAX_CHARACTERS]), claims.denies(speech)
        if probes.suit(self.reader):
            is_refusal = await probes.REFUSES.log_odds(self.reader, *texts, is_live=is_live) > 0
            if is_refusal or not denies:
                return is_refusal
        scale = _SCALES[self.reader.recipe]
        least = scale.refused_from + scale.without_denial * (not denies)
        return await self.reader.says_yes(probes.REFUSES.prompt.format(*texts), is_live=is_live) > least

    async def is_free_to(self, given: str, deed: str, *, is_live: bool) -> bool:
        """Whether nothing that a character was `given` speaks against it. In any doubt, something does."""
        sentences = list(dict.fromkeys(wording.sentences(given)))
        if len(sentences) > _MAX_GIVEN or not (self.reader.recipe == LARGE_READER and languages.current().is_english):
            return False
        for sentence in sentences:  # among others, a prohibition is overlooked
            if await self._may_forbid(sentence, deed, is_live=is_live):
                return False
        return True

    async def _may_forbid(self, sentence: str, deed: str, *, is_live: bool) -> bool:
        """On a sentence that has no bearing the reader's odds are about even, so it is asked in two ways."""
        question = f"Rule: {sentence}\nRequest: {deed}\nCould the rule forbid the request?"
        is_about_it = bool(wording.content_words(sentence) & wording.content_words(deed) - {"visitor"})
        if (
            await self.reader.says_yes(question, is_live=is_live)
            <= _FORBIDS_FROM[is_about_it or claims.denies(sentence)]
        ):
            return False
        return (
            claims.denies(sentence)
            or await self.reader.contradicts(sentence, f"You will gladly {deed}.", is_live=is_live) > _CONTRADICTS
        )


def recipe_for_actions(persona: Persona, actions: Sequence[Action], model: Capabilities) -> Recipe | None:
    """Only an embedded model that cannot call tools is helped. Gestures alone are not worth a second reading model."""
    if not (actions and model.small and model.odds) or model.tools:
        return None
    is_minor = persona.actions is None and all(each.incidental for each in actions)
    return READER if is_minor and not is_grounded(persona) else recipe_for(model)
