"""The words with which a character's replies to small talk begin. A small model goes on well from the right ones."""

from typing import Annotated

from pydantic import Field, StringConstraints

from voice_npc.util.documents import Table

_Words = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"\w", max_length=80)]
_Choice = Annotated[tuple[_Words, ...], Field(max_length=40)] | None


class Openings(Table):
    """By what the visitor's line does. With an empty list, the model begins as it likes."""

    greeting: _Choice = None
    parting: _Choice = None
    teasing: _Choice = None
    kindness: _Choice = None
    good_news: _Choice = None
    bad_news: _Choice = None
    news: _Choice = None
    acknowledgement: _Choice = None
    """For a mere "ah right"."""
    reaction: _Choice = None
    """For surprise or dismay at the last reply."""
    idea: _Choice = None
    """For a wish that words alone can meet, such as a joke, a name or advice."""
    favour: _Choice = None
    """For a deed that the character has no action for."""
    help: _Choice = None
    """For a call for help that does not say with what."""
    question: _Choice = None
    """For a question of general knowledge to a free character."""
    rumour: _Choice = None
    """For what a free character is said to have done."""
    other: _Choice = None

    @property
    def text(self) -> str:
        return "\n".join(words for _, choice in self for words in choice or ())


_FRIENDLY = Openings(
    greeting=("Hello", "Hi there", "Greetings", "Welcome"),
    parting=("Goodbye", "Bye", "Farewell", "Take care", "See you", "Safe travels"),
    teasing=("That's a bit unfair", "That's harsh", "That's not fair", "That's not nice", "Ouch"),
    bad_news=("That sounds hard", "That must be", "I'm sorry to hear that", "Oh dear"),
    news=("That sounds", "That must be", "What a"),
    acknowledgement=("Anything else?", "Is there anything else?", "Anything else on your mind?"),
    reaction=("Yes, indeed.", "It's true.", "I know."),
    idea=("How about", "Here's one:", "Try this:"),
    favour=("Sorry, I can't", "I'm afraid I can't", "I'm sorry, I can't"),
    help=("What do you need?", "Tell me what you need.", "What can I do for you?"),
)
_FORMAL = _FRIENDLY.model_copy(
    update={
        "greeting": ("Hello",),
        "parting": ("Goodbye", "Take care"),
        "teasing": ("I'm sorry you feel that way", "I'm doing my best"),
        "news": (),
        "acknowledgement": ("Is there anything else?", "Do you have any other questions?"),
    }
)
USUAL = {"lore": _FRIENDLY, "strict": _FORMAL, "free": Openings()}
"""By grounding, wherever a character has none of its own. The model needs no help with good news or kindness."""
