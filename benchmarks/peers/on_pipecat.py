"""Pipecat adapter: the stock voice pipeline, with Silero VAD and the default turn model."""

import asyncio
import sys
from dataclasses import fields

import harness  # first: it switches telemetry off
from loguru import logger
from pipecat.audio.vad.silero import SileroVADAnalyzer
from pipecat.frames import frames as f
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineParams, PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import (
    LLMContextAggregatorPair,
    LLMUserAggregatorParams,
)
from pipecat.services.llm_service import LLMService
from pipecat.services.settings import LLMSettings, STTSettings, TTSSettings
from pipecat.services.stt_service import STTService
from pipecat.services.tts_service import TTSService
from pipecat.transports.base_input import BaseInputTransport
from pipecat.transports.base_output import BaseOutputTransport
from pipecat.transports.base_transport import TransportParams
from pipecat.workers.runner import WorkerRunner

logger.remove()
logger.add(sys.stderr, level="ERROR")


def blank(settings):
    return settings(**{field.name: None for field in fields(settings) if field.name != "extra"})


async def start(caller):
    ready = asyncio.Event()

    class Microphone(BaseInputTransport):
        async def start(self, frame):
            await super().start(frame)
            await self.set_transport_ready(frame)

    class Loudspeaker(BaseOutputTransport):
        async def start(self, frame):
            await super().start(frame)
            await self.set_transport_ready(frame)
            ready.set()

        async def write_audio_frame(self, frame):
            await caller.play(len(frame.audio) / 2 / frame.sample_rate)
            return True

    class STT(STTService):
        async def run_stt(self, audio):
            yield None

    class LLM(LLMService):
        async def process_frame(self, frame, direction):
            await super().process_frame(frame, direction)
            if not isinstance(frame, f.LLMContextFrame):
                return await self.push_frame(frame, direction)
            await self.push_frame(f.LLMFullResponseStartFrame())
            async for token in caller.tokens():
                await self.push_frame(f.LLMTextFrame(token))
            await self.push_frame(f.LLMFullResponseEndFrame())

    class TTS(TTSService):
        async def run_tts(self, text, context_id):
            yield f.TTSAudioRawFrame(caller.speak(text), harness.OUT_RATE, 1, context_id=context_id)

    audio = TransportParams(audio_in_enabled=True, audio_out_enabled=True)
    microphone = Microphone(audio)
    stt = STT(settings=blank(STTSettings))
    tts = TTS(settings=blank(TTSSettings), push_start_frame=True, push_stop_frames=True)
    listening = LLMUserAggregatorParams(vad_analyzer=SileroVADAnalyzer())
    user, assistant = LLMContextAggregatorPair(LLMContext(), user_params=listening)
    llm = LLM(settings=blank(LLMSettings))
    worker = PipelineWorker(
        Pipeline([microphone, stt, user, llm, tts, Loudspeaker(audio), assistant]),
        params=PipelineParams(audio_in_sample_rate=harness.IN_RATE, audio_out_sample_rate=harness.OUT_RATE),
    )
    runner = WorkerRunner(handle_sigint=False)
    await runner.add_workers(worker)
    running = asyncio.create_task(runner.run())
    await ready.wait()

    caller.on_audio = lambda pcm: microphone.push_audio_frame(f.InputAudioRawFrame(pcm, harness.IN_RATE, 1))
    caller.on_final = lambda text: stt.push_frame(f.TranscriptionFrame(text, "caller", "", finalized=True))

    async def close():
        await runner.cancel()
        await running

    return close


harness.run("pipecat", start)
