"""Personas as a writer's files."""

import textwrap
from pathlib import Path


def written(name, text="", folder="."):
    (path := Path(folder, f"{name.lower()}.toml")).parent.mkdir(exist_ok=True)
    path.write_text(f'name = "{name}"\ndescription = "You live here."\ngrounding = "free"\n{textwrap.dedent(text)}')
    return str(path)


async def changes(npc):
    """Of an NPC that has been closed."""
    return [(each.name, each.value, each.speaker_id) async for each in npc.events() if each.type == "story"]
