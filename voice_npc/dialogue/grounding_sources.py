"""All that a character was given for a reply, a sentence at a time."""

import functools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from voice_npc.language import claims, languages, readers, wording
from voice_npc.memory.visitors.facts import QUESTION
from voice_npc.personas import prompts
from voice_npc.personas.engine import Draft, PersonaEngine
from voice_npc.personas.evidence import Evidence
from voice_npc.personas.persona import Persona
from voice_npc.personas.steps import Improvise

_MAX_CHARACTERS, _SHORT_PASSAGE_SENTENCES, _MAX_FOLLOW_UP_WORDS = 400, 2, 8
_VISITOR_SAID = "The visitor said: "
_POINTED_AT, _AFTER_ARTICLE = re.compile(r"(?i)\b(?:that|those) (\w+)"), re.compile(r"(?i)\b(?:the|an?) (\w+)")
_WORD, _INNER_WORD = re.compile(r"\w+"), re.compile(r"(?<=[\w,][ '])\w{3,}")  # a first word has a capital anyway


@dataclass(frozen=True)
class Source:
    origin: str
    """As `said` names it."""
    text: str
    lead: str = ""
    """The sentence before it, if it has a "he" or an "it" that may stand for something there."""
    headings: str = ""
    is_line: bool = False
    """It is written so that it can be said as it stands, as lore and a role's own lines are."""
    keywords: tuple[str, ...] = ()
    is_restricted: bool = False
    """Only some characters know it."""
    previous: str = ""
    """The sentence before it in its passage."""
    is_own_talk: bool = False
    """The character said it to this visitor, or says it in a greeting or an example."""
    is_role: bool = False
    """It opens the character's description."""

    @property
    def spoken(self) -> str:
        """Without the headings that a passage of lore may open with."""
        return self.whole.removeprefix(self.headings)

    @property
    def visitors_words(self) -> str:
        """Empty unless it is what they have told of themselves."""
        is_theirs = self.origin == "conversation" and self.text.startswith(_VISITOR_SAID)
        return self.text.removeprefix(_VISITOR_SAID).strip('"') if is_theirs else ""

    @property
    def with_headings(self) -> str:
        return f"{self.headings}{self.spoken}"

    @property
    def with_keywords(self) -> str:
        return " ".join((self.text, *self.keywords))

    @property
    def whole(self) -> str:
        return f"{self.lead} {self.text}".lstrip()

    def as_read_for(self, line: str) -> str:
        """With those of its keywords that the line uses, since the reader does not know them for its subject."""
        used = self.keywords_in(line)
        return f"{', '.join(used)}: {self.with_headings}" if used else self.with_headings

    def keywords_in(self, line: str) -> list[str]:
        return [each for each in self.keywords if words_of(each) & words_of(line)]


def sources_of(engine: PersonaEngine, draft: Draft) -> list[Source]:
    """The persona's `secret` is not among them, since it must answer no question."""
    lines = (part.otherwise for part in draft.step.parts if isinstance(part, Improvise) and not part.must_convey)
    found = {line: Source("persona", line, is_line=True) for line in lines if line and draft.intent.shop.items}
    found |= {each.text: each for each in _offers(engine, draft)}
    passages = {line: each for each in (*engine.standing_passages, *draft.evidence) for line in each.text.splitlines()}
    talk, role = _own_talk(engine.persona, draft), wording.turned_around(engine.persona.description)
    for origin, text in _texts(engine, draft):
        for line in text.splitlines():
            for source in sentences_of(origin, line, passages.get(line)):
                is_own_talk = not source.is_line and line in talk
                is_role = origin == "persona" and role.startswith(source.text)
                found.setdefault(source.text, replace(source, is_own_talk=is_own_talk, is_role=is_role))
    return list(found.values())


def sentences_of(origin: str, text: str, passage: Evidence | None = None) -> Iterator[Source]:
    """`passage` is the evidence that the text is, if it is any."""
    sentences = [sentence[:_MAX_CHARACTERS] for sentence in wording.sentences(text)]
    before, colon, _ = text.partition(": ")
    is_named = wording.content_words(before) <= wording.content_words(passage.source if passage else origin)
    headings, is_lore = f"{before}: " if colon and is_named else "", origin.startswith("lore")
    is_of_one_thing = is_lore and len(sentences) <= _SHORT_PASSAGE_SENTENCES
    keywords, is_restricted = (passage.keywords, passage.is_restricted) if passage else ((), False)
    for previous, sentence in zip(["", *sentences], sentences, strict=False):
        if is_lore and sentence.endswith("?") and sentence != sentences[-1]:
            continue
        if is_lore and previous.endswith("?"):  # as in an FAQ, where the question heads its answer
            yield Source(origin, f"{previous} {sentence}", "", f"{previous} ", is_lore, keywords, is_restricted)
            continue
        leans_back = claims.leans_back(sentence) or (is_of_one_thing and readers.points_back(sentence))
        lead = previous if leans_back else ""
        yield Source(origin, sentence, lead, headings, is_lore, keywords, is_restricted, previous)


def sentences_in(passages: Sequence[Evidence]) -> list[Source]:
    lines = ((each, line) for each in passages for line in each.text.splitlines())
    return [source for passage, line in lines for source in sentences_of(passage.source, line, passage)]


def pairs_with(source: Source, sources: Sequence[Source]) -> list[Source]:
    """It with the sentence after it, and with the one before it."""
    following = (each for each in sources if each.previous == source.text)
    return [replace(each, lead=each.previous) for each in (*following, source) if each.previous]


def introduction(persona: Persona) -> str:
    return f"My name is {persona.name}."


