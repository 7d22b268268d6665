"""RP1's audio codecs: 0 is plain 16-bit samples, 1 is lossy steps from a running value. Channels are planar."""

import numpy as np
from numpy.typing import NDArray

from voice_npc.transports.rp1.wire import MalformedPacket

PLAIN, DELTA = 0, 1
Pcm = NDArray[np.int16]

# By tag: the smallest step, and what each count of the code's magnitude adds. Tag 3 takes two bytes.
_RANGES = ((0, 1), (32, 4), (160, 16), (672, 4))
_WIDE_TAG = 3
_MAX_STEP = 33439
_NARROW_STEPS = [
    (_RANGES[code & 3][0] + _RANGES[code & 3][1] * (code >> 2 & 31)) * (-1 if code & 0x80 else 1) for code in range(256)
]


def encode_audio(codec: int, channels: Pcm) -> bytes:
    """`channels` has one row for each channel."""
    if codec == PLAIN:
        return channels.astype("<i2").tobytes()
    return b"".join(_encode_deltas(channel.tolist()) for channel in channels)


def decode_audio(codec: int, data: bytes, samples: int, channels: int = 1) -> Pcm:
    if codec not in (PLAIN, DELTA) or channels not in (1, 2):
        raise MalformedPacket(f"audio with codec {codec} and {channels} channels")
    if codec == PLAIN:
        if len(data) != 2 * samples * channels:
            raise MalformedPacket(f"{len(data)} bytes of audio for {samples * channels} samples")
        return np.frombuffer(data, "<i2").reshape(channels, samples)
    rows, position = [], 0
    for _ in range(channels):
        steps, position = _decode_deltas(data, position, samples)
        rows.append(steps)
    decoded: Pcm = np.clip(np.cumsum(rows, axis=1), -32768, 32767).astype(np.int16)
    return decoded


def _encode_deltas(samples: list[int]) -> bytes:
    running = samples[0]
    data = bytearray(running.to_bytes(2, "little", signed=True))
    for sample in samples[1:]:
        distance, falling = min(abs(sample - running), _MAX_STEP), sample < running
        tag = (distance >= 32) + (distance >= 160) + (distance >= 672)
        smallest, unit = _RANGES[tag]
        magnitude, size = (distance - smallest) // unit, 2 if tag == _WIDE_TAG else 1
        data += (tag | magnitude << 2 | falling << (8 * size - 1)).to_bytes(size, "little")
        running += (smallest + unit * magnitude) * (-1 if falling else 1)
    return bytes(data)


def _decode_deltas(data: bytes, position: int, samples: int) -> tuple[list[int], int]:
    """The first sample and the steps after it, and where the next channel starts."""
    try:
        steps = [int.from_bytes((data[position], data[position + 1]), "little", signed=True)]
        position += 2
        for _ in range(samples - 1):
            code = data[position]
            position += 1
            if code & 3 != _WIDE_TAG:
                steps.append(_NARROW_STEPS[code])
                continue
            code |= data[position] << 8
            position += 1
            step = _RANGES[_WIDE_TAG][0] + _RANGES[_WIDE_TAG][1] * (code >> 2 & 0x1FFF)
            steps.append(-step if code & 0x8000 else step)
    except IndexError:
        raise MalformedPacket(f"audio that ends before its {samples} samples do") from None
    return steps, position
