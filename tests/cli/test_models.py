"""The model cache, filled from a hub on loopback."""

import hashlib
import random
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from filelock import FileLock

from tests.support.commands import run, started
from voice_npc.cli import models
from voice_npc.errors import InputError, ProviderError
from voice_npc.providers.local import catalog, store

CACHE, VOICE, GGUF = Path("cache"), "en_GB-cori-high", "owner/repo/sub/chat.gguf"
WEIGHTS = random.Random(0).randbytes(12_000_000)


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        hub, start = self.server, int(self.headers.get("Range", "bytes=0-")[6:-1])
        body = hub.weights if self.path.endswith((".onnx", ".gguf", ".safetensors")) else b"{}"
        start *= hub.takes_ranges
        self.send_response(404 if "missing" in self.path else 206 if start else 200)
        self.send_header("ETag", f'"{hashlib.sha256(body).hexdigest()}"')
        self.send_header("Content-Length", str(hub.claimed_bytes or len(body) - start))
        self.end_headers()
        return body, start

    def do_GET(self):
        body, start = self.do_HEAD()
        self.server.starts.append(start)
        self.wfile.write(body[start : self.server.stalls_at])
        if self.server.stalls_at and len(body) > self.server.stalls_at:
            self.rfile.read()  # until the client has gone

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def hub(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        vars(server).update(weights=WEIGHTS, starts=[], stalls_at=None, claimed_bytes=0, takes_ranges=True)
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
        monkeypatch.setenv("VOICE_NPC_MODELS_DIR", str(CACHE.absolute()))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def put(folder, size=2_000_000):
    (CACHE / folder).mkdir(parents=True)
    (CACHE / folder / "weights").write_bytes(bytes(size))


def test_sizes_come_before_any_download_and_what_is_fetched_needs_no_hub(hub):
    done = run("models", "fetch", VOICE.upper(), f"local:{GGUF}", VOICE)
    first, second, total, *progress = done.stderr.splitlines()
    assert VOICE in first and all("12 MB to download, about 12 MB on disk" in line for line in (first, second))
    assert "In all: 24 MB to download" in total and len(progress) == 2 and done.returncode == 0
    assert (CACHE / "owner--repo--sub--chat" / "chat.gguf").read_bytes() == WEIGHTS
    assert not list(CACHE.glob("*.partial"))
    again = run("models", "fetch", VOICE, HF_HUB_OFFLINE="1")
    assert (again.returncode, again.stderr, len(hub.starts)) == (0, "", 3)


def test_the_demo_tells_its_whole_download_before_it_fetches_anything(hub):
    hub.claimed_bytes = 10**15
    lines = run("demo").stderr.splitlines()
    total = next(number for number, line in enumerate(lines) if line.startswith("In all:"))
    told = " ".join(lines[:total])
    assert all(name in told for name in ("1.7b", "whisper-base", "ljspeech", "john", "MiniLM", "flan-t5"))
    assert not hub.starts


async def test_too_little_space_is_refused_with_the_amounts(hub, capfd):
    hub.claimed_bytes = 10**15  # for each of four files
    with pytest.raises(ProviderError, match=r"needs 4,000,001\.2 GB in cache, and only [\d,.]+ [GM]B is free"):
        await store.ensure(catalog.chat_recipe("medium"), CACHE)
    assert "4,000,000.0 GB to download, about 1.2 GB on disk" in capfd.readouterr().err and not hub.starts


async def test_one_wrong_name_is_found_before_anything_is_downloaded(hub):
    with pytest.raises(ProviderError, match=r"Could not fetch en_US-missing-low .*404"):
        await store.ensure_all(map(catalog.voice_recipe, [VOICE, "en_US-missing-low"]), CACHE)
    assert not hub.starts and not store.cached(CACHE)


@pytest.mark.parametrize("meanwhile", ["nothing", "damage", "a new version", "no ranges"])
async def test_an_interrupted_download_goes_on_where_it_stopped(hub, meanwhile):
    hub.stalls_at = 11_000_000
    with started("models", "fetch", GGUF) as process:
        while store.bytes_in(CACHE) < 10_000_000:
            assert process.poll() is None
            time.sleep(0.02)
        if meanwhile == "nothing":  # the others are killed
            process.terminate()
            assert process.wait() == 1
    with FileLock(CACHE / "owner--repo--sub--chat.lock"):  # which the child holds until it has followed its parent
        (part,) = CACHE.glob("*.partial/*/chat.gguf")
    had, hub.stalls_at, hub.takes_ranges = part.stat().st_size, None, meanwhile != "no ranges"
    if meanwhile == "damage":
        part.write_bytes(bytes(had))
    if meanwhile == "a new version":
        hub.weights = WEIGHTS[::-1]
    folder = await store.ensure(catalog.chat_recipe(GGUF), CACHE)
    assert (folder / "chat.gguf").read_bytes() == hub.weights
    assert hub.starts == {"nothing": [0, had], "damage": [0, had, 0]}.get(meanwhile, [0, 0])


@pytest.mark.parametrize(
    ("arguments", "wanted"),
    [
        ({}, "MiniLM mpnet t5-base t5-large john ljspeech 1.7b whisper-base"),
        ({"llm": "openai,local:large", "stt": "deepgram"}, "MiniLM mpnet t5-base t5-large john ljspeech smollm3"),
        ({"names": ["local:large", "Small", "smolvlm-256m-onnx", f"local:{VOICE}#3"]}, "smollm3 small smolvlm cori"),
        ({"names": [VOICE], "stt": "local:tiny"}, "cori whisper-tiny"),
    ],
)
def test_what_is_fetched(arguments, wanted, monkeypatch):
    async def ensure_all(recipes, cache):
        for recipe in recipes:
            (cache / recipe.name).mkdir(parents=True, exist_ok=True)

    monkeypatch.setattr(store, "ensure_all", ensure_all)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    models.fetch(**arguments)
    names = store.cached(CACHE)
    assert len(names) == len(wanted.split()) and all(part in str(names) for part in wanted.split())


def test_the_list_has_known_cached_unfinished_and_unused_models(capsys):
    for folder in ("whisper-base-int8", "smollm3-3b-int4.partial", "smollm2-1.7b-q4_0", VOICE):
        put(folder)
    models.list_models()
    listed = " ".join(capsys.readouterr().out.split())
    for row in (
        "whisper-base-int8 --stt local:base 293 MB 2.0 MB cached",
        "--llm local:large 6.2 GB 2.3 GB 2.0 MB fetched",
        "--llm local:medium 3.4 GB 1.2 GB not fetched",
        "smollm2-1.7b-q4_0 unused 2.0 MB cached",
        f"{VOICE} voice 2.0 MB cached",
        "holds 8.0 MB",
    ):
        assert row in listed


def test_removing_frees_a_model_and_its_unfinished_download(capsys):
    for folder in ("smollm3-3b-int4", "smollm3-3b-int4.partial", "smollm2-1.7b-q4_0", VOICE):
        put(folder)
    models.remove(["local:large", "large", "smollm2-1.7b-q4_0"])
    assert "Removed smollm3-3b-int4, which frees 4.0 MB" in capsys.readouterr().out and store.cached(CACHE) == {VOICE}
    with FileLock(CACHE / f"{VOICE}.lock"), pytest.raises(ProviderError, match="being fetched"):
        models.remove([VOICE])


@pytest.mark.parametrize("name", ["nonsense", "", ".", "..", "../mine", "{here}/mine", "*", "local:tiny", "large"])
def test_a_name_that_is_not_one_cached_model_removes_nothing(name):
    for folder in (VOICE, "../mine", "whisper-tiny-int8", "...partial"):
        put(folder, 1)
    with pytest.raises(InputError, match=r"Unknown model|can mean|is not in"):
        models.remove([VOICE, name.format(here=Path.cwd())])
    assert len(list(Path().rglob("weights"))) == 4


def test_links_are_removed_but_not_followed():
    put(VOICE, 1)
    put("../mine", 1)
    for link in ("linked", "linked.partial", f"{VOICE}/inner"):
        (CACHE / link).symlink_to(Path("mine").absolute())
    models.remove(["linked", VOICE])
    assert not store.cached(CACHE) and Path("mine/weights").exists()
