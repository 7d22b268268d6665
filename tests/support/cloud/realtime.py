"""OpenAI's Realtime socket."""

import asyncio
import base64
import functools
import itertools
import json

from aiohttp import web

from tests.support.cloud.common import KEY, Listener, accepted, beeps, refusal

_ids = itertools.count()


class Session:
    """`items` is the conversation as the model would see it: role, text, and for audio its milliseconds."""

    def __init__(self, cloud, socket, group):
        self.cloud, self.socket, self.group = cloud, socket, group
        self.settings, self.items, self.seen_by_responses = {}, {}, []
        self.listener = Listener(cloud.language, 24_000)
        self.acknowledged = False
        self.hearing = self.responding = None
        self.untranscribed, self.calls = [], []

    async def tell(self, kind, **fields):
        await self.socket.send_json({"type": kind, "event_id": f"e{next(_ids)}", **fields})

    async def session_update(self, session):
        require = self.cloud.require
        require(session.get("type") == "realtime" and "temperature" not in session, "session fields")
        require("audio" not in session or not self.seen_by_responses, "the voice is locked after the first audio")
        if self.cloud.fault("update"):
            return await self.tell("error", error={"code": "invalid_value", "message": "No such voice."})
        self.settings |= session
        detection = self.settings["audio"]["input"]["turn_detection"]
        require(detection["create_response"] is detection["interrupt_response"] is False, "the client decides")
        self.group.create_task(self.acknowledge())

    async def acknowledge(self):
        await asyncio.sleep(0.2)
        self.acknowledged = True
        await self.tell("session.updated", session=self.settings)

    async def input_audio_buffer_append(self, audio):
        self.cloud.require(self.acknowledged, "audio before the settings were acknowledged")
        self.listener.push(base64.b64decode(audio))
        position_ms = round(self.listener.time_s * 1000)
        if not self.hearing and self.listener.text:
            self.hearing = f"item{next(_ids)}"
            await self.tell("input_audio_buffer.speech_started", item_id=self.hearing, audio_start_ms=position_ms - 300)
        elif self.hearing and self.listener.quiet_s > 0.3:
            await self.tell("input_audio_buffer.speech_stopped", item_id=self.hearing, audio_end_ms=position_ms)
            await self.commit(self.hearing)

    async def input_audio_buffer_commit(self):
        """Forced during speech, the item does not get the id that `speech_started` gave."""
        await self.commit(f"item{next(_ids)}")

    async def commit(self, item_id):
        self.hearing = None
        self.items[item_id] = ["user", self.listener.take()]
        self.untranscribed.append(item_id)
        await self.tell("input_audio_buffer.committed", item_id=item_id)
        if not self.cloud.late_transcripts:
            await self.transcribe()

    async def transcribe(self):
        while self.untranscribed:
            fields = {"item_id": (item_id := self.untranscribed.pop(0)), "transcript": self.items[item_id][1]}
            await self.tell("conversation.item.input_audio_transcription.completed", **fields)

    async def conversation_item_create(self, item):
        if item["type"] == "function_call_output":
            self.cloud.require(self.items.get(item["call_id"], [""])[0] == "call", "a result without its call")
            self.items[item["call_id"]] = ["result", item["output"]]
            return
        (content,) = item["content"]
        self.cloud.require(
            content["type"] == {"user": "input_text", "assistant": "output_text"}[item["role"]], "content"
        )
        self.items[f"item{next(_ids)}"] = [item["role"], content["text"]]

    async def conversation_item_delete(self, item_id):
        self.cloud.require(self.items.pop(item_id, None) is not None, "deleting an unknown item")

    async def conversation_item_truncate(self, item_id, content_index, audio_end_ms):
        self.cloud.require(content_index == 0 and 0 <= audio_end_ms <= self.items[item_id][2], "truncating too far")
        self.items[item_id][1:] = ["(truncated)", audio_end_ms]

    async def response_create(self, response=None):
        self.cloud.require(not self.responding, "conversation_already_has_active_response")
        if response and response.get("conversation") == "none":
            return await self.write(**response)
        self.seen_by_responses.append((self.settings["instructions"], [item[1] for item in self.items.values()]))
        tools = [tool["name"] for tool in (self.settings | (response or {})).get("tools", ())]
        line = response and (response["instructions"].partition(": ")[2], [])
        text, self.calls = line or self.cloud.next_reply(tools, self.cloud.reply)
        self.items |= {call_id: ["call", name] for call_id, name, _ in self.calls}
        self.responding = f"resp{next(_ids)}"
        self.group.create_task(self.respond(self.responding, text, self.cloud.fault("response")))

    async def write(self, conversation, output_modalities, instructions, input, tools):
        self.cloud.require(output_modalities == ["text"], "text")
        asked, answered = (
            [item["call_id"] for item in input if item["type"] == kind]
            for kind in ("function_call", "function_call_output")
        )
        self.cloud.require(asked == answered, "each call has its result")
        self.cloud.requests["written"].append(input)
        text, self.calls = self.cloud.next_reply([tool["name"] for tool in tools], self.cloud.written)
        self.responding = response_id = f"resp{next(_ids)}"
        await self.tell("response.created", response={"id": response_id})
        await self.tell("response.output_text.delta", delta=text, response_id=response_id, item_id="oob")
        await self.finish("completed")

    async def response_cancel(self, response_id=None):
        self.cloud.requests["cancel"].append(response_id)
        if not self.responding:
            return await self.tell("error", error={"code": "response_cancel_not_active"})
        await self.finish("cancelled")

    async def respond(self, response_id, text, fault):
        await self.tell("response.created", response={"id": response_id})
        await self.tell("response.something_new", response_id=response_id)
        if fault == "silent":
            return
        if fault:
            return await (self.socket.close(code=1011) if fault == "cut" else self.finish("failed", code=fault))
        ids = {"response_id": response_id, "item_id": f"item{next(_ids)}"}
        item = self.items[ids["item_id"]] = ["assistant", text, 0]
        for word in text.split():
            cancelled = self.responding != response_id  # one more delta is already on its way
            await self.tell("response.output_audio_transcript.delta", delta=f"{word} ", **ids)
            await self.tell("response.output_audio.delta", delta=base64.b64encode(beeps(word, 24_000)).decode(), **ids)
            if cancelled:
                return
            item[2] += 300
            await asyncio.sleep(self.cloud.delay_s)
        if self.responding == response_id:
            await self.finish("completed")

    async def finish(self, status, **error):
        response_id, self.responding = self.responding, None
        output = [
            dict(zip(("call_id", "name", "arguments"), call, strict=True), type="function_call") for call in self.calls
        ]
        details = {"status": status, "status_details": {"error": error}, "output": output}
        await self.tell("response.done", response={"id": response_id, **details})
        await self.transcribe()

    async def expire(self):
        await self.tell("error", error={"code": "session_expired", "message": "60 minutes."})
        await self.socket.close(code=1001)


async def _serve(cloud, request):
    cloud.requests["realtime"].append(request.query)
    cloud.require("OpenAI-Beta" not in request.headers, "beta_api_shape_disabled")
    if request.headers.get("Authorization") != f"Bearer {KEY}":
        return refusal(401, {"error": {"code": "invalid_api_key"}})
    if request.query["model"] != "gpt-realtime-2.1-mini":
        return refusal(404, {"error": {"code": "model_not_found"}})
    async with accepted(cloud, "realtime", request) as socket, asyncio.TaskGroup() as group:
        cloud.sessions.append(session := Session(cloud, socket, group))
        await session.tell("session.created", session={})
        async for message in socket:
            event = json.loads(message.data)
            await getattr(session, event.pop("type").replace(".", "_"))(**event)
        session.responding = None
    return socket


def routes(cloud):
    return [web.get("/v1/realtime", functools.partial(_serve, cloud))]
