"""The whole text path, for lines and replies that say one thing over and over."""

from tests.support.cuts import pieces
from tests.support.stand_ins import ScriptedModel
from voice_npc import SmartNPC
from voice_npc.language import calling, turn_ends
from voice_npc.language.phrases import Hurry, PhraseChunker
from voice_npc.language.speakable import SpeechFilter

UNITS = (
    *("go on. ", "A. ", "1,", "1", "1 ", "1.", "one ", "a", "a ", "it ", "and ", "so, ", "hi ", "um ", "no! ", "why? "),
    *(" ", "\n", "\t", ".", ". ", "!", ",", "-", "'", "。", "「a。", "🐈", "@", "/"),
    *("*", "* ", "*a ", "_a ", "(", "(a ", "(a) ", "[", "[a](", "<", "<a ", "`", "{", '{"a":', '"', '"a," he says. '),
    *(
        "Ada ",
        "Ada nods. ",
        "Ada: ",
        "User: ",
        "stop ",
        "i'm done ",
        "can you ",
        "i'll ",
        "you idiot ",
        "my a is ",
        "i, ",
    ),
    *("I promise. ", "I have a ", "rope 5 ", "5 coins ", "for 1", "sorry ", "you play a ", "the a ", "Aa ", "maybe "),
)
PERSONAS = ("assistant", "companion_pet", "educator", "hype_goblin", "quest_giver", "shopkeeper_ada", "story_character")
PERSONAS += ("world_guide", "scenario_coach")
_BEFORE_ROLEPLAY = ("I'm Dana.", "Asking for a raise", "My boss", "Hard please", "I back down", "Yes")


def repeated(unit, characters, opening="x "):
    """The ends keep it from being trimmed away, and make a pattern that wants the end of the line fail late."""
    return opening + unit * ((characters - len(opening) - 11) // len(unit)) + "x y z. y z"


def stream(reply):
    speech_filter, chunker = SpeechFilter("Ada"), PhraseChunker()
    for piece in pieces(reply, [3]):
        chunker.push(speech_filter.push(piece), hurry=Hurry.FRAGMENT)


def listen(line):
    turn_ends.wait_after(line + "?")
    turn_ends.is_backchannel(line)
    calling.called(line, (("1", "Ada"), ("2", "Tom Reed")))
    calling.ends_by_calling(line, "Ada")


class Repeater:
    """A character that is told a line, and whose model writes a reply, in each part of its conversation."""

    def __init__(self, persona, **options):
        self._llm, self._visitors = ScriptedModel(), 0
        self.npc = SmartNPC(persona, llm=self._llm, **options)
        self._in_phases = persona == "scenario_coach"

    async def converse(self, line, reply):
        self._visitors += 1
        self._llm.reply = reply
        self._llm.prompts.clear()
        coached = ("Hello", line, line, *_BEFORE_ROLEPLAY, line, line, "stop the roleplay")
        for each in coached if self._in_phases else (line,):
            await self.npc.ask(each, speaker=f"Visitor {self._visitors}")
