"""Gives Pipecat the very models that voice-npc uses. The chat model is served in OpenAI's form, with a warm cache."""

import asyncio
import contextlib
import json
import threading

from aiohttp import web

from voice_npc.personas import prompts
from voice_npc.personas.files import load_persona
from voice_npc.providers.local.catalog import whisper_recipe
from voice_npc.providers.local.chat import LocalChat
from voice_npc.providers.local.piper import LocalSpeaker
from voice_npc.providers.protocols import Message, Prompt
from voice_npc.scene import Visitor
from voice_npc.settings import load_settings


async def _serve(stack, opening):
    await (chat := LocalChat("medium", load_settings())).open()
    stack.push_async_callback(chat.close)
    await chat.prepare(Prompt((*opening, Message("user", "")), "pipecat", max_tokens=150))

    async def complete(request):
        messages = tuple(Message(each["role"], each["content"]) for each in (await request.json())["messages"])
        await (response := web.StreamResponse(headers={"Content-Type": "text/event-stream"})).prepare(request)
        with contextlib.suppress(ConnectionError):
            async for text in chat.stream(Prompt(messages, "pipecat", max_tokens=150, brief=True)):
                chunk = {"model": "local", "choices": [{"index": 0, "delta": {"content": text}}]}
                await response.write(f"data: {json.dumps(chunk)}\n\n".encode())
            await response.write(b"data: [DONE]\n\n")
        return response

    (app := web.Application()).router.add_post("/v1/chat/completions", complete)
    await (runner := web.AppRunner(app)).setup()
    stack.push_async_callback(runner.cleanup)
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    return f"http://127.0.0.1:{runner.addresses[0][1]}/v1"


@contextlib.contextmanager
def set_up_for(name):
    """The argument for `pipecat_contender.py`, good for as long as the context lasts."""
    persona, settings, loop = load_persona(name), load_settings(), asyncio.new_event_loop()
    opening, stack = prompts.opening(persona, Visitor()), contextlib.AsyncExitStack()
    url = loop.run_until_complete(_serve(stack, opening))
    (thread := threading.Thread(target=loop.run_forever)).start()
    try:
        yield json.dumps(
            {
                "url": url,
                "whisper": str(settings.voice_npc_models_dir / whisper_recipe("").name),
                "voice": str(settings.voice_npc_models_dir / LocalSpeaker("", settings).source.name),
                "messages": [{"role": each.role, "content": each.content} for each in opening],
            }
        )
    finally:
        asyncio.run_coroutine_threadsafe(stack.aclose(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
