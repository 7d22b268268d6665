"""Typed conversations with a stand-in model."""

from tests.support.stand_ins import ScriptedModel
from voice_npc import SmartNPC


class Talk:
    """What came of saying `lines` to a persona."""

    @classmethod
    async def of(cls, persona, *lines, model="Very well then.", situation="", speaker=None, **options):
        talk = cls()
        talk.llm = model if isinstance(model, ScriptedModel) else ScriptedModel(model)
        async with SmartNPC(persona, llm=talk.llm, **options) as npc:
            talk.greeting = await npc.greet(speaker=speaker)
            talk.replies = [await npc.ask(line, speaker=speaker, situation=situation) for line in lines]
        talk.events = [event async for event in npc.events()]
        talk.said = [reply.text for reply in talk.replies]
        return talk

    def of_type(self, kind):
        return [event for event in self.events if event.type == kind]

    @property
    def phases(self):
        return [event.phase for event in self.of_type("phase")]


def text_of(prompt):
    return "\n".join(message.content for message in prompt.messages)