def _offers(engine: PersonaEngine, draft: Draft) -> Iterator[Source]:
    """What an open quest's offer tells is a line of the character's own, where it asks nothing of the visitor."""
    given = *prompts.traits(engine.persona), *engine.unlocked_for(draft.scene.speaker)
    for_pay = tuple(filter(readers.speaks_of_pay, wording.words(prompts.bare(draft.text))))  # an offer seldom says so
    for quest in engine.persona.all_quests.values():
        if quest.introduction in given:
            for source in sentences_of("persona", quest.offer):
                is_pay = wording.mentions(source.text, [quest.reward])
                is_line = is_pay or not claims.addresses_reader(source.spoken)
                yield replace(source, is_line=is_line, keywords=for_pay if is_pay else ())


def _own_talk(persona: Persona, draft: Draft) -> str:
    replies = (message.content for message in draft.history if message.role == "assistant")
    return "\n".join((persona.greeting, *(f"{each.visitor} {each.reply}" for each in persona.examples), *replies))


def _texts(engine: PersonaEngine, draft: Draft) -> Iterator[tuple[str, str]]:
    persona, visitor = engine.persona, draft.scene.speaker
    yield from ((each.source, each.text) for each in draft.evidence if each.source != f"memory:{QUESTION}")
    yield "lore", "\n".join((engine.standing_lore, *engine.visitor_state(visitor).unlocked))
    notes = (part.note for part in draft.step.parts if isinstance(part, Improvise))
    introductions = {quest.introduction for quest in persona.all_quests.values()}
    for text in (*prompts.traits(persona), *engine.unlocked_for(visitor), *notes):
        yield "persona", "" if text in introductions else wording.turned_around(text)
    yield "persona", f"{introduction(persona)}\n{persona.greeting}"
    yield from (("persona", f"{example.visitor} {example.reply}") for example in persona.examples)
    yield "scene", f"{draft.situation}\n{f'The visitor is called {visitor.name}.' if visitor.name else ''}"
    yield "scene", " ".join(f"I can {each.description} {', '.join(each.targets)}." for each in draft.actions)
    yield "memory", engine.visitor_state(visitor).recalled
    for message in draft.history:
        words = prompts.bare(message.content)
        yield from (("conversation", note) for note in prompts.notes_in(message.content))
        for sentence in wording.sentences(words):
            if message.role == "user" and told_of_themselves(sentence):
                yield "conversation", f'{_VISITOR_SAID}"{sentence}"'
            elif message.role != "user" and not (claims.denies(sentence) and claims.names(sentence)):
                yield "conversation", sentence  # a denial may have repeated a name that the visitor made up
    yield from (("scene", note) for note in prompts.notes_in(draft.text))


def subjects_of(sources: Sequence[Source]) -> set[str]:
    """The people and places of the lore, without those that belong to the character's own life or to the scene."""
    lore = " ".join(source.spoken for source in sources if source.origin.startswith("lore"))
    own = " ".join(source.text for source in sources if source.origin in ("persona", "scene"))
    return claims.capitalised(lore) - claims.topic_words(own)


def is_of_another(line: str, answer: Source, sources: Sequence[Source]) -> bool:
    """Whether the line asks about somebody or something that the lore names, but not in this answer."""
    if languages.current().capitalises_nouns:
        return False
    names = {name for each in sources if each.is_line for name in claims.names(each.spoken)} & subjects_of(sources)
    asked = claims.topic_words(line) & names
    return bool(asked) and not asked & words_of(answer.with_headings)


def may_mean_another(line: str, earlier: str, source: Source, sources: Sequence[Source]) -> bool:
    """Whether the line's "he" or "it" may stand for something in the `earlier` words that the source is not about."""
    if not (earlier and readers.points_back(line)) or (claims.addresses_reader(line) and not source.is_line):
        return False
    spoken_of = words_of(earlier) & _names_in_lore(sources) or words_of(earlier) - words_of(line)
    return not spoken_of & words_of(source.spoken)


def asks_only_of(line: str, source: Source) -> bool:
    """Whether the line has nothing in it but a name, as "Who is Ada?" has, and the source has that name."""
    is_impersonal = not (claims.addresses_reader(line) or readers.points_back(line))
    return is_impersonal and source.is_line and frozenset() < words_of(line) <= claims.capitalised(source.text)


def _names_in_lore(sources: Sequence[Source]) -> set[str]:
    return claims.capitalised(" ".join(source.spoken for source in sources if source.is_line))


def needs_context(line: str, sources: Sequence[Source]) -> bool:
    """ "How old is that?" does. "How old is that clock?" does not, if the lore has a clock."""
    lore = " ".join(source.spoken for source in sources if source.is_line)
    nouns = claims.capitalised(lore) | claims.topic_words(" ".join(_AFTER_ARTICLE.findall(lore)))
    rest = _POINTED_AT.sub(lambda found: "" if claims.topic_words(found[1]) & nouns else found[0], line)
    return readers.points_back(rest) and len(line.split()) <= _MAX_FOLLOW_UP_WORDS


def respelt(line: str, sources: Sequence[Source]) -> str:
    """With the sources' accents and capitals. Without them, the multilingual embeddings take a word for another."""
    if languages.current().is_english:
        return line
    spelling = {
        typed: word
        for source in sources
        for word in _INNER_WORD.findall(source.spoken)
        if wording.content_words(word) or word[0].isupper()
        for typed in languages.typed_forms(word)
    }
    return _WORD.sub(lambda word: spelling.get(word[0], word[0]), line)


def words_of(text: str) -> frozenset[str]:
    return _words_in(languages.current(), text)


@functools.lru_cache(4096)
def _words_in(language: languages.Language, text: str) -> frozenset[str]:
    return frozenset(claims.topic_words(text))


def told_of_themselves(sentence: str) -> bool:
    return claims.speaks_of_self(sentence) and not wording.asks(sentence)
