"""Whether the local chat model runs on a GPU."""

import functools

from voice_npc.errors import InputError
from voice_npc.settings import Settings


@functools.cache
def _gpus() -> list[str]:
    import xllamacpp

    kind = xllamacpp.ggml_backend_dev_type.GGML_BACKEND_DEVICE_TYPE_GPU
    return [device["description"] for device in xllamacpp.get_device_info() if device["type"] == kind]


def chosen_gpu(settings: Settings) -> str | None:
    """Its name, or None for the CPU."""
    if settings.voice_npc_device == "cpu":
        return None
    if settings.voice_npc_device == "gpu" and not _gpus():
        raise InputError(
            "VOICE_NPC_DEVICE is gpu, but llama.cpp sees none. Outside macOS it needs the CUDA, ROCm or Vulkan build "
            "of the package xllamacpp."
        )
    return next(iter(_gpus()), None)
