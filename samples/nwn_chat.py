"""Chat to the Neverwinter Nights bridge without the game. Start Redis and `voice-npc nwn run`, then:

python samples/nwn_chat.py [REDIS_URL]

Type a line, /bow, /taunt, /cheer or /attack. Never use a running game's Redis: this would take its replies.
"""

import json
import sys
import uuid

import redis

GESTURES = {"/bow": "bows to you", "/taunt": "taunts you", "/cheer": "cheers"}
INN = {
    "npc": {
        "id": "elrendur",
        "object": "1",
        "name": "Elrendur",
        "strategy": 1,
        "persona": "You are the weary keeper of a dockside inn.",
        "stores": ["inn_store"],
        "quests": ["cellar_rats"],
    },
    "player": {"id": "terminal", "name": "Brin", "race": "Elf", "alignment": "Chaotic Good", "class": "Wizard"},
    "location_context": "The taproom.",
    "nearby": ["Wine Cup", "Wooden Stool"],
}

queues = redis.Redis.from_url(sys.argv[1] if sys.argv[1:] else "redis://127.0.0.1:6380", socket_timeout=130)
for line in filter(None, map(str.strip, sys.stdin)):
    kind = "pain" if line == "/attack" else "emote" if line in GESTURES else "chat"
    request = {"v": 1, "id": uuid.uuid4().hex, "boot": "terminal", "kind": kind, "message": GESTURES.get(line, line)}
    try:
        queues.rpush("nwn_to_llm", json.dumps(request | INN))
        popped = queues.blpop(["llm_to_nwn"], timeout=120)
    except redis.RedisError as error:
        sys.exit(f"{error} Start one with: redis-server --port 6380 --bind 127.0.0.1")
    if not popped:
        sys.exit("No reply. Is `voice-npc nwn run` running?")
    reply = json.loads(popped[1])
    print(f"Elrendur: {reply['speech']}  [{reply['emotion']}, {reply['action']} {reply['action_target']}".strip() + "]")
