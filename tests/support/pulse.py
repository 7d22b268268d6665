"""A private PulseAudio server, which gives PortAudio a real loudspeaker and microphone without any hardware."""

import contextlib
import ctypes.util
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest


class SoundServer:
    """The microphone hears whatever is played into `room`. With `feedback`, the loudspeaker stands in that room."""

    def __init__(self, folder, process):
        self.process = process
        self.environment = {"XDG_RUNTIME_DIR": folder, "PULSE_SERVER": f"unix:{folder}/socket"}

    def call(self, *command, check=True):
        return subprocess.run(command, env=os.environ | self.environment, capture_output=True, timeout=60, check=check)

    def speak(self, path):
        self.call("paplay", "--device=room", "--latency-msec=50", str(path))

    def wait_for_listener(self):
        deadline = time.monotonic() + 200
        while b"float32" not in self.call("pactl", "list", "short", "source-outputs").stdout:
            assert time.monotonic() < deadline, Path("output.txt").read_text()
            time.sleep(0.1)
        time.sleep(1.5)


@contextlib.contextmanager
def sound_server(*, feedback=False, rate_hz=44_100):
    if not (shutil.which("pulseaudio") and shutil.which("paplay") and ctypes.util.find_library("portaudio")):
        pytest.skip("needs pulseaudio, pulseaudio-utils and PortAudio")
    if not list(Path("/usr/lib").glob("**/alsa-lib/libasound_module_pcm_pulse.so")):
        pytest.skip("needs ALSA's PulseAudio plugin")
    with tempfile.TemporaryDirectory() as folder:
        modules = [
            f"module-native-protocol-unix auth-anonymous=1 socket={folder}/socket",
            *(f"module-null-sink sink_name={name} norewinds=1 rate={rate_hz}" for name in ("speaker", "room")),
        ]
        command = ["pulseaudio", "-n", "--daemonize=no", "--exit-idle-time=-1", *(f"--load={each}" for each in modules)]
        environment = os.environ | {"HOME": folder, "XDG_RUNTIME_DIR": folder}
        with subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) as process:
            try:
                server, deadline = SoundServer(folder, process), time.monotonic() + 20
                while server.call("pactl", "set-default-source", "room.monitor", check=False).returncode:
                    assert time.monotonic() < deadline, "PulseAudio did not start"
                    time.sleep(0.05)
                server.call("pactl", "set-default-sink", "speaker")
                if feedback:
                    loop = ("source=speaker.monitor", "sink=room", "latency_msec=150", "adjust_time=0")
                    server.call("pactl", "load-module", "module-loopback", *loop)
                    index = server.call("pactl", "list", "short", "sink-inputs").stdout.split()[0]
                    server.call("pactl", "set-sink-input-volume", index, "0.251")  # -12 dB
                yield server
            finally:
                process.kill()
