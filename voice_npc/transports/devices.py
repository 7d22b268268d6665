"""Finding audio devices through PortAudio, with errors that say what to do."""

import asyncio
import itertools
import sys
from dataclasses import dataclass
from typing import Any, Literal

from voice_npc.audio import Samples
from voice_npc.errors import InputError, TransportError

_ALTERNATIVES = "Without one, use `talk --input FILE` or `talk --text`."
_DRAIN_S = 0.3


@dataclass(frozen=True)
class Device:
    index: int
    name: str
    inputs: int
    outputs: int
    rate_hz: int
    host_api: str
    """The driver interface. Windows lists each device once for each of several."""


def portaudio() -> Any:
    try:
        import sounddevice
    except OSError:
        remedy = (
            "Install it, for example with `sudo apt install libportaudio2` or `sudo dnf install portaudio`."
            if sys.platform == "linux"
            else "Run `pip install --force-reinstall sounddevice`."
        )
        raise TransportError(f"The microphone needs the PortAudio library, which is missing. {remedy}") from None
    return sounddevice


def _device(info: Any) -> Device:
    return Device(
        info["index"],
        info["name"],
        info["max_input_channels"],
        info["max_output_channels"],
        round(info["default_samplerate"]),
        portaudio().query_hostapis(info["hostapi"])["name"],
    )


def list_devices() -> list[Device]:
    return [_device(info) for info in portaudio().query_devices()]


def find_device(choice: str | int | None, kind: Literal["input", "output"]) -> Device:
    """By number or by part of the name; None is the system's default."""
    return _candidates(choice, kind)[0]


def find_pair(source: str | int | None, sink: str | int | None) -> tuple[Device, Device]:
    """A microphone and a loudspeaker on one host API, since PortAudio cannot join two in one stream."""
    sources, sinks = _candidates(source, "input"), _candidates(sink, "output")
    for one, other in itertools.product(sources, sinks):
        if one.host_api == other.host_api:
            return one, other
    raise InputError(
        f"The microphone {sources[0].name!r} is on {sources[0].host_api} and the loudspeaker {sinks[0].name!r} on "
        f"{sinks[0].host_api}. Choose two on the same interface from `voice-npc talk --list-devices`."
    )


def _candidates(choice: str | int | None, kind: Literal["input", "output"]) -> list[Device]:
    """The best first. Of a device's host APIs, the first is the most tolerant."""
    sounddevice, noun = portaudio(), "microphone" if kind == "input" else "loudspeaker"
    able = [device for device in list_devices() if (device.inputs if kind == "input" else device.outputs)]
    if choice is None:
        defaults = {api[f"default_{kind}_device"] for api in sounddevice.query_hostapis()}
        try:
            return [_device(sounddevice.query_devices(kind=kind)), *(each for each in able if each.index in defaults)]
        except (sounddevice.PortAudioError, ValueError):
            raise TransportError(
                f"No {noun} was found. Plug one in, or choose from `voice-npc talk --list-devices`. {_ALTERNATIVES}"
            ) from None
    wanted = str(choice).casefold()
    exact = [device for device in able if wanted in (str(device.index), device.name.casefold())]
    if found := exact + [device for device in able if not wanted.isdigit() and wanted in device.name.casefold()]:
        return found
    raise InputError(f"No {noun} matches {choice!r}. `voice-npc talk --list-devices` shows what there is.")


async def play(samples: Samples, device: Device) -> None:
    """Plays a clip at the device's rate, to its end."""
    sounddevice = portaudio()
    try:
        await asyncio.to_thread(sounddevice.play, samples, device.rate_hz, device=device.index)
        await asyncio.sleep(len(samples) / device.rate_hz + _DRAIN_S)
    except sounddevice.PortAudioError as error:
        raise TransportError(f"Cannot play on {device.name}: {error}.") from None
    finally:
        await asyncio.to_thread(sounddevice.stop)
