"""OpenAI's, Anthropic's and Ollama's chat routes."""

import asyncio
import functools
import json
import re

from aiohttp import web

from tests.support.cloud.common import KEY, refusal

MODELS = ("gpt-6-luna", "gpt-6-astra", "gpt-4o", "llama3.2", "claude-haiku-4-5", "gemma3", "qwen3", "gpt-oss-20b")
MODELS += ("nvidia/nemotron-3.5-lightning-30b-a3b", "nvidia/nemotron-3-super-120b-a12b")
MODELS += ("nvidia/nemotron-3-nano-omni-30b-a3b-reasoning",)
WITHDRAWN = ("meta/llama-3.1-8b-instruct",)
REASONING_TOKENS = 500
"""What a model that thinks spends before its first word."""


def _event(data, name=None):
    return f"{f'event: {name}' + chr(10) if name else ''}data: {json.dumps(data)}\n\n"


def _chunk(delta, reason=None):
    return _event(
        {"object": "chat.completion.chunk", "choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}
    )


def _halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def _openai(words, ran_out, calls=()):
    parts = []
    for index, (call_id, name, arguments) in enumerate(calls):
        parts.append({"index": index, "id": call_id, "type": "function", "function": {"name": name, "arguments": ""}})
        parts += [{"index": index, "function": {"arguments": half}} for half in _halves(arguments)]
    opening = _event({"choices": []}) + _chunk({"role": "assistant"})
    closing = "".join(_chunk({"tool_calls": [part]}) for part in parts)
    closing += (
        _chunk({}, "length" if ran_out else "tool_calls" if calls else "stop")
        + _event({"choices": [], "usage": {}})
        + "data: [DONE]\n\n"
    )
    return [opening, *(_chunk({"content": word}) for word in words), closing], _event({"error": {"message": "Oops"}})


def _claude(words, ran_out, calls=()):
    def event(kind, **fields):
        return _event({"type": kind, **fields}, kind)

    deltas = [event("content_block_delta", index=0, delta={"type": "text_delta", "text": word}) for word in words]
    for index, (call_id, name, arguments) in enumerate(calls, 1):
        block = {"type": "tool_use", "id": call_id, "name": name, "input": {}}
        deltas.append(event("content_block_start", index=index, content_block=block))
        for half in _halves(arguments):
            deltas.append(
                event("content_block_delta", index=index, delta={"type": "input_json_delta", "partial_json": half})
            )
    opening = event("message_start", message={"id": "m", "role": "assistant", "content": []}) + event("ping")
    closing = event("message_delta", delta={"stop_reason": "max_tokens" if ran_out else "end_turn"}, usage={})
    return [opening, *deltas, closing + event("message_stop")], event("error", error={"type": "overloaded_error"})


def _ollama(words, ran_out, calls=()):
    def line(content, **fields):
        return json.dumps({"model": "m", "message": {"role": "assistant", "content": content}, **fields}) + "\n"

    counts = {"prompt_eval_count": 40, "eval_count": len(words), "eval_duration": 250_000_000}
    counts["done_reason"] = "length" if ran_out else "stop"
    lines = [line("", done=False), *(line(word, done=False) for word in words), line("", done=True, **counts)]
    for _, name, arguments in calls:
        message = {
            "role": "assistant",
            "tool_calls": [{"function": {"name": name, "arguments": json.loads(arguments)}}],
        }
        lines.insert(-1, json.dumps({"model": "m", "message": message, "done": False}) + "\n")
    return lines, '{"error": "Oops"}\n'


def _bad_parameter(body):
    reasons = body["model"].startswith("gpt-6")
    if reasons and "max_tokens" in body:
        return "max_tokens"
    if body["model"] != "gpt-6-luna" and "reasoning_effort" in body:
        return "reasoning_effort"
    return "temperature" if reasons and "temperature" in body and body.get("reasoning_effort") != "none" else None


def _refuse(service, request, body, fault):
    def error(status, code, **more):
        detail = {"type": code, "code": code, "message": f"{code} for key {KEY}", **more}
        return refusal(status, {"error": code if service == "ollama" else detail})

    key = request.headers.get("x-api-key") or request.headers.get("Authorization", "").removeprefix("Bearer ")
    if service != "ollama" and key != KEY:
        return error(401, "invalid_api_key")
    if body["model"] in WITHDRAWN:
        return refusal(410, {"title": "Gone", "detail": "The model has reached its end of life."})
    if body["model"] not in MODELS:
        return error(404, "model_not_found")
    if body["model"] == "gemma3" and body.get("tools"):
        return error(400, "gemma3 does not support tools")
    if fault == "quota":
        return error(429, "insufficient_quota")
    if isinstance(fault, int):
        return error(fault, "trouble")
    if service == "openai" and (parameter := _bad_parameter(body)):
        return error(400, "unsupported_parameter", param=parameter)
    return None


def _room(body):
    """In words. `qwen3` and Nemotron think unless they are told not to, and `gpt-oss` always does."""
    room = body.get("max_tokens") or body.get("max_completion_tokens") or body["options"]["num_predict"]
    told = body.get("think") is False or body.get("chat_template_kwargs") == {"enable_thinking": False}
    thinks = "gpt-oss" in body["model"] or (re.search("qwen3|nemotron", body["model"]) and not told)
    return room - REASONING_TOKENS * bool(thinks)


def _calls_are_answered(service, body):
    messages = body["messages"]
    if service == "claude":
        blocks = [block for each in messages if isinstance(each["content"], list) for block in each["content"]]
        asked = [block["id"] for block in blocks if block["type"] == "tool_use" and isinstance(block["input"], dict)]
        answered = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
    else:
        calls = [call for each in messages for call in each.get("tool_calls", ())]
        asked = [call["function"]["name"] if service == "ollama" else call["id"] for call in calls]
        answered = [
            each["tool_name" if service == "ollama" else "tool_call_id"] for each in messages if each["role"] == "tool"
        ]
    return asked == answered and (not asked or body.get("tools"))


async def _show(cloud, request):
    known = (await request.json())["model"] in MODELS
    return web.json_response(cloud.ollama_model) if known else refusal(404, {"error": "model not found"})


async def _list_models(request):
    return web.json_response({"object": "list", "data": [{"id": name, "object": "model"} for name in MODELS]})


async def _serve(cloud, service, render, request):
    cloud.requests[service].append(body := await request.json())
    turns = [message for message in body["messages"] if message["role"] != "tool"]
    cloud.require(_calls_are_answered(service, body), "each call has its result, in the service's form")
    roles = [message["role"] for message in turns if not message.get("tool_calls")]
    roles = roles[service != "claude" and roles[0] == "system" :]
    cloud.require(len(json.dumps(body)) < 180_000, "a picture of more than 180 KB")
    cloud.require(body["stream"] and roles == [*["user", "assistant"] * (len(roles) // 2), "user"], "roles alternate")
    cloud.require(service != "claude" or ("system" in body and "max_tokens" in body), "system and max_tokens")
    cloud.require(
        service == "ollama" or all(message["content"] or message.get("tool_calls") for message in turns),
        "empty message",
    )
    if (refused := _refuse(service, request, body, fault := cloud.fault(service))) is not None:
        return refused
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    await response.prepare(request)
    cloud.at_once += 1
    cloud.most_at_once = max(cloud.most_at_once, cloud.at_once)
    try:
        await asyncio.sleep(10_000 if fault == "silent" else cloud.delay_s)
    finally:
        cloud.at_once -= 1
    text, calls = cloud.next_reply([tool.get("function", tool)["name"] for tool in body.get("tools", ())], cloud.reply)
    words, room = re.findall(r"\s*\S+", text), _room(body)
    if fault == "parts":
        words = [[{"type": "thinking", "thinking": []}], *([{"type": "text", "text": word}] for word in words)]
    parts, error = render(words[: max(room, 0)], fault == "length" or len(words) > room, calls)
    if fault == "bytes":
        await response.write(b'data: {"choices": "\xff\xfe"}\n\n')
    while fault in ("spaces", "endless"):
        await response.write(render([" " if fault == "spaces" else " on"], False)[0][1].encode())
        await asyncio.sleep(0.5)
    for part in parts[:-3] + [error] * (fault == "error") if fault in ("cut", "reset", "error") else parts:
        await response.write(part.encode())
    if fault == "reset":
        await asyncio.sleep(0.05)
        request.transport.abort()
    return response


def routes(cloud):
    paths = {
        "/v1/chat/completions": ("openai", _openai),
        "/v1/messages": ("claude", _claude),
        "/api/chat": ("ollama", _ollama),
    }
    chats = [web.post(path, functools.partial(_serve, cloud, *how)) for path, how in paths.items()]
    return [*chats, web.get("/v1/models", _list_models), web.post("/api/show", functools.partial(_show, cloud))]
