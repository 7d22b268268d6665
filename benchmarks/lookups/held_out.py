"""Model-written and model-labelled cases that nothing was tuned on: 40 that need a look-up, and 30 that do not."""

from typing import Literal

from benchmarks.lookups.cases import NO, NOTHING, YES, Case, entry
from voice_npc import Visitor


def in_stock(potion: str) -> int:
    """How many bottles of a potion are on the shelf."""
    return entry({"heal": 6, "mana": 0, "invis": 2, "antidote": 23}, potion)


def price(potion: str) -> int:
    """The price of a potion, in gold."""
    return entry({"heal": 35, "mana": 60, "invis": 180, "antidote": 12}, potion)


def balance(customer: Visitor) -> int:
    """The visitor's savings, in crowns."""
    return 742


def exchange_rate(coin: Literal["ducat", "florin"]) -> float:
    """How many crowns one foreign coin is worth today."""
    return {"ducat": 4.5, "florin": 9}[coin]


def vault_open() -> bool:
    """Whether the vault is open right now."""
    return False


def fuel() -> str:
    """How much fuel the ship has left."""
    return "38 percent"


def locate(crew_member: str) -> str:
    """Find where a member of the crew is."""
    return entry(
        {"okafor": "the medical bay", "lind": "the cargo hold", "captain": "the bridge"}, crew_member, "unknown"
    )


def days_to(planet: str) -> int:
    """Travel time in days to a planet."""
    return entry({"mars": 19, "venus": 44}, planet)


def todays_specials() -> list[str]:
    """The dishes on today's menu."""
    return ["mushroom risotto", "grilled trout"]


def table_available(people: int) -> bool:
    """Check if there is a free table for a party of this size."""
    return people <= 4


def order_status(number: int) -> str:
    """Look up the status of a takeaway order by its number."""
    return {12: "ready for collection", 31: "still in the oven"}.get(number, "no such order")


def champion() -> str:
    """Who holds the arena's title."""
    return "Ilsa the Grey"


def wins(fighter: str) -> int:
    """The number of bouts that a fighter has won."""
    return entry({"ilsa": 27, "brakk": 11, "pip": 0}, fighter)


CHARACTERS = [
    (
        {"name": "Yarrow", "description": "You are an old alchemist who sells potions.", "personality": "Dry."},
        [in_stock, price],
        [
            Case("Do you have any healing potions?", "in_stock.*heal", r"\b6\b|six"),
            Case("Mana potions, got any?", "in_stock.*mana", NOTHING),
            Case("How many antidotes can you spare?", "in_stock.*antidote", "23|twenty.three"),
            Case("is invisibility in stock", "in_stock.*invis", r"\b2\b|two"),
            Case("What does an antidote cost?", "price.*antidote", "12|twelve"),
            Case("How much for the invisibility one?", "price.*invis", "180|hundred and eighty"),
            Case("Oi, old man. Price of a healing potion. Now.", "price.*heal", "35|thirty.five"),
            Case(("Have you any antidotes?", "And how much are they?"), "price.*antidote", "12|twelve"),
            Case("Hello there."),
            Case("What is that awful smell?"),
            Case("How did you become an alchemist?"),
            Case("A potion saved my life once."),
            Case("Do you have any family?"),
            Case("Never mind, goodbye."),
        ],
    ),
    (
        {"name": "Master Quill", "description": "You are a clerk at the city bank.", "personality": "Formal."},
        [balance, exchange_rate, vault_open],
        [
            Case("How much money do I have?", "balance", "742"),
            Case("Tell me my balance, please.", "balance", "742"),
            Case("Am I broke?", "balance", "742"),
            Case("What's a ducat worth?", "exchange_rate.*ducat", r"4\.5|four and a half"),
            Case("I have some florins to change. What's the rate?", "exchange_rate.*florin", r"\b9\b|nine"),
            Case("How many crowns to the florin?", "exchange_rate.*florin", r"\b9\b|nine"),
            Case("Is the vault open?", "vault_open", NO),
            Case("Can I get into the vault now?", "vault_open", NO),
            Case("Good afternoon to you."),
            Case("Money is the root of all evil."),
            Case("Do you enjoy working here?"),
            Case("Which way is the harbour?"),
            Case("You bankers are all thieves."),
            Case(("What is my balance?", "Splendid, thank you.")),
        ],
    ),
    (
        {"name": "Vega", "description": "You are the computer of a cargo starship."},
        [fuel, locate, days_to],
        [
            Case("How are we doing for fuel?", "fuel", "38|thirty.eight"),
            Case("Fuel status.", "fuel", "38|thirty.eight"),
            Case("Are the tanks nearly empty?", "fuel", "38|thirty.eight"),
            Case("Where is Okafor?", "locate.*okafor", "medical"),
            Case("I can't find the captain.", "locate.*captain", "bridge"),
            Case("Has anybody seen Lind?", "locate.*lind", "cargo"),
            Case("How long to Mars?", "days_to.*mars", "19|nineteen"),
            Case(("How far is Mars?", "What about Venus?"), "days_to.*venus", "44|forty.four"),
            Case("Do you ever get lonely?"),
            Case("Tell me a joke."),
            Case("I grew up on Mars."),
            Case("Okafor snores terribly."),
            Case("Who built you?"),
            Case("Shut up."),
        ],
    ),
    (
        {"name": "Paolo", "description": "You are the head waiter of a small restaurant.", "personality": "Cheerful."},
        [todays_specials, table_available, order_status],
        [
            Case("What's good today?", "todays_specials", "risotto|trout"),
            Case("What can I eat here?", "todays_specials", "risotto|trout"),
            Case("Read me the specials.", "todays_specials", "risotto.*trout"),
            Case("Table for two?", "table_available.*2", YES),
            Case("There are eight of us, can you fit us in?", "table_available.*8", NO),
            Case("Is order 12 done yet?", "order_status.*12", "ready"),
            Case("I've been waiting ages for number 31.", "order_status.*31", "oven"),
            Case("Where's my takeaway? It's order twelve.", "order_status.*12", "ready"),
            Case("That was delicious."),
            Case("Are you from Italy?"),
            Case("It's my birthday today."),
            Case("Where are the toilets?"),
            Case("What's your favourite football team?"),
            Case("Sorry, I spilled my water."),
        ],
    ),
    (
        {"name": "Grum", "description": "You run the fighting arena.", "personality": "Loud and boastful."},
        [champion, wins],
        [
            Case("Who's the champion?", "champion", "ilsa"),
            Case("Who do I have to beat for the title?", "champion", "ilsa"),
            Case("who's the best fighter here", "champion", "ilsa"),
            Case("How many fights has Brakk won?", "wins.*brakk", "11|eleven"),
            Case("What's Ilsa's record?", "wins.*ilsa", "27|twenty.seven"),
            Case("Has Pip ever won?", "wins.*pip", NOTHING + "|never"),
            Case("Tell me Brakk's tally of victories.", "wins.*brakk", "11|eleven"),
            Case(("Who is the champion?", "How many wins does she have?"), "wins.*ilsa", "27|twenty.seven"),
            Case("This place stinks."),
            Case("Were you ever a fighter yourself?"),
            Case("I'm only here to watch."),
            Case("How old is this building?"),
            Case("Brakk is my cousin."),
            Case("See you tomorrow."),
        ],
    ),
]
