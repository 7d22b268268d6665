"""Choosing devices from a list like Windows', which has each one once for each host API."""

import sys

import pytest

from voice_npc.errors import InputError
from voice_npc.transports.microphone import Microphone

_APIS = ("MME", "Windows WASAPI")
_DEVICES = [(0, "Mic (USB", 1), (0, "Speakers", 0), (1, "Mic (USB Audio)", 1), (1, "Speakers", 0), (1, "Headset", 0)]


class WindowsAudio:
    PortAudioError = OSError

    def query_devices(self, kind=None):
        devices = [
            {"index": index, "hostapi": api, "name": name, "default_samplerate": 48_000}
            | {"max_input_channels": inputs, "max_output_channels": 2 * (not inputs)}
            for index, (api, name, inputs) in enumerate(_DEVICES)
        ]
        return devices[kind == "output"] if kind else devices

    def query_hostapis(self, index=None):
        apis = [
            {"name": name, "default_input_device": 2 * number, "default_output_device": 2 * number + 1}
            for number, name in enumerate(_APIS)
        ]
        return apis if index is None else apis[index]


@pytest.fixture(autouse=True)
def _windows(monkeypatch):
    monkeypatch.setitem(sys.modules, "sounddevice", WindowsAudio())


@pytest.mark.parametrize(
    ("source", "sink", "found"),
    [
        (None, None, [0, 1]),
        ("usb", "speakers", [0, 1]),
        (2, None, [2, 3]),
        ("Mic (USB Audio)", "speakers", [2, 3]),
        ("usb", "headset", [2, 4]),
        (None, "4", [2, 4]),
    ],
)
def test_both_devices_come_from_one_host_api(source, sink, found):
    assert [device.index for device in Microphone(source, sink).find_devices()] == found


def test_two_on_different_host_apis_are_refused_by_name():
    with pytest.raises(InputError, match=r"on MME .* 'Headset' on Windows WASAPI"):
        Microphone(0, 4).find_devices()
