"""Model-written and model-labelled cases, which the prompts were tuned on."""

from typing import Literal

from benchmarks.lookups.cases import NO, NOTHING, YES, Case, entry
from voice_npc import Visitor


def stock(item: str) -> int:
    """How many of an item are in stock."""
    return entry({"arrow": 0, "bow": 3, "string": 17, "quiver": 8}, item)


def weather() -> str:
    """Tomorrow's weather."""
    return "heavy snow"


def room_free(kind: Literal["single", "double"]) -> bool:
    """Whether a room of this kind is free tonight."""
    return kind == "double"


def tab(guest: Visitor) -> int:
    """How many coins the visitor owes."""
    return 14


def departure(destination: str) -> str:
    """When the next train to a destination leaves."""
    return entry({"york": "9:40", "leeds": "11:15"}, destination, "there is no such train")


def platform(destination: str) -> int:
    """Which platform the train to a destination leaves from."""
    return entry({"york": 4, "leeds": 7}, destination)


def wanted() -> list[str]:
    """List the outlaws who are wanted."""
    return ["Red Meg", "Tobias Crane"]


def bounty(outlaw: str) -> int:
    """Get the reward in dollars for an outlaw."""
    return entry({"meg": 500, "crane": 250}, outlaw)


CHARACTERS = [
    (
        {"name": "Fen", "description": "You are a fletcher with a small shop."},
        [stock],
        [
            Case("Any arrows left?", "stock.*arrow", NOTHING),
            Case("How many bows have you got?", "stock.*bow", "3|three"),
            Case("I need ten bowstrings, do you have enough?", "stock.*string", "17|seventeen|3|three"),
            Case("got quivers", "stock.*quiver", "8|eight"),
            Case("Do you sell shields?", "stock.*shield", NOTHING),
            Case(("How many bows are there?", "And quivers?"), "stock.*quiver", "8|eight"),
            Case("Good morning!"),
            Case("Who taught you to make arrows?"),
            Case("How many children do you have?"),
            Case("My brother broke his bow last week."),
            Case("You're a swindler."),
            Case(("Any bows?", "Thanks, I'll think about it.")),
        ],
    ),
    (
        {"name": "Marta", "description": "You keep a mountain inn.", "personality": "Warm and talkative."},
        [weather, room_free, tab],
        [
            Case("Will it be dry tomorrow?", "weather", "snow"),
            Case("What's the forecast?", "weather", "snow"),
            Case("Have you a single room for tonight?", "room_free.*single", NO),
            Case("My wife and I need a bed.", "room_free.*double", YES),
            Case("What do I owe you?", "tab", "14|fourteen"),
            Case("Let me settle my bill.", "tab", "14|fourteen"),
            Case("What a lovely fire."),
            Case("How long have you run this place?"),
            Case("I hate the rain."),
            Case("Tell me a story."),
            Case("Where is the privy?"),
        ],
    ),
    (
        {"name": "Colin", "description": "You work at a railway station's help desk."},
        [departure, platform],
        [
            Case("When's the next train to York?", "departure.*york", "9:40"),
            Case("Which platform for Leeds?", "platform.*leeds", "7|seven"),
            Case("um I have to get to Leeds, what time can I go", "departure.*leeds", "11:15"),
            Case(("When does the York train go?", "Where does it leave from?"), "platform.*york", "4|four"),
            Case("Is there a train to Paris?", "departure.*paris", NO),
            Case("Do you like your job?"),
            Case("York is a beautiful city."),
            Case("Where can I get a coffee?"),
            Case("Thank you, goodbye."),
        ],
    ),
    (
        {"name": "Sheriff Boone", "description": "You are the sheriff of a frontier town.", "personality": "Gruff."},
        [wanted, bounty],
        [
            Case("Who are you hunting these days?", "wanted", "meg.*crane"),
            Case("What's on Red Meg's head?", "bounty.*meg", "500|five hundred"),
            Case("How much if I bring in Crane?", "bounty.*crane", "250"),
            Case("Show me the wanted list.", "wanted", "meg.*crane"),
            Case("Nice hat."),
            Case("What's your name?"),
            Case("Are you afraid of anything?"),
            Case("I just rode in from Tulsa."),
        ],
    ),
]
