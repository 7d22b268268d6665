"""What the embedded models' names stand for."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from voice_npc.errors import InputError


@dataclass(frozen=True)
class Recipe:
    """How one folder of the model cache is made from files on the Hugging Face hub."""

    name: str
    repo: str
    files: tuple[str, ...]
    conversion: Literal["whisper", "embeddings", "t5", "smolvlm", "int4", "int8", "Q4_0", "Q8_0"] | None = None
    download_mb: int = 0
    """For a list made offline, where 0 is unknown. A fetch asks the hub."""
    converted_mb: int = 0


_WHISPER_FILES = ("config.json", "generation_config.json", "tokenizer.json", "model.safetensors")
_LLAMA_FILES = ("config.json", "tokenizer_config.json", "tokenizer.json", "model.safetensors")
_SMOLLM3_FILES = (*_LLAMA_FILES[:-1], "model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors")

WHISPER_SIZES = {"tiny": (154, 45), "base": (293, 80), "small": (970, 255)}  # megabytes: downloaded, and converted
CHAT_MODELS = {
    "tiny": Recipe("smollm2-135m-int8", "HuggingFaceTB/SmolLM2-135M-Instruct", _LLAMA_FILES, "int8", 271, 197),
    "fast": Recipe("smollm2-360m-int8", "HuggingFaceTB/SmolLM2-360M-Instruct", _LLAMA_FILES, "int8", 726, 480),
    "medium": Recipe("smollm2-1.7b-int4", "HuggingFaceTB/SmolLM2-1.7B-Instruct", _LLAMA_FILES, "int4", 3425, 1190),
    "large": Recipe("smollm3-3b-int4", "HuggingFaceTB/SmolLM3-3B", _SMOLLM3_FILES, "int4", 6167, 2300),
}
DEFAULT_CHAT_MODEL = "medium"
SMALL_EMBEDDINGS = "Xenova/all-MiniLM-L6-v2/onnx/model_quantized.onnx"
LARGE_EMBEDDINGS = Recipe(
    "all-mpnet-base-v2-int8",
    "sentence-transformers/all-mpnet-base-v2",
    ("config.json", "tokenizer.json", "model.safetensors"),
    "embeddings",
    438,
    139,
)
MULTILINGUAL_EMBEDDINGS = Recipe(
    "multilingual-minilm-l12-int8",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    LARGE_EMBEDDINGS.files,
    "embeddings",
    480,
    224,
)
READER = Recipe(
    "flan-t5-base-int8", "google/flan-t5-base", ("config.json", "tokenizer.json", "model.safetensors"), "t5", 993, 270
)
LARGE_READER = Recipe("flan-t5-large-int8", "google/flan-t5-large", READER.files, "t5", 3135, 795)
VISION = Recipe("smolvlm-256m-onnx", "HuggingFaceTB/SmolVLM-256M-Instruct", _LLAMA_FILES, "smolvlm", 517, 393)
SECOND_VOICE = "en_US-john-medium"


def whisper_recipe(size: str) -> Recipe:
    size = size.lower() or "base"
    if size not in WHISPER_SIZES:
        raise InputError(f"Unknown local recogniser {size!r}. Choose from: {', '.join(WHISPER_SIZES)}.")
    return Recipe(f"whisper-{size}-int8", f"openai/whisper-{size}", _WHISPER_FILES, "whisper", *WHISPER_SIZES[size])


def chat_recipe(model: str) -> Recipe:
    if recipe := CHAT_MODELS.get(model.lower() or DEFAULT_CHAT_MODEL):
        return recipe
    if hub_file := re.fullmatch(r"(\w[\w.-]*/\w[\w.-]*)/(\w[\w./-]*\.gguf)", model):
        return Recipe(model.replace("/", "--").removesuffix(".gguf"), hub_file[1], (hub_file[2],))
    raise InputError(
        f"Unknown local model {model!r}. Use local, local:large, local:medium, local:fast, local:tiny, "
        "local:PATH of a GGUF file that exists, or local:OWNER/REPO/FILE.gguf."
    )


def languages_of(recipe: Recipe) -> tuple[str, ...] | None:
    """Those that a built-in chat model was trained to speak. None for any other."""
    spoken = {each.repo: ("en",) for each in CHAT_MODELS.values()}
    return (spoken | {CHAT_MODELS["large"].repo: ("en", "es", "fr", "de", "it", "pt")}).get(recipe.repo)


def as_gguf(recipe: Recipe) -> Recipe:
    """A built-in chat model in the form that llama.cpp runs on a GPU. Any other recipe is returned as it is."""
    if recipe not in CHAT_MODELS.values():
        return recipe
    kind: Literal["Q4_0", "Q8_0"] = "Q4_0" if recipe.conversion == "int4" else "Q8_0"
    return replace(recipe, name=f"{recipe.name.rpartition('-')[0]}-{kind.lower()}", conversion=kind)


def embedding_recipe(model: str | None) -> Recipe:
    model = model or SMALL_EMBEDDINGS
    if not (hub_file := re.fullmatch(r"(\w[\w.-]*/\w[\w.-]*)/(\w[\w./-]*\.onnx)", model)):
        raise InputError(f"VOICE_NPC_EMBEDDINGS must be OWNER/REPO/FILE.onnx on Hugging Face, not {model!r}.")
    name, megabytes = model.replace("/", "--").removesuffix(".onnx"), 24 if model == SMALL_EMBEDDINGS else 0
    return Recipe(name, hub_file[1], ("tokenizer.json", hub_file[2]), download_mb=megabytes)


def voice_recipe(voice: str) -> Recipe:
    parts = re.fullmatch(r"([a-z]{2,3})_([a-z]{2})-(\w+)-(x_low|low|medium|high)", voice.lower())
    if not parts:
        raise InputError(f"Unknown voice {voice!r}. Piper voices are named like {SECOND_VOICE}.")
    language, country, speaker, quality = parts.groups()
    locale = f"{language}_{country.upper()}"
    name = f"{locale}-{speaker}-{quality}"
    model = f"{language}/{locale}/{speaker}/{quality}/{name}.onnx"
    return Recipe(name, "rhasspy/piper-voices", (f"{model}.json", model), download_mb=64 * (quality == "medium"))
