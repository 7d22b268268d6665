"""An NPC inside a plain game loop with no asyncio. The player types a line, or says a 16-bit recording:

python samples/game_loop.py [RECORDING]
"""

import sys
import time

import soundfile

from voice_npc import GameTransport, SmartNPC

FRAMES_PER_S = 30

voice, rate = soundfile.read(sys.argv[1], dtype="int16", always_2d=True) if sys.argv[1:] else (None, 48_000)
game = GameTransport(rate, actions={"open_shop": "show the visitor your goods"})

with SmartNPC("shopkeeper_ada").running(game):
    game.set_scene(speaker="Brin", situation="It is raining.")
    if voice is None:
        game.feed_text("Could I see what you have for sale?")

    frame, played_bytes, answered = 0, 0, False
    while not answered and frame < 120 * FRAMES_PER_S:
        time.sleep(1 / FRAMES_PER_S)  # here a game would draw
        if voice is not None:
            game.feed_audio(voice[frame * rate // FRAMES_PER_S : (frame + 1) * rate // FRAMES_PER_S, 0].tobytes())
        frame += 1

        played_bytes += len(game.drain_audio())  # and here hand the bytes to its mixer
        for event in game.drain_events():
            if event.type in ("heard", "said"):
                print(f"{event.type}: {event.text}")
            answered |= event.type == "said"
        for act in game.drain_actions():
            print(f"action: {act.action}")

print(f"played {played_bytes / 2 / rate:.1f} s")
