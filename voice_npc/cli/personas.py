"""`voice-npc personas ...`"""

import contextlib
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from voice_npc.cli import options
from voice_npc.cli.console import note, show
from voice_npc.errors import InputError, TransportError

if TYPE_CHECKING:
    from voice_npc.personas.persona import Persona

app = Typer(help="List, read, write, check, import and hear personas.", no_args_is_help=True, rich_markup_mode=None)

_Persona = Annotated[str, Argument(metavar="PERSONA", help="A name or a path.")]
_To = Annotated[Path, Option(metavar="DIR", help="Where its folder is made.")]


@app.command("list")
def list_personas() -> None:
    """Show the personas that can be named."""
    from voice_npc.personas.files import available, casts, load_persona

    for name, paths in casts().items():
        show(f"{name:18} A cast: {', '.join(Path(path).stem for path in paths)}")
    for name in sorted(available()):
        try:
            persona = load_persona(name)
            show(f"{name:18} {persona.name}: {persona.description[:100]}")
        except InputError as error:
            show(f"{name:18} cannot be used: {error}", "red")


@app.command("show")
def show_persona(persona: _Persona) -> None:
    """Show a persona's settings, and the prompt that is made of them."""
    import tomli_w

    from voice_npc.personas import prompts
    from voice_npc.personas.files import load_persona, locate
    from voice_npc.scene import Visitor

    loaded = load_persona(persona)
    settings = tomli_w.dumps(loaded.model_dump(mode="json", exclude_defaults=True), multiline_strings=True)
    prompt = "\n".join(f"{message.role}: {message.content}" for message in prompts.opening(loaded, Visitor()))
    for line in (f"# {locate(persona)}", *settings.splitlines(), "", "# The prompt, before any lore:"):
        show(line)
    for line in prompt.splitlines():
        show(f"# {line}", "dim")


@app.command()
def new(
    name: Annotated[str, Argument(metavar="NAME")],
    like: Annotated[str | None, Option("--from", metavar="PERSONA", help="Start from a copy of this one.")] = None,
    to: _To = Path("personas"),
) -> None:
    """Start a persona of your own."""
    from voice_npc.personas.authoring import new_persona

    _announce(new_persona(name, to, like))


@app.command("import")
def import_persona(card: Annotated[Path, Argument(metavar="FILE")], to: _To = Path("personas")) -> None:
    """Turn a Character Card (JSON or PNG) into a persona folder, or World Info (JSON) into lore."""
    from voice_npc.personas.authoring import import_file

    remarks: list[str] = []
    written = import_file(card, to, remarks.append)
    for remark in dict.fromkeys(remarks):
        show(remark)
    if written.suffix == ".md":
        show(f"Wrote {written}. Name it in a persona's lore list, or give it with --lore.")
    else:
        _announce(written)


def _announce(file: Path) -> None:
    in_place = file.parent.parent.resolve() == Path("personas").resolve()
    show(f"Wrote {file}. Edit it, then try: voice-npc talk {file.parent.name if in_place else file.parent} --text")


@app.command()
def check(
    personas: Annotated[list[str] | None, Argument(metavar="[PERSONA]...", help="Default: all.")] = None,
    llm: options.Llm = None,
) -> None:
    """Find mistakes in personas, without loading a model."""
    from voice_npc.language import languages
    from voice_npc.personas.advice import advice, unspoken
    from voice_npc.personas.files import available, casts, load_persona, members
    from voice_npc.personas.story_check import StoryCheck
    from voice_npc.settings import load_settings

    failed = False
    names = [member for name in personas or (*sorted(available()), *casts()) for member in members(name)]
    story = StoryCheck(names)
    for name in names:
        try:
            persona = load_persona(name)
            with languages.speaking(persona.language):
                remarks = list(advice(persona))
            if not languages.load(persona.language).is_english:
                from voice_npc.doctor import declared_by

                remarks += filter(None, [unspoken(persona, declared_by(llm, load_settings()))])
            faults, doubts = story.findings(name)
        except InputError as error:
            note(str(error), "red")
            failed = True
            continue
        for fault in faults:
            note(f"{name}: {fault}", "red")
        failed |= bool(faults)
        if not faults or remarks or doubts:
            show(" ".join([f"{name}:{' ok.' * (not faults)}", *remarks, *doubts]))
    if failed:
        raise SystemExit(2)


@app.command()
def preview(
    persona: Annotated[str, Argument(metavar="PERSONA", help="A name, a path, or a voice such as en_US-john-medium.")],
    text: Annotated[str | None, Option(metavar="LINE", help="Default: its greeting.")] = None,
    pace: Annotated[float | None, Option(min=0.5, max=2, help="In place of its own.")] = None,
    pitch: Annotated[float | None, Option(min=-12, max=12, help="In semitones, in place of its own.")] = None,
    tts: options.Tts = None,
    output: Annotated[Path | None, Option(metavar="WAV", help="Write it to a file instead of playing it.")] = None,
) -> None:
    """Hear a persona's voice."""
    from voice_npc.cli.running import run
    from voice_npc.language import languages
    from voice_npc.personas.files import load_persona
    from voice_npc.personas.persona import Persona
    from voice_npc.providers.voices import PRESETS, language_of
    from voice_npc.scene import check_text

    loaded = None
    with contextlib.suppress(ValueError, InputError):
        code = (persona.lower() not in PRESETS and language_of(persona)) or languages.ENGLISH
        sample = languages.load(code).lines["sample"]
        loaded = Persona(name="Voice", description="-", language=code, voice=persona, greeting=sample)
    changes = {key: value for key, value in (("pace", pace), ("pitch", pitch)) if value is not None}
    loaded = (loaded or load_persona(persona)).model_copy(update=changes)
    with languages.speaking(loaded.language):
        run(_say(loaded, check_text(text or loaded.greeting), tts, output))


async def _say(persona: "Persona", line: str, choice: str | None, output: Path | None) -> None:
    import asyncio
    import dataclasses

    import numpy as np

    from voice_npc.audio import SAMPLE_RATE_HZ, silence
    from voice_npc.audio.files import write_recording
    from voice_npc.audio.resampler import resample
    from voice_npc.memory.lore.files import files_in, read_lore
    from voice_npc.providers import registry
    from voice_npc.providers.context import Context
    from voice_npc.settings import load_settings
    from voice_npc.transports.devices import find_device, play

    try:
        settings, device = load_settings(), None if output else find_device(None, "output")
    except TransportError:
        raise TransportError("There is no loudspeaker to play on. Use --output FILE.wav instead.") from None
    tts = registry.create("tts", choice or settings.voice_npc_tts, Context(settings))
    await tts.open()
    async with contextlib.AsyncExitStack() as stack:
        stack.push_async_callback(tts.close)
        lore = await asyncio.to_thread(lambda: read_lore(files_in(persona.lore), persona.lore_text, persona.lore))
        said = tuple((word.casefold(), sound) for word, sound in (lore.pronunciations | persona.pronunciations).items())
        clips = [clip async for clip in tts.speak(line, dataclasses.replace(persona.voice_choice, pronunciations=said))]
    rate_hz = device.rate_hz if device else SAMPLE_RATE_HZ
    speech = np.concatenate([silence(0), *(clip.samples for clip in clips)])
    speech = resample(speech, clips[0].rate_hz, rate_hz) if clips else speech
    if output:
        write_recording(output, speech)
        show(f"Wrote {output}, {len(speech) / rate_hz:.1f} s.")
    elif device:
        await play(speech, device)
