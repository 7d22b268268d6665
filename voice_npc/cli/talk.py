"""`voice-npc talk`"""

import asyncio
import functools
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from voice_npc.cli import options
from voice_npc.cli.console import note, show
from voice_npc.errors import InputError, ProviderError

if TYPE_CHECKING:
    from voice_npc.npc import SmartNPC
    from voice_npc.transports.microphone import Microphone

_LOUDSPEAKER_LAG_S = 0.5  # the farewell is still in the device's buffer when it counts as said
_Device = Annotated[str | None, Option(metavar="DEVICE", help="A number or part of a name from --list-devices.")]


def talk(
    persona: Annotated[
        str, Argument(metavar="[PERSONA]", help="A name or a path; with --text, also a folder of them.")
    ] = "assistant",
    inputs: options.Inputs = None,
    text: Annotated[bool, Option("--text", help="Take a line of standard input for each turn.")] = False,
    speaker: Annotated[str | None, Option(metavar="NAME", help="Who is talking, so that they are remembered.")] = None,
    stt: options.Stt = None,
    llm: options.Llm = None,
    tts: options.Tts = None,
    mode: options.Mode = "cascade",
    output: options.Output = None,
    events: options.Events = None,
    lore: options.Lore = None,
    memory: options.Memory = None,
    data_dir: options.DataDir = None,
    scenario: Annotated[
        Path | None,
        Option(metavar="FILE", help="For a coach: answers that skip its questions, or a ready scenario's name."),
    ] = None,
    answers: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="One such answer, or turns=N. Repeat for more.")
    ] = None,
    background: Annotated[
        list[Path] | None, Option(metavar="FILE", help="For a coach: a text such as a CV. Repeat for more.")
    ] = None,
    report: Annotated[Path | None, Option(metavar="FILE", help="Where a coach's Markdown report goes.")] = None,
    input_device: _Device = None,
    output_device: _Device = None,
    list_devices: Annotated[bool, Option("--list-devices", help="Show the audio devices, and exit.")] = False,
    push_to_talk: Annotated[bool, Option("--push-to-talk", help="Listen only when Space is held or toggled.")] = False,
) -> None:
    """Talk with a persona by microphone, from recordings, or in text."""
    if list_devices:
        return _list_devices()
    if text and (inputs or output or mode.lower() == "echo"):
        raise InputError("--text has no audio, so it cannot go with --input, --output or --mode echo.")
    options.refuse_overwriting(
        [*(inputs or ()), *(background or ()), *(lore or ()), *filter(None, [scenario])], output, events, report
    )

    from voice_npc.cli.running import run
    from voice_npc.events import Timeline
    from voice_npc.npc import SmartNPC
    from voice_npc.personas.files import members
    from voice_npc.transports.microphone import Microphone

    if len(personas := members(persona)) > 1 and not text:
        raise InputError(f"{persona} holds several personas. Talk with them in --text, or `spawn` them in a world.")
    create = functools.partial(
        SmartNPC,
        stt=stt,
        llm=llm,
        tts=tts,
        mode=mode,
        lore=lore,
        memory=memory,
        data_dir=data_dir,
        output=output,
        scenario=_scenario(scenario, answers or [], background or []),
        report=report,
        _timeline=Timeline(),
    )
    npc, *others = map(create, personas)
    if text:
        run(_by_text([npc, *others], speaker, events))
    elif inputs:
        run(_by_recordings(npc, inputs, speaker, events))
    else:
        microphone = Microphone(input_device, output_device, speaker)
        source, sink = microphone.find_devices()
        note(f"Microphone: {source.name}. Loudspeakers: {sink.name}.")
        run(_by_microphone(npc, microphone, push_to_talk, events))


def _scenario(file: Path | None, answers: list[str], background: list[Path]) -> Path | dict[str, Any] | None:
    """Options add to the file, and win over it."""
    from voice_npc.personas.phases.scenario import read_scenario_file

    if not answers and not background:
        return file
    table = read_scenario_file(file) if file else {}
    for key, equals, value in (answer.partition("=") for answer in answers):
        if not equals:
            raise InputError(f"--set takes KEY=VALUE, not {key!r}.")
        table[key.strip().lower()] = value
    return table | {"background_files": [*table.get("background_files", ()), *background]}


def _list_devices() -> None:
    from voice_npc.transports.devices import list_devices

    devices = list_devices()
    for device in devices:
        details = f"{device.inputs} in, {device.outputs} out, {device.rate_hz} Hz, {device.host_api}"
        show(f"{device.index:3}  {device.name}  ({details})")
    if not devices:
        show("No audio devices were found. Plug one in, or use `talk --input FILE` or `talk --text`.")


async def _by_text(npcs: list["SmartNPC"], speaker: str | None, events: Path | None) -> None:
    """A line goes to the character whom it calls by name, or else to the one who spoke last."""
    from voice_npc.cli.keyboard import typed_lines
    from voice_npc.cli.reporting import reported, show_written
    from voice_npc.language.calling import called
    from voice_npc.language.languages import speaking
    from voice_npc.language.wording import listed

    status, is_terminal = 0, sys.stdin.isatty()  # asked first, since `typed_lines` takes a pipe away
    npc, names = npcs[0], tuple((str(number), each.name) for number, each in enumerate(npcs))
    async with reported(npcs, events, show_written):
        ready = (
            "are ready. Begin a line with a name and a comma to turn to somebody"
            if npcs[1:]
            else "is ready. Type a line"
        )
        note(f"{listed(each.name for each in npcs)} {ready}; Ctrl-C stops.")
        for each in npcs:
            if await each.greet(speaker=speaker):
                npc = each
        async for line in typed_lines():
            with speaking(npc.language):
                meant = [npcs[int(each)] for each in sorted(called(line, names))] if npcs[1:] else []
            npc = meant[0] if meant and npc not in meant else npc
            try:
                if (await npc.ask(line, speaker=speaker)).ended and is_terminal and not npcs[1:]:
                    break  # piped lines are all answered, so that none is lost
            except InputError as error:
                note(str(error), "red")
                status = status or 2
            except ProviderError as error:
                if error.lasting:
                    raise
                note(str(error), "red")
                status = 1
    if status:
        raise SystemExit(status)


async def _by_recordings(npc: "SmartNPC", inputs: list[Path], speaker: str | None, events: Path | None) -> None:
    from voice_npc.cli.reporting import reported
    from voice_npc.cli.unheard import explaining_unheard
    from voice_npc.events import Error
    from voice_npc.transports.files import Recordings, read_recordings

    recordings = Recordings(await read_recordings(inputs), speaker)
    async with reported([npc], events), explaining_unheard(npc, recordings, inputs):
        await npc.join(recordings)
        await npc.wait()
    if any([isinstance(event, Error) and not event.recovered async for event in npc.events()]):
        raise SystemExit(1)  # each has been printed


async def _by_microphone(npc: "SmartNPC", microphone: "Microphone", push_to_talk: bool, events: Path | None) -> None:
    from voice_npc.cli.meter import Controls, show_meter
    from voice_npc.cli.reporting import reported
    from voice_npc.util.tasks import task_group

    controls = Controls(microphone, push_to_talk=push_to_talk)
    async with reported([npc], events), task_group() as group:
        await npc.join(microphone)
        note(f"{npc.name} is listening. {controls.help}")
        meter = group.create_task(show_meter(npc, controls))
        async for event in npc.events():
            if event.type == "ended":
                await asyncio.sleep(_LOUDSPEAKER_LAG_S)
                break
        meter.cancel()
