"""Checks a set-up without downloading a model or sending any audio."""

import asyncio
import contextlib
import shutil
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from voice_npc.errors import InputError, ProviderError, TransportError, VoiceNPCError
from voice_npc.language import languages
from voice_npc.personas.advice import missing_for_language, unspoken
from voice_npc.personas.persona import Persona
from voice_npc.providers import registry
from voice_npc.providers.answers import whole_answer
from voice_npc.providers.context import Context
from voice_npc.providers.local import catalog
from voice_npc.providers.local.devices import chosen_gpu
from voice_npc.providers.local.shared import thread_count
from voice_npc.providers.protocols import Capabilities, Message, Prompt
from voice_npc.providers.remote.realtime.model import RealtimeModel
from voice_npc.providers.voices import VoiceChoice
from voice_npc.runtime.avatar_controller import destinations_of
from voice_npc.runtime.pipeline import STAGES, check_mode
from voice_npc.settings import Settings
from voice_npc.transports.microphone import Microphone
from voice_npc.transports.rp1.connection import Connection
from voice_npc.transports.rp1.discovery import locate
from voice_npc.transports.rp1.geography import START
from voice_npc.transports.rp1.login import AskCode, Tokens, choose_account
from voice_npc.transports.rp1.names import Names
from voice_npc.transports.rp1.places import PLACES
from voice_npc.transports.rp1.posture import standing_state
from voice_npc.transports.rp1.world_settings import WorldSettings

_FIRST_RUN_BYTES = 5_000_000_000


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "note", "problem"]
    subject: str
    detail: str


async def examine(settings: Settings, mode: str, choices: dict[str, str | None]) -> AsyncIterator[Finding]:
    chosen = {stage: choices[stage] or settings.choice(stage) for stage in STAGES[check_mode(mode)]}
    named = registry.names_in(chosen) | (set() if chosen else {"openai"})
    yield await _devices()
    for stage, choice in chosen.items():
        for name, model in registry.parse(stage, choice):
            subject = f"{stage} {name}:{model}".rstrip(":")
            try:
                pool = registry.create(stage, f"{name}:{model}", Context(settings)).members
            except InputError as error:
                yield Finding("problem", subject, str(error))
                continue
            for member in pool:
                local = name == "local"
                yield (
                    _cached(subject, member.provider, settings)
                    if local
                    else await _reach(subject, stage, member.provider)
                )
    if any(name == "local" for stage, choice in chosen.items() for name, _ in registry.parse(stage, choice)):
        yield await asyncio.to_thread(_where_models_run, settings)
    if not chosen:
        yield await _attempt("realtime", lambda: _use(RealtimeModel(settings)))
    if unused := registry.unused_keys(named, settings):
        yield Finding("note", "keys", f"{unused} Give doctor those options to check them.")


def declared_by(llm: str | None, settings: Settings) -> Capabilities:
    """Without loading it. One that cannot be used declares nothing."""
    try:
        model = registry.create("llm", llm or settings.choice("llm"), Context(settings)).members[0].provider
    except InputError:
        return Capabilities()
    capabilities: Capabilities = model.capabilities
    return capabilities


def examine_language(persona: Persona, settings: Settings, mode: str, llm: str | None) -> Iterator[Finding]:
    subject = f"language {languages.load(persona.language).name}"
    findings = [Finding("note", subject, remark) for remark in missing_for_language(persona)]
    if "llm" in STAGES[check_mode(mode)] and (remark := unspoken(persona, declared_by(llm, settings))):
        findings.append(Finding("problem", subject, remark))
    yield from findings or [Finding("ok", subject, "it has its rules, lines and voices")]


