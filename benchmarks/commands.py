"""How often the arena understands a line: whom it is for, and which command it is, if any.

The lines are model-written and model-labelled. Nothing is tuned on the held-out ones.
"""

import asyncio

from benchmarks.report import arguments, progress, publish
from tests.support.stand_ins import ScriptedModel
from voice_npc.arena.game import CHART, ROLES
from voice_npc.sight import Agent, Troupe

# Each is whom, what, and the line. No name means everyone, or for talk, whoever is nearest.
LINES = {
    "tuning": """
        ally|come|ally get over here quick
        wanderer|come|could the wanderer come to me
        hostile|flee|hostile quit it and go bother someone else
        hostile|flee|stay back hostile
        |stop|everybody hold still
        ally|stop|ally wait a sec
        wanderer|dance|wanderer give us a dance would you
        ally|collect|ally grab the gold
        ally|go blue zone|ally wait in the blue corner
        hostile|go orange zone|send hostile to the orange bit
        |jump|all of you jump for joy
        ally||ally how many coins have you got
        ||this blue floor is ugly
        hostile||hostile why do you hate me
        wanderer||nice moves wanderer
        ally|come|ally I need you over here
        ally|come|hey ally, walk to me would you
        wanderer|come|wanderer come keep me company
        hostile|come|come at me hostile
        |come|everyone to me, now
        ally|come|ask ally to follow me
        hostile|flee|hostile, shove off
        hostile|flee|get off my back hostile
        hostile|flee|hostile will you stop following me around
        wanderer|flee|wanderer you're too close, move away
        |flee|all of you scatter
        ally|stop|ally don't take another step
        |stop|no moving, anybody
        wanderer|stop|wanderer hang on right there
        hostile|stop|make hostile stand still
        |stop|everyone stay exactly where you are
        ally|dance|ally let's have a little dance
        wanderer|dance|wanderer, get your groove on
        |dance|everybody dance now
        hostile|jump|hostile do a big leap
        ally|jump|can you hop up and down ally
        ally|collect|ally go get yourself a coin
        wanderer|collect|wanderer collect the gold over there
        ally|collect|ally, snag that coin for me
        |collect|everyone look for coins
        ally|go pink zone|ally off you go to the pink area
        hostile|go blue zone|hostile go sit in the blue zone and stay there
        wanderer|go orange zone|wanderer make your way over to the orange own
        ally|go blue zone|I want ally in the blue square
        |go pink zone|everybody run to pink
        hostile|go orange zone|hostel, walk to the orange stone
        wanderer|go blue zone|wander head towards blue please
        ally||ally, are you having fun?
        wanderer||wanderer what's in the pink zone
        hostile||you'll never catch me hostile
        ||I just found two coins
        ally||ally do you ever stop moving
        ||how do I jump
        wanderer||thanks for the dance wanderer
        hostile||hostile you look angry
        ally|come|ally run to me
        wanderer|come|wanderer, over this way please
        hostile|come|hostile come and get me
        ally|come|get ally to come to where I'm standing
        |come|you all come back to me
        wanderer|come|would you mind walking with me wanderer
        hostile|flee|hostile go pick on somebody your own size
        hostile|flee|hostile, back right off
        ally|flee|ally give me some room
        hostile|flee|stop hunting me hostile
        |flee|everybody get far away from me
        ally|stop|ally halt where you are
        hostile|stop|hostile not one more step
        |stop|everyone just stand there for a moment
        wanderer|stop|wanderer quit walking
        ally|stop|tell ally to wait
        ally|dance|ally do a victory dance
        hostile|dance|hostile, dance with me
        |dance|let's all have a boogie
        wanderer|jump|wanderer jump twice
        ally|jump|ally, spring up in the air
        ally|collect|ally there's gold behind you, get it
        wanderer|collect|wanderer bring me a coin
        |collect|pick up some coins everybody
        hostile|collect|hostile try to take a coin
        ally|go orange zone|ally hurry to the orange zone
        wanderer|go pink zone|wanderer, go hide in the pink corner
        hostile|go blue zone|hostile go to the blue phone
        |go orange zone|everyone gather at orange
        ally|go pink zone|could you stand on the pink floor ally
        ally||ally what's your plan
        hostile||hostile you nearly got me there
        wanderer||wanderer have you seen the blue zone
        ||there are coins everywhere
        ally||ally is it hard to jump
        ||I'm going to stop for lunch soon
        hostile||why do you run so fast hostile
        wanderer||wanderer, tell me about yourself
        ||who built this place
        ally||good work ally
        ally|come|ally, I could use you over here
        wanderer|come|wanderer get a move on and come to me
        hostile|come|over here hostile, if you dare
        |come|everybody close in on me
        ally|come|have ally walk back to me
        wanderer|come|wanderer stick close
        ally|come|ally come hear a second
        hostile|flee|hostile clear out of here
        hostile|flee|oi hostile, hop it
        hostile|flee|hostile would you kindly leave me in peace
        ally|flee|ally you're standing on my toes, back away
        wanderer|flee|tell wanderer to go away
        |flee|everyone keep away from me please
        hostile|flee|quit breathing down my neck hostile
        ally|stop|ally that's far enough
        wanderer|stop|wanderer, stand perfectly still
        hostile|stop|hostile freeze right now or else
        |stop|nobody take another step
        ally|stop|ally can you wait there for a bit
        |stop|all of you stop dead
        wanderer|stop|hold your horses wanderer
        ally|dance|ally, how about a dance
        wanderer|dance|wanderer do the moonwalk
        |dance|everyone start boogying
        hostile|dance|i want to see hostile dance
        ally|jump|ally jump as high as the wall
        wanderer|jump|wanderer give us a big bounce
        |jump|everybody leap
        hostile|jump|hostile hop on one leg
        ally|collect|ally go and grab that gold by the wall
        wanderer|collect|wanderer make yourself useful and find coins
        |collect|everyone get as many coins as possible
        ally|collect|quick ally the coin
        hostile|collect|hostile why not pick up a coin instead
        ally|go blue zone|ally take yourself off to the blue zone
        wanderer|go orange zone|wanderer, wait for me in the orange area
        hostile|go pink zone|hostile get in the pink bit
        |go blue zone|everybody head for blue
        ally|go orange zone|ally go two the orange sown
        wanderer|go pink zone|can wanderer go over to pink
        ally||ally you're doing great
        hostile||hostile what did I ever do to you
        wanderer||wanderer where have you been
        ||the orange zone looks warm
        ||I nearly had that coin
        ally||ally do you know any dances
        hostile||you jump like a frog hostile
        ||how many points do I need
        wanderer||sorry wanderer I bumped into you
        ||I think I'll go and stand in the corner
    """,
    "held_out": """
        ally|come|ally get back here this instant
        wanderer|come|wanderer would you come and stand next to me
        hostile|come|come on then hostile, chase me
        |come|everyone follow me
        ally|come|I'd like ally to come over
        wanderer|come|wanderer this way, hurry
        ally|come|ally don't wander off, come to me
        hostile|flee|hostile go away and stay away
        hostile|flee|hostile I've had enough of you, leave
        hostile|flee|get the hell away from me hostile
        ally|flee|ally move, you're blocking me
        wanderer|flee|wanderer run before he gets you
        |flee|everybody back away slowly
        hostile|flee|hostile stop running after me
        ally|stop|ally stop right where you're standing
        wanderer|stop|wanderer don't move an inch
        hostile|stop|hostile, time out, stand still
        |stop|everyone hold on a second
        ally|stop|ally wait there until I say
        |stop|freeze, the lot of you
        wanderer|stop|ask wanderer to stop walking around
        ally|dance|ally show off your dancing
        wanderer|dance|wanderer do a silly dance for us
        |dance|dance party everybody
        hostile|dance|go on hostile, shake a leg and dance
        ally|jump|ally do a couple of jumps
        wanderer|jump|wanderer can you leap for me
        |jump|everybody jump on three
        hostile|jump|hostile bounce around a bit
        ally|collect|ally pick up that coin in front of you
        wanderer|collect|wanderer go find us some gold
        |collect|grab all the coins guys
        ally|collect|ally we need points, get a coin
        hostile|collect|hostile go chase coins
        ally|go blue zone|ally run across to the blue zone
        wanderer|go orange zone|wanderer I want you on the orange square
        hostile|go pink zone|hostile go and wait in pink
        |go orange zone|all of you into the orange zone now
        ally|go pink zone|ally walk to the pink sown
        wanderer|go blue zone|wanderer could you check the blue corner
        ally||ally thanks for your help
        hostile||hostile do you ever give up
        wanderer||wanderer what are you looking for
        ||I can see the pink zone from here
        ||that was my coin
        ally||ally where did you learn those moves
        hostile||you're too slow to catch me hostile
        ||is there a time limit
        wanderer||wanderer you look lost
        ||I keep jumping by accident
    """,
}


async def measure(options):
    cases, right = [line.strip().split("|") for line in LINES[options.set].strip().splitlines()], 0
    async with Troupe(
        [Agent(name, None, None) for name in ROLES], vision=ScriptedModel(), director=False, chart=CHART
    ) as troupe:
        for name, meant, line in cases:
            names, command = await troupe.understand(line, (0, 0))
            found = (
                " ".join(names) * (len(names) < len(ROLES)),
                f"{command.verb} {command.place}".strip() if command else "",
            )
            right += found == (name, meant)
            if found != (name, meant):
                progress(f"{line}: {found}")
    return {"understood": f"{right} of {len(cases)}"}


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--set", default="held_out", choices=LINES)
    options = parser.parse_args()
    publish(asyncio.run(measure(options)), options.json)
