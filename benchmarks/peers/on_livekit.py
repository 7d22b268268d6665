"""LiveKit adapter: an AgentSession with no room or server, local VAD and turn model."""

import asyncio
import logging
import time

import harness  # first: it switches telemetry and cloud inference off
from livekit import rtc
from livekit.agents import DEFAULT_API_CONNECT_OPTIONS as CONNECT
from livekit.agents import Agent, AgentSession, llm, stt, tts
from livekit.agents.voice import io

logging.getLogger("livekit.agents").setLevel(logging.ERROR)


async def start(caller):
    heard = asyncio.Queue()

    class Microphone(io.AudioInput):
        async def __anext__(self):
            return await heard.get()

    class Loudspeaker(io.AudioOutput):
        played = 0.0

        async def capture_frame(self, frame):
            await super().capture_frame(frame)
            if not self.played:
                self.on_playback_started(created_at=time.time())
            self.played += frame.duration
            await caller.play(frame.duration)

        def flush(self, interrupted=False):
            super().flush()
            played, self.played = self.played, 0.0
            if played:
                self.on_playback_finished(playback_position=played, interrupted=interrupted)

        def clear_buffer(self):
            self.flush(interrupted=True)

    class Transcripts(stt.RecognizeStream):
        async def _run(self):
            async for _ in self._input_ch:
                pass

        async def announce(self, text):
            said = stt.SpeechData(language="en", text=text, confidence=1.0)
            kind = stt.SpeechEventType.FINAL_TRANSCRIPT
            self._event_ch.send_nowait(stt.SpeechEvent(type=kind, alternatives=[said]))

    class STT(stt.STT):
        async def _recognize_impl(self, buffer, **_):
            raise NotImplementedError

        def stream(self, *, conn_options=CONNECT, **_):
            stream = Transcripts(stt=self, conn_options=conn_options)
            caller.on_final = stream.announce
            return stream

    class Tokens(llm.LLMStream):
        async def _run(self):
            async for token in caller.tokens():
                delta = llm.ChoiceDelta(role="assistant", content=token)
                self._event_ch.send_nowait(llm.ChatChunk(id="reply", delta=delta))

    class LLM(llm.LLM):
        def chat(self, *, chat_ctx, conn_options=CONNECT, **_):
            return Tokens(self, chat_ctx=chat_ctx, tools=[], conn_options=conn_options)

    class Speech(tts.ChunkedStream):
        async def _run(self, emitter):
            emitter.initialize(request_id="reply", sample_rate=harness.OUT_RATE, num_channels=1, mime_type="audio/pcm")
            emitter.push(caller.speak(self.input_text))
            emitter.flush()

    class TTS(tts.TTS):
        def synthesize(self, text, *, conn_options=CONNECT):
            return Speech(tts=self, input_text=text, conn_options=conn_options)

    session = AgentSession(
        stt=STT(capabilities=stt.STTCapabilities(streaming=True, interim_results=False)),
        llm=LLM(),
        tts=TTS(
            capabilities=tts.TTSCapabilities(streaming=False),
            sample_rate=harness.OUT_RATE,
            num_channels=1,
        ),
    )
    session.input.audio = Microphone(label="caller")
    session.output.audio = Loudspeaker(label="caller", capabilities=io.AudioOutputCapabilities(pause=False))
    await session.start(Agent(instructions="Give directions."), record=False)
    caller.on_audio = lambda pcm: heard.put(rtc.AudioFrame(pcm, harness.IN_RATE, 1, len(pcm) // 2))
    return session.aclose


harness.run("livekit", start)