async def examine_login(
    settings: Settings,
    world: str,
    email: str | None,
    avatar: str | None,
    ask_code: AskCode,
    tell: Callable[[Finding], None],
) -> None:
    """Goes through each step of an avatar's entry, up to the first that fails, and leaves again."""
    step, tokens = "world address", Tokens()

    def passed(detail: str, following: str) -> str:
        tell(Finding("ok", step, detail))
        return following

    def note(detail: str) -> None:
        tell(Finding("note", step, detail))

    try:
        async with contextlib.AsyncExitStack() as stack:
            address = await locate(world)
            step = passed(address.url, "account")
            account = choose_account(address.url, "Doctor", settings, email, None, avatar, ask_code)
            world_settings, position = (
                WorldSettings(settings.voice_npc_data_dir, address),
                standing_state(START)["pPosition_Head"],
            )
            if not account.alias:
                tokens = await world_settings.tokens(account.email)
                stack.push_async_callback(world_settings.save_tokens, account.email, tokens)
            connection = Connection(address.url, account, tokens, lambda _: None, note)
            stack.push_async_callback(connection.close)
            step = "connection"
            await connection.connect()
            step = passed("the world answers", "login")
            await connection.log_in()
            step = passed(f"as {account.email}", "avatar")
            step = passed(await connection.choose_persona(position), "entering")
            await connection.enter(position)
            step = passed("at RP1 Start", "places")
            places = await destinations_of(address, note) | await world_settings.spots() | PLACES
            step = passed(", ".join(places), "names")
            if address.names is None:
                return note("This world has no name service, so visitors go unnamed.")
            try:
                await Names(address.names, connection).fetch([connection.persona])
                passed("the name service answers", "")
            except TransportError as error:
                note(str(error))
    except VoiceNPCError as error:
        tell(Finding("problem", step, str(error)))


async def _devices() -> Finding:
    try:
        source, sink = await asyncio.to_thread(Microphone().find_devices)
    except VoiceNPCError as error:
        return Finding("note", "audio devices", f"{error} Only the microphone is affected.")
    return Finding("ok", "audio devices", f"microphone {source.name}, loudspeakers {sink.name}")


def _where_models_run(settings: Settings) -> Finding:
    cpu = f"the CPU, with {thread_count(settings)} threads"
    try:
        gpu = chosen_gpu(settings)
    except InputError as error:
        return Finding("problem", "device", str(error))
    where = f"a local language model runs on {gpu}; speech runs on {cpu}" if gpu else f"local models run on {cpu}"
    return Finding("ok", "device", where)


def _cached(subject: str, provider: Any, settings: Settings) -> Finding:
    source, folder = provider.source, settings.voice_npc_models_dir
    if not isinstance(source, catalog.Recipe):
        return Finding("ok", subject, f"{source} exists")
    if (model := folder / source.name).is_dir():
        sizes = [file.stat().st_size for file in model.iterdir()]
        if sizes and all(sizes):
            return Finding("ok", subject, f"{source.name}, {sum(sizes) / 1e6:,.0f} MB, in {folder}")
        return Finding("problem", subject, f"{model} is damaged. Delete it to have it fetched again.")
    free = shutil.disk_usage(next(each for each in (folder, *folder.absolute().parents) if each.exists())).free
    space = (
        f" Only {free / 1e9:.1f} GB is free; VOICE_NPC_MODELS_DIR moves the cache." if free < _FIRST_RUN_BYTES else ""
    )
    return Finding("note", subject, f"{source.name} will be fetched from huggingface.co on first use.{space}")


async def _reach(subject: str, stage: str, provider: Any) -> Finding:
    async def one_word() -> None:
        prompt = Prompt((Message("system", "Answer with one word."), Message("user", "Hello?")), max_tokens=16)
        await provider.prepare(prompt)
        if not (await whole_answer(provider, prompt)).strip():
            raise ProviderError(f"{provider.service} answers, but with no words.")

    trial = {"llm": one_word, "tts": lambda: provider.prepare(VoiceChoice()), "stt": lambda: provider.check()}[stage]
    return await _attempt(subject, lambda: _use(provider, trial))


async def _use(provider: Any, trial: Callable[[], Awaitable[None]] | None = None) -> str:
    await provider.open()
    try:
        if trial:
            await trial()
    finally:
        await provider.close()
    slow = ". It reasons before it answers, which delays every reply" if getattr(provider, "reasons", False) else ""
    return f"{provider.service} answers, with the model {provider.service.model}{slow}"


async def _attempt(subject: str, check: Callable[[], Awaitable[str]]) -> Finding:
    try:
        return Finding("ok", subject, await check())
    except VoiceNPCError as error:
        return Finding("problem", subject, str(error))
