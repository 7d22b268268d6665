"""What a conversation needs from a provider. Any object with these methods will do; there is nothing to inherit.

A provider raises `ProviderError` for every failure that it can name; any other exception also costs only the turn. It
may be shared: each `open` is paired with one `close`.
"""

from collections.abc import AsyncGenerator, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from voice_npc.audio import RECOGNITION_RATE_HZ, Samples
from voice_npc.events import Event
from voice_npc.language.visemes import Timings
from voice_npc.providers.voices import VoiceChoice

SMALL_MODEL_PARAMETERS = 6.5e9
FRAME_SAMPLES = 512
FRAME_S = FRAME_SAMPLES / RECOGNITION_RATE_HZ
PRE_ROLL_FRAMES = round(0.7 / FRAME_S)
"""What a recogniser keeps from before a voice, since the detector can miss a whole quiet first word."""


class Provider(Protocol):
    async def open(self) -> None: ...

    async def close(self) -> None: ...


class VoiceDetector(Protocol):
    def speech_probability(self, frame: Samples) -> float:
        """Judges the next 32 ms at 16 kHz. It runs on the event loop, so it takes a fraction of a millisecond."""


@dataclass(frozen=True, slots=True)
class Frame:
    """32 ms of what the NPC hears, at 16 kHz."""

    samples: Samples
    """After gain control."""
    raw: Samples
    """Before it, for a recogniser that has a whole clip and can level it without a gain that is still settling."""
    speech_probability: float
    voiced: bool
    """The detector's verdict on this frame alone."""
    in_speech: bool
    """The same, but bridging the gaps between words."""
    overheard: bool = False
    """Another NPC hears this better and will pass it on, so a recogniser may spare itself the work."""


@dataclass(frozen=True)
class Started:
    pass


@dataclass(frozen=True)
class Partial:
    text: str


@dataclass(frozen=True)
class MaybeEnded:
    text: str
    await_end: bool = False
    """Set by a recogniser that judges endings itself, and will report `TurnEnded` or `Resumed` unasked."""


@dataclass(frozen=True)
class Resumed:
    pass


@dataclass(frozen=True)
class Ended:
    text: str


TurnEnded = Ended  # the name that the package uses, since an event is called `Ended` too
TurnReport = Started | Partial | MaybeEnded | Resumed | TurnEnded
"""Every text is the whole of what was said since the last `TurnEnded`. It is empty for a noise."""


class Recognition(Protocol):
    """One NPC's stream of speech."""

    def feed(self, frame: Frame) -> None: ...

    def end_turn(self) -> None:
        """Asks for `TurnEnded` with the words so far. Later words belong to the next turn."""

    async def run(self) -> None:
        """Does the slow work, until cancelled."""


class SpeechToText(Provider, Protocol):
    def listen(self, report: Callable[[TurnReport], None], names: Sequence[str]) -> Recognition:
        """`names` are words to expect, so that they are spelt right. `languages.current()` is the one to expect."""


@dataclass(frozen=True, kw_only=True)
class Capabilities:
    """What a language model declares in its `capabilities` attribute. One that has none gets these defaults."""

    context_tokens: int = 4096
    tools: bool = False
    """It takes `Prompt.tools`, and messages with calls and their results."""
    schemas: bool = False
    """It enforces `Prompt.choices` and `Prompt.schema`."""
    odds: bool = False
    """It says how likely each of `Prompt.choices` was, through `Prompt.report_odds`."""
    prompt_token_ms: float = 30
    """The time that it takes to read a token that is not in its cache."""
    concurrency: int | None = None
    """How many requests it works on at once. None leaves that to VOICE_NPC_MAX_REQUESTS."""
    small: bool = True
    """It has under `SMALL_MODEL_PARAMETERS`, so examples, patterns and embeddings may help it to judge."""
    parameters: float = 0
    """About how many it has, if it is embedded. The models that help it are chosen to suit."""
    languages: tuple[str, ...] | None = None
    """The codes of those that it speaks. None is taken to mean any."""
    adapted: bool = False
    """It has an adapter for `Prompt.adapted`, which has taught it to say when it does not know."""

    def speaks(self, code: str) -> bool:
        return self.languages is None or code in self.languages

    @property
    def reads_slowly(self) -> bool:
        return self.prompt_token_ms > 5


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: Mapping[str, Any]
    """A JSON Schema."""


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str
    """As the model wrote them, which should be a JSON object."""


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    jpeg: bytes = field(default=b"", repr=False)
    """A picture that comes before the words, for a vision model."""
    calls: tuple[ToolCall, ...] = ()
    """The calls that an assistant's message makes, or the one that a tool's message answers."""


@dataclass(frozen=True)
class Prompt:
    messages: tuple[Message, ...]
    thread: str = ""
    """Prompts with the same thread continue one conversation, so a cache can keep them together."""
    max_tokens: int = 100
    temperature: float | None = None
    brief: bool = False
    """A sentence or two is wanted. For providers whose models need more than being told so."""
    choices: tuple[str, ...] = ()
    """The answer should be exactly one of these. A provider that can enforce that does."""
    schema: Mapping[str, Any] | None = None
    """The answer should be JSON of this schema, which the messages also state. A provider may enforce it."""
    background: bool = False
    """Nobody will ever wait for it."""
    is_live: Callable[[], bool] = lambda: True
    """False while this is a draft that nobody is waiting for yet."""
    whole: bool = False
    """No word of the answer is used before all of it has come."""
    tools: tuple[Tool, ...] = ()
    report_calls: Callable[[Sequence[ToolCall]], object] = lambda calls: None
    """Takes all the calls that the model made, just before its stream ends."""
    report_odds: Callable[[Mapping[str, float]], object] = lambda odds: None
    """Takes the probability of each of `choices`, which add up to 1, just before the stream ends."""
    emit: Callable[[Event], object] = lambda event: None
    """Reports an event as the NPC that asked."""
    lasting: bool = False
    """Nothing before its last message comes from a visitor, so that part may be kept for the next run. With
    `choices`, the same holds for all of it, and their odds may be kept too."""
    adapted: bool = False
    """It asks for a character's reply or choice of action, in the form that the default model's adapter has learnt."""
    openings: tuple[str, ...] = ()
    """The reply should begin with one of these, and stop there if that ends in "." or "?". A provider may see to it."""


class LanguageModel(Provider, Protocol):
    async def prepare(self, prompt: Prompt) -> None:
        """A hint that this prompt is coming. Its last message is the visitor's so far, and may still be empty."""

    def stream(self, prompt: Prompt) -> AsyncGenerator[str, None]: ...


@dataclass(frozen=True, slots=True)
class Clip:
    samples: Samples
    rate_hz: int
    timings: Timings | None = None
    """For a clip that is a whole phrase, in seconds from its start. Without them, they are estimated."""


class TextToSpeech(Provider, Protocol):
    """One that prefers few long requests may have a `gather_above_s`: with more speech than that in hand, phrases
    are joined."""

    async def prepare(self, voice: VoiceChoice) -> None:
        """Makes the voice ready to speak."""

    def speak(self, text: str, voice: VoiceChoice) -> AsyncGenerator[Clip, None]: ...
