"""Pipecat's own Whisper, OpenAI and Piper services in its stock pipeline: `pipecat_contender.py SET_UP_JSON`.

It runs in Pipecat's environment, and talks to the benchmark as `contender.py` does.
"""

import asyncio
import json
import os
import resource
import sys
import time
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import soxr
from loguru import logger
from pipecat.audio.vad.silero import SileroVADAnalyzer
from pipecat.frames.frames import InputAudioRawFrame
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineParams, PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import LLMContextAggregatorPair, LLMUserAggregatorParams
from pipecat.services.openai.llm import OpenAILLMService
from pipecat.services.piper.tts import PiperTTSService
from pipecat.services.whisper.stt import WhisperSTTService
from pipecat.transports.base_input import BaseInputTransport
from pipecat.transports.base_output import BaseOutputTransport
from pipecat.transports.base_transport import TransportParams
from pipecat.workers.runner import WorkerRunner

IN_RATE, CLIP_RATE, FRAME_S, SETTLED_S, GIVES_UP_S = 16_000, 24_000, 0.02, 3, 15
FRAME = round(IN_RATE * FRAME_S)
now, sounds = time.perf_counter, []


class Microphone(BaseInputTransport):
    async def start(self, frame):
        await super().start(frame)
        await self.set_transport_ready(frame)


class Loudspeaker(BaseOutputTransport):
    ready = asyncio.Event()

    async def start(self, frame):
        await super().start(frame)
        await self.set_transport_ready(frame)
        self.ready.set()

    async def write_audio_frame(self, frame):
        seconds = len(frame.audio) / 2 / frame.sample_rate
        sounds.append((now(), seconds, np.abs(np.frombuffer(frame.audio, "<i2") / 32768).max() > 0.01))
        await asyncio.sleep(seconds)
        return True


async def play(microphone, clip, speech_end_s):
    """Feeds the clip, and then silence until the answer is over. The delay is None if none came."""
    pcm = (soxr.resample(clip, CLIP_RATE, IN_RATE).clip(-1, 1) * 32767).astype("<i2")
    began, sounds[:] = now(), []
    for tick in range(1, 10**9):
        await asyncio.sleep(max(0, began + tick * FRAME_S - now()))
        frame = pcm[(tick - 1) * FRAME : tick * FRAME]
        await microphone.push_audio_frame(
            InputAudioRawFrame(np.pad(frame, (0, FRAME - len(frame))).tobytes(), IN_RATE, 1)
        )
        answer = [(at, seconds) for at, seconds, is_audible in sounds if is_audible and at > began + speech_end_s]
        if now() > (answer[-1][0] + SETTLED_S if answer else began + speech_end_s + GIVES_UP_S):
            break
    between = np.diff([at for at, _, _ in sounds]) - [seconds for _, seconds, _ in sounds[:-1]]
    return {
        "delay_s": round(answer[0][0] - began - speech_end_s, 3) if answer else None,
        "gap_s": round(float(between.max(initial=0)), 3),
        "peak_mib": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10,
    }


async def main(url, whisper, voice, messages):
    logger.remove()
    logger.add(sys.stderr, level="ERROR")
    audio, context = TransportParams(audio_in_enabled=True, audio_out_enabled=True), LLMContext(messages)
    user, assistant = LLMContextAggregatorPair(
        context, user_params=LLMUserAggregatorParams(vad_analyzer=SileroVADAnalyzer())
    )
    stages = (
        microphone := Microphone(audio),
        WhisperSTTService(device="cpu", compute_type="int8", settings=WhisperSTTService.Settings(model=whisper)),
        user,
        OpenAILLMService(api_key="none", base_url=url, settings=OpenAILLMService.Settings(model="local")),
        PiperTTSService(download_dir=Path(voice), settings=PiperTTSService.Settings(voice=Path(voice).name)),
        Loudspeaker(audio),
        assistant,
    )
    runner, rates = WorkerRunner(handle_sigint=False), PipelineParams(audio_in_sample_rate=IN_RATE)
    await runner.add_workers(PipelineWorker(Pipeline(list(stages)), params=rates, idle_timeout_secs=None))
    running = asyncio.create_task(runner.run())
    await Loudspeaker.ready.wait()
    print("{}", flush=True)
    while line := await asyncio.to_thread(sys.stdin.readline):
        file, speech_end_s = json.loads(line)
        result = await play(microphone, np.load(file), speech_end_s)
        print(json.dumps(result | {"talk": [each["content"] for each in context.get_messages()[-2:]]}), flush=True)
    await runner.cancel()
    await running


asyncio.run(main(**json.loads(sys.argv[1])))
