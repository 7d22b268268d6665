"""Makes a persona of a creature's toolset variables."""

from voice_npc.errors import InputError
from voice_npc.personas.files import available, load_persona
from voice_npc.personas.persona import Archetype, Example, Persona
from voice_npc.transports.nwn.messages import Creature

HISTORY_MESSAGES = 10
ARCHETYPES: tuple[Archetype, ...] = ("agent", "agent", "commander", "maestro", "shrine")
"""By LLM_STRATEGY."""
# Without any example a small model rambles.
_EXAMPLES = (
    Example(visitor="How goes it?", reply="Much as ever. What brings you here?"),
    Example(visitor="Have you been here long?", reply="Longer than most, traveller."),
)


def persona_of(creature: Creature, grounding: str = "lore") -> Persona:
    """It may read a file, which keeps its own `grounding` but takes the game's name and strategy."""
    common = {"id": f"nwn/{creature.id.casefold()}", "archetype": ARCHETYPES[creature.strategy]}
    if file := creature.file or (creature.persona if creature.persona.lower() in available() else ""):
        written = load_persona(_name_of(file))
        own = {
            "name": creature.name or written.name,
            "factions": (*written.factions, *creature.factions, written.name),
            "history_messages": written.history_messages or HISTORY_MESSAGES,
        }
        return written.model_copy(update=common | own)
    looks = " ".join(filter(None, (creature.alignment, creature.gender, creature.race))).lower()
    kind = "a shrine that speaks" if common["archetype"] == "shrine" else "someone who lives in a fantasy world"
    traits = {key: getattr(creature, key) for key in ("profession", "mood", "routine")}
    return Persona.model_validate(
        {
            "name": creature.name or creature.id,
            "description": creature.prompt or creature.persona or f"You are {kind}.",
            "backstory": f"You are {kind}{looks and f': {looks}'}.",
            "secret": creature.secret,
            "factions": creature.factions,
            "examples": _EXAMPLES,
            "greeting": "Well met.",
            "grounding": grounding,
            "history_messages": HISTORY_MESSAGES,
            **({} if creature.prompt else traits),
            **common,
        }
    )


def _name_of(file: str) -> str:
    """A module cannot have the bridge read just any file."""
    name = file.lower().removeprefix("personas/").removesuffix(".toml").removesuffix("/persona")
    if name not in available():
        raise InputError(f"the persona {file!r} is neither built in nor in ./personas/")
    return name
