"""The persona file's schema."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ModelWrapValidatorHandler, field_validator, model_validator

from voice_npc.errors import InputError
from voice_npc.language import languages, replies, wording
from voice_npc.language.languages import default_line
from voice_npc.personas.openings import Openings
from voice_npc.personas.phases.schema import Phase
from voice_npc.personas.roles.lesson import Lesson
from voice_npc.personas.roles.quest import Quest
from voice_npc.personas.roles.shop import Shop
from voice_npc.personas.steps import Role
from voice_npc.personas.topics import MAX_TOPICS, Secret, Topic
from voice_npc.personas.trust import Trust
from voice_npc.providers.voices import PRESETS, VoiceChoice, like_voice, own_voice, speaker_of
from voice_npc.story.tables import Effects, Name
from voice_npc.util.documents import Table

Archetype = Literal["agent", "commander", "maestro", "shrine", "talker"]
Grounding = Literal["lore", "strict", "free"]
_Word = Annotated[str, Field(pattern=r"^\S+$")]
_Spelling = Annotated[str, Field(pattern=r"\w", max_length=80)]
_ANY_CASE = BeforeValidator(lambda name: str(name).strip().lower())


def slug(name: str) -> str:
    return "_".join(re.findall(r"\w+", name.lower()))[:80]


class Example(Table):
    visitor: str = Field(min_length=1)
    reply: str = Field(min_length=1)


class Handoff(Table):
    line: str = Field(pattern=r"\w")
    """Said to a visitor who asks for a human."""
    confirm_line: str = default_line("handoff.confirm_line", min_length=1)
    """Asked of a visitor who may want one."""


class Look(Table):
    shape: Annotated[Literal["person", "animal"], _ANY_CASE] = "person"
    colour: str | None = Field(default=None, pattern=r"^#[0-9a-fA-F]{6}$")


class Persona(Table):
    version: Literal[1] = 1
    name: str = Field(min_length=1, max_length=80)
    description: str = Field(min_length=1)
    id: str = Field(default="", max_length=200)
    language: str = languages.ENGLISH
    profession: str = ""
    personality: str = ""
    backstory: str = ""
    routine: str = ""
    mood: str = ""
    secret: str = ""
    examples: tuple[Example, ...] = ()
    openings: Openings = Openings()

    title: str = Field(default="", max_length=40)
    """Shown with its name in the local world, like its `look`."""
    look: Look = Look()

    voice: str | None = None
    pace: float = Field(default=1, ge=0.5, le=2)
    pitch: float = Field(default=0, ge=-12, le=12)
    formant: float = Field(default=0, ge=-6, le=6)
    pronunciations: dict[_Word, _Spelling] = Field(default_factory=dict)

    greeting: str = default_line("persona.greeting")
    speaks_first: bool = False
    greets_newcomers: bool = True
    banter_turns: int = Field(default=4, ge=0, le=20)
    farewell: str = default_line("persona.farewell", min_length=1)
    deflection: str = default_line("persona.deflection", min_length=1)
    disclosure_line: str = default_line("persona.disclosure_line")
    fault_line: str = default_line("persona.fault_line", min_length=1)

    max_turns: int | None = Field(default=None, ge=1)
    exit_phrases: tuple[str, ...] = ()
    interruptible: bool = True
    wait_scale: float = Field(default=1, ge=0.25, le=4)
    patience_s: float = Field(default=0, ge=0, le=30)
    max_turn_s: float = Field(default=60, ge=15, le=600)

    archetype: Annotated[Archetype, _ANY_CASE] = "agent"
    actions: tuple[str, ...] | None = None
    emotions: tuple[str, ...] = ()
    thinks: bool = False

    grounding: Annotated[Grounding, _ANY_CASE] = "lore"
    adapter: bool | None = None
    """Whether a built-in model's adapter words its replies. By default it does unless grounding is free."""
    unknown_lines: tuple[Annotated[str, Field(pattern=r"\w")], ...] = ()
    forbidden_topics: tuple[Annotated[str, Field(pattern=r"\w")], ...] = ()
    handoff: Handoff | None = None
    lore: tuple[Path, ...] = ()
    lore_text: str = ""
    factions: tuple[str, ...] = ()
    remembers: bool = True
    history_messages: int | None = Field(default=None, ge=2, le=200)

    shop: Shop | None = None
    quest: Quest | None = None
    quests: tuple[Quest, ...] = ()
    lesson: Lesson | None = None
    phases: tuple[Phase, ...] = ()

    topics: tuple[Topic, ...] = Field(default=(), max_length=MAX_TOPICS)
    secrets: tuple[Secret, ...] = ()
    unsure_line: str = default_line("persona.unsure_line", min_length=1)
    declined_line: str = default_line("persona.declined_line", min_length=1)
    trust: Trust | None = None
    gossip: tuple[Annotated[str, Field(pattern=r"\w", max_length=80)], ...] = ()
    """The circles in which it passes on, and hears, what visitors do."""
    set_by_game: tuple[Name, ...] = ()

    @property
    def key(self) -> str:
        """What its memories are kept under."""
        return self.id or slug(self.name)

    @property
    def names_and_factions(self) -> tuple[str, ...]:
        """What a passage's `Only:` line may call it."""
        return self.name, *self.key.split("/"), *self.factions

    @property
    def keeps_memories(self) -> bool:
        """A session with phases starts afresh, and has its report for a record."""
        return self.remembers and not self.phases

    @property
    def is_ruled(self) -> bool:
        """Whether rules must see the visitor's words before a reply is made."""
        is_guarded = self.secret or self.forbidden_topics or self.handoff
        return bool(self.phases or self.roles or self.topics or self.trust or self.gossip or is_guarded)

    @property
    def disclosure(self) -> str:
        """The answer to a sincere question whether this is a person."""
        return wording.fill(self.disclosure_line, {"name": self.name})

    @property
    def voice_choice(self) -> VoiceChoice:
        base = PRESETS.get((self.voice or "").lower()) or VoiceChoice(self.voice)
        if (self.voice or "").lower() in PRESETS:
            with languages.speaking(self.language):
                base = replace(base, name=like_voice(base.name, "piper"))
        if (self.voice, self.pace, self.pitch, self.formant) == (None, 1, 0, 0):
            base = own_voice(self.name)
        said = tuple((word.casefold(), sound) for word, sound in self.pronunciations.items())
        return VoiceChoice(base.name, base.pace * self.pace, base.pitch + self.pitch, said, base.formant + self.formant)

    @property
    def roles(self) -> dict[str, Role]:
        """By the name under which each one's state is stored."""
        tables: dict[str, Role | None] = {"shop": self.shop, **self.all_quests, "lesson": self.lesson}
        return {name: role for name, role in tables.items() if role}

    @property
    def all_quests(self) -> dict[str, Quest]:
        return ({"quest": self.quest} if self.quest else {}) | {
            f"quest:{slug(each.name)}": each for each in self.quests
        }

    @property
    def circles(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(slug, self.gossip))) if self.keeps_memories else ()

    def story_rules(self) -> Iterator[tuple[str, tuple[str, ...], Effects]]:
        """Each place that reads or changes the story, with the conditions that all must hold there, and its effects."""
        for number, secret in enumerate(self.secrets, 1):
            yield f"secrets.{number}", (secret.when,), Effects()
        for number, topic in enumerate(self.topics, 1):
            yield f"topics.{number}", (topic.when,), topic
        for quest in self.all_quests.values():
            yield f"the quest {quest.name!r}", (quest.when,), quest
            if quest.starts_when:
                yield f"the quest {quest.name!r}", (quest.starts_when,), quest
            for number, task in enumerate(quest.tasks, 1):
                place = f"task {number} of {quest.name!r}"
                yield place, (task.when, task.done_when), task
                for choice in task.choices:
                    yield f"the choice {choice.name!r} in {place}", (choice.when, choice.done_when), choice

    @model_validator(mode="wrap")
    @classmethod
    def _in_its_language(cls, table: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        """The lines that it leaves out, and those of its roles, come from that language's file."""
        if not isinstance(table, dict):
            return validate(table)
        try:
            languages.load(tag := languages.normalised(str(table.get("language", languages.ENGLISH))))
        except InputError as error:
            raise ValueError(f"language: {error}".rstrip(".")) from None
        with languages.speaking(tag):
            return validate(table | {"language": tag} if "language" in table else table)

    @model_validator(mode="after")
    def _rules_can_read_its_language(self) -> Self:
        language = languages.load(self.language)
        if not language.is_english and (self.phases or self.gossip):
            raise ValueError(
                f"{'phases work' if self.phases else 'gossip works'} in English only, and not in {language.name}"
            )
        ruled = "shop", "quest", "quests", "lesson", "topics", "secret", "trust", "forbidden_topics", "handoff"
        keys = [key for key in ruled if getattr(self, key)] + ['grounding = "strict"'] * (self.grounding == "strict")
        if keys and not language.has_file:
            raise ValueError(
                f"{keys[0]} needs a language file, and {language.name} has none. "
                f"Leave it out, or write {languages.FOLDER / language.code}.toml"
            )
        return self

    @field_validator("disclosure_line")
    @classmethod
    def _discloses(cls, line: str) -> str:
        if languages.current().has_file and not replies.names_machine(line):
            raise ValueError('must say that the character is an AI, with a word such as "AI" or "chatbot"')
        return line

    @field_validator("voice")
    @classmethod
    def _known_voice(cls, voice: str | None) -> str | None:
        try:
            return voice if voice and (voice.lower() in PRESETS or speaker_of(voice)) else None
        except InputError as error:
            raise ValueError(str(error).rstrip(".")) from None

    @model_validator(mode="after")
    def _can_be_told_apart(self) -> Self:
        names = [slug(quest.name) for quest in (self.quest, *self.quests) if quest]
        if len(set(names)) < len(names):
            raise ValueError("two quests have the same name")
        keys = [topic.key for topic in self.topics]
        if twice := next((topic for number, topic in enumerate(self.topics) if keys.index(topic.key) < number), None):
            raise ValueError(f"two topics begin with {twice.asks[0]!r} and have the same condition")
        return self

    @model_validator(mode="after")
    def _phases_lead_somewhere(self) -> Self:
        kinds = [phase.kind for phase in self.phases]
        if kinds and self.roles:
            raise ValueError(f"phases cannot go with [{next(iter(self.roles))}]")
        if kinds and (self.topics or self.secrets):
            raise ValueError(f"phases cannot go with [[{'topics' if self.topics else 'secrets'}]]")
        if kinds and ("end" in kinds[:-1] or kinds[-1] != "end" or len(kinds) < 2):
            raise ValueError("the last phase, and no other, must have just a name and an opening: it ends the talk")
        if "review" in kinds and "talk" not in kinds[: kinds.index("review")]:
            raise ValueError("a phase with criteria needs an earlier one with a prompt, to give feedback on")
        for index, phase in enumerate(self.phases):
            talks = [each for each in self.phases[:index] if each.kind == "talk"]
            if phase.rubric and not talks[-1].counterpart:
                raise ValueError("a phase with a rubric must follow one with counterpart = true")
        return self
