"""`voice-npc demo`"""

import contextlib
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from voice_npc.cli import options
from voice_npc.cli.console import note, show

if TYPE_CHECKING:
    from voice_npc.audio import Samples

# The visitor's voice slurs some words, such as "a lantern". A test checks that these are heard exactly.
QUESTIONS = (
    "Good morning! What do you sell in this shop?",
    "How much do you want for the boots?",
    "Where can I find a bed for the night?",
)


def demo(
    output: options.Output = Path("conversation.wav"),
    inputs: options.Inputs = None,
    persona: Annotated[str, Option(metavar="NAME", help="A name or a path.")] = "shopkeeper_ada",
    stt: options.Stt = None,
    llm: options.Llm = None,
    tts: options.Tts = None,
    mode: options.Mode = "cascade",
    events: options.Events = None,
    lore: options.Lore = None,
    data_dir: options.DataDir = None,
) -> None:
    """Start a local world, spawn an NPC, and have a visiting avatar question it aloud."""
    from voice_npc.cli.models import needed_for_demo
    from voice_npc.cli.reporting import reported
    from voice_npc.cli.running import run
    from voice_npc.cli.unheard import explaining_unheard
    from voice_npc.errors import VoiceNPCError
    from voice_npc.npc import SmartNPC
    from voice_npc.providers.local.catalog import SECOND_VOICE, voice_recipe
    from voice_npc.providers.local.store import ensure_all
    from voice_npc.runtime.pipeline import STAGES
    from voice_npc.settings import load_settings
    from voice_npc.transports.files import Recordings, read_recordings
    from voice_npc.world.visitor import visit

    async def play() -> None:
        # The visitor is made up afresh each time, so there is nobody to remember.
        npc = SmartNPC(
            persona, stt=stt, llm=llm, tts=tts, mode=mode, lore=lore, memory=False, data_dir=data_dir, output=output
        )
        recordings, settings = await read_recordings(inputs or ()), load_settings()
        choices = {stage: {"stt": stt, "llm": llm, "tts": tts}[stage] for stage in STAGES[mode.lower()]}
        needed = [*needed_for_demo(settings, choices), *[voice_recipe(SECOND_VOICE)] * (not inputs)]
        await ensure_all(needed, settings.voice_npc_models_dir)  # together, so that their total is told first
        script = Recordings(recordings or await _spoken_questions())
        async with reported([npc], events), explaining_unheard(npc, script, inputs or ()):
            await npc.spawn()
            assert npc.world is not None
            note(f"{npc.name} stands in a local world at {npc.world}. A visitor walks up.")
            heard_s = await visit(npc.world, script, lambda: npc.status.state)
        if not heard_s:
            raise VoiceNPCError(f"The visitor heard no answer from {npc.name}. What {npc.name} heard is in {output}.")
        show(f"The visitor heard {heard_s:.1f} s of speech over the wire. The conversation is in {output}.")

    options.refuse_overwriting([*(inputs or ()), *(lore or ())], output, events)
    run(play())


async def _spoken_questions() -> list["Samples"]:
    from voice_npc.audio import SAMPLE_RATE_HZ
    from voice_npc.audio.resampler import resample
    from voice_npc.providers.local.catalog import SECOND_VOICE
    from voice_npc.providers.local.piper import LocalSpeaker
    from voice_npc.providers.voices import VoiceChoice
    from voice_npc.settings import load_settings

    speaker = LocalSpeaker(SECOND_VOICE, load_settings())
    async with contextlib.AsyncExitStack() as stack:
        await speaker.open()
        stack.push_async_callback(speaker.close)
        clips = [clip for question in QUESTIONS async for clip in speaker.speak(question, VoiceChoice())]
    return [resample(clip.samples, clip.rate_hz, SAMPLE_RATE_HZ) for clip in clips]
