"""Deepgram's Flux, Nova and Aura sockets."""

import asyncio
import functools
import json

from aiohttp import WSMsgType, web

from tests.support.cloud.common import KEY, Listener, accepted, beeps, refusal

_COMMON = {"model", "encoding", "sample_rate"}
_QUERIES = {
    "flux": _COMMON | {"eot_threshold", "eager_eot_threshold", "eot_timeout_ms", "keyterm", "language_hint"},
    "nova": _COMMON
    | {"interim_results", "endpointing", "utterance_end_ms", "vad_events", "punctuate", "keyterm", "language"},
    "aura": _COMMON,
}
_MODELS = {
    "flux": ("flux-general-en", "flux-general-multi"),
    "nova": ("nova-3",),
    "aura": ("aura-2-thalia-en", "aura-2-apollo-en", "aura-2-aurora-en", "aura-2-celeste-es"),
}


async def _serve(cloud, service, converse, request):
    query, fault = request.query, cloud.fault(service)
    cloud.requests[service].append(query)
    if request.headers.get("Authorization") != f"Token {KEY}":
        return refusal(401, {})
    if query["model"] not in _MODELS[service]:
        return refusal(403, {"err_code": "INSUFFICIENT_PERMISSIONS"})
    if isinstance(fault, int):
        return refusal(fault, {})
    cloud.require(set(query) <= _QUERIES[service] and query["encoding"] == "linear16", f"query {query}")
    cloud.require(float(query.get("eager_eot_threshold", 0)) <= float(query.get("eot_threshold", 0.7)), "thresholds")
    cloud.require("language_hint" not in query or query["model"].endswith("-multi"), "a hint for an English model")
    async with accepted(cloud, service, request) as socket:
        await socket.send_json({"type": "SomethingNew", "transcript": "not a word of the visitor's"})
        while fault == "silent" and (await socket.receive()).type in (WSMsgType.BINARY, WSMsgType.TEXT):
            pass
        await converse(cloud, socket, int(query["sample_rate"]), fault)
    return socket


async def _flux(cloud, socket, rate_hz, fault):
    listener, turn, state = Listener(cloud.language, rate_hz), 0, "idle"

    async def tell(event, text, index=None):
        await socket.send_json({"type": "TurnInfo", "event": event, "transcript": text, "turn_index": index or turn})

    await socket.send_json({"type": "Connected"})
    async for message in socket:
        forced = message.type is WSMsgType.TEXT
        if forced:
            cloud.require(json.loads(message.data)["type"] in ("ForceEndTurn", "CloseStream"), "Flux has no KeepAlive")
        else:
            cloud.require(len(message.data) == 2560, "80 ms chunks")
            listener.push(message.data)
        text = listener.text
        if fault == "cut" and len(text.split()) > 1:
            return await socket.close(code=1011)
        if fault == "stall" or not text:
            await tell("Update", text)
        elif forced or listener.quiet_s > 0.45:
            await tell("EndOfTurn", listener.take())
            if fault == "disorder":
                await tell("Update", text)
                await tell("EndOfTurn", text)
            turn, state = turn + 1, "idle"
        elif listener.quiet_s > 0.2:
            await tell("Update" if state == "eager" else "EagerEndOfTurn", text)
            state = "eager"
        else:
            event = {"idle": "StartOfTurn", "eager": "TurnResumed"}.get(state, "Update")
            await tell("Update" if fault == "disorder" else event, text)
            state = "talking"


async def _nova(cloud, socket, rate_hz, fault):
    listener = Listener(cloud.language, rate_hz)
    async for message in socket:
        forced = message.type is WSMsgType.TEXT and json.loads(message.data)["type"] == "Finalize"
        listener.push(message.data if message.type is WSMsgType.BINARY else b"")
        final = forced or (listener.quiet_s > 0.3 and bool(listener.text))
        channel = {"alternatives": [{"transcript": listener.take() if final else listener.text, "words": []}]}
        flags = {"is_final": final, "speech_final": final and fault != "disorder", "from_finalize": forced}
        await socket.send_json({"type": "Results", "channel": channel, **flags})
        if final:
            await socket.send_json({"type": "UtteranceEnd", "channel": [0, 1], "last_word_end": listener.time_s})


async def _aura(cloud, socket, rate_hz, fault):
    text, flushes, now, sending = "", cloud.requests["flush"], asyncio.get_running_loop().time, None

    async def send(audio):
        for start in range(0, len(audio), 9601):  # frames may end in the middle of a sample
            if fault == "cut" and start:
                return await socket.close(code=1011)
            await socket.send_bytes(audio[start : start + 9601])
            await asyncio.sleep(cloud.delay_s)
        await socket.send_json({"type": "Flushed", "sequence_id": len(flushes)})

    async with asyncio.TaskGroup() as group:
        async for message in socket:
            command = json.loads(message.data)
            if command["type"] == "Speak":
                text += command["text"]
            elif command["type"] == "Flush":
                flushes.append((now(), text))
                minute = [spoken for time, spoken in flushes if now() - time < 60]
                cloud.require(
                    len(minute) <= 20 and sum(map(len, minute)) <= 2400 and len(text) <= 2000, "Aura's limits"
                )
                sending, text = group.create_task(send(beeps(text, rate_hz))), ""
            elif cloud.require(command["type"] == "Clear", "unknown command"):
                cloud.requests["clear"].append(now())
                sending.cancel()
                await socket.send_bytes(b"\xff\x7f" * 4800)  # it stops soon, not at once
                await socket.send_json({"type": "Cleared", "sequence_id": 0})
        if sending:
            sending.cancel()


def routes(cloud):
    paths = {"/v2/listen": ("flux", _flux), "/v1/listen": ("nova", _nova), "/v1/speak": ("aura", _aura)}
    return [web.get(path, functools.partial(_serve, cloud, *how)) for path, how in paths.items()]
