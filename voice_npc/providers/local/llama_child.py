"""The child process that holds a llama.cpp model. It reads one line of settings, then answers with its address.

In the NPC's own process, loading would hold the interpreter lock for up to ten seconds, stopping all audio and Ctrl-C.
"""

import json
import os
import shutil
import sys

import xllamacpp


def main() -> None:
    settings = json.loads(sys.stdin.readline())
    params = xllamacpp.CommonParams()
    params.model.path = settings["model"]
    params.n_ctx = settings["context_tokens"] * settings["slots"]
    params.n_parallel = settings["slots"]
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = settings["threads"]
    if not settings["on_gpu"]:
        params.n_gpu_layers = 0
        params.load_mode = xllamacpp.llama_load_mode.LLAMA_LOAD_MODE_NONE  # mapping would keep the weights twice
        params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED  # slower on a CPU
        params.n_ctx_checkpoints = 0  # the prompt cache keeps its own, and must know what each step will cost
    params.cache_ram_mib = 1024 if settings["on_gpu"] else 0
    params.swa_full = True  # or a sliding-window model could not go back further than its window
    params.slot_save_path = settings["snapshots"] + os.sep
    # The port cannot be closed, and by default any page in the user's browser could use it.
    params.hostnames = ["127.0.0.1"]
    params.api_keys = [settings["key"]]
    params.ui = False
    params.verbosity = 0
    try:
        server = xllamacpp.Server(params)
        print(server.listening_address, flush=True)
        sys.stdin.read()
    finally:
        shutil.rmtree(settings["snapshots"], ignore_errors=True)
        os._exit(0)  # an orderly exit would wait for the step in progress


if __name__ == "__main__":
    main()
