"""Turns published safetensors weights into quantised models, without PyTorch."""

import json
import shutil
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from ctranslate2.specs import WhisperSpec
from gguf.utility import LocalTensor, SafetensorsLocal
from numpy.typing import NDArray
from rich.console import Console
from rich.progress import track
from tokenizers import Tokenizer

from voice_npc.providers.local import chatml


def _read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def floats(tensor: LocalTensor) -> NDArray[np.float32]:
    raw = np.asarray(tensor.mmap_bytes())
    return gguf.dequantize(raw, gguf.GGMLQuantizationType[tensor.dtype]).reshape(tensor.shape)


def tensors_in(*files: Path) -> dict[str, LocalTensor]:
    return {name: tensor for file in files for name, tensor in SafetensorsLocal(file).tensors.items()}


def _vocabulary(source: Path) -> list[str]:
    ids = Tokenizer.from_file(str(source / "tokenizer.json")).get_vocab()
    return sorted(ids, key=ids.__getitem__)


class _WhisperWeights:
    """Fills the layers of a CTranslate2 spec from tensors with Transformers' names."""

    def __init__(self, path: Path) -> None:
        self._tensors = SafetensorsLocal(path).tensors

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        return floats(self._tensors[f"model.{name}"])

    def linear(self, spec: Any, *names: str) -> None:
        """Several names are fused into one layer. Key projections have no bias of their own."""
        spec.weight = np.concatenate([self[f"{name}.weight"] for name in names])
        no_bias = np.zeros(len(spec.weight) // len(names), np.float32)
        spec.bias = np.concatenate([no_bias if name.endswith("k_proj") else self[f"{name}.bias"] for name in names])

    def norm(self, spec: Any, name: str) -> None:
        spec.gamma, spec.beta = self[f"{name}.weight"], self[f"{name}.bias"]

    def attention(self, spec: Any, name: str, *fused: str) -> None:
        self.norm(spec.layer_norm, f"{name}_layer_norm")
        for linear, group in zip(spec.linear, (*fused, "out"), strict=True):
            self.linear(linear, *(f"{name}.{part}_proj" for part in group.split()))

    def stack(self, spec: Any, name: str) -> None:
        spec.position_encodings.encodings = self[f"{name}.embed_positions.weight"]
        self.norm(spec.layer_norm, f"{name}.layer_norm")
        for index, layer in enumerate(spec.layer):
            prefix = f"{name}.layers.{index}"
            self.attention(layer.self_attention, f"{prefix}.self_attn", "q k v")
            if name == "decoder":
                self.attention(layer.attention, f"{prefix}.encoder_attn", "q", "k v")
            self.norm(layer.ffn.layer_norm, f"{prefix}.final_layer_norm")
            self.linear(layer.ffn.linear_0, f"{prefix}.fc1")
            self.linear(layer.ffn.linear_1, f"{prefix}.fc2")


def convert_whisper(source: Path, target: Path) -> None:
    config, generation = _read_json(source / "config.json"), _read_json(source / "generation_config.json")
    weights = _WhisperWeights(source / "model.safetensors")
    spec = WhisperSpec(
        config["encoder_layers"],
        config["encoder_attention_heads"],
        config["decoder_layers"],
        config["decoder_attention_heads"],
    )
    weights.linear(spec.encoder.conv1, "encoder.conv1")
    weights.linear(spec.encoder.conv2, "encoder.conv2")
    weights.stack(spec.encoder, "encoder")
    weights.stack(spec.decoder, "decoder")
    spec.decoder.embeddings.weight = weights["decoder.embed_tokens.weight"]
    spec.decoder.projection.weight = weights["decoder.embed_tokens.weight"]

    tokens = _vocabulary(source)
    timestamps = [f"<|{index * 0.02:.2f}|>" for index in range(config["vocab_size"] - len(tokens))]
    spec.register_vocabulary(tokens + timestamps)
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.lang_ids = sorted(generation["lang_to_id"].values())
    spec.config.alignment_heads = generation["alignment_heads"]
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(target))
    shutil.copy(source / "tokenizer.json", target)


def _describe_smollm(writer: gguf.GGUFWriter, config: Any, source: Path) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])

    tokens = _vocabulary(source)
    special = {token["content"] for token in _read_json(source / "tokenizer.json")["added_tokens"] if token["special"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smaug-bpe" if config["model_type"] == "smollm3" else "smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(writer, quiet=True)
    if config["model_type"] == "smollm3":
        writer.add_chat_template(chatml.UNTHINKING_TEMPLATE)


def convert_smollm(source: Path, target: Path, quantisation: str) -> None:
    config = _read_json(source / "config.json")
    writer = gguf.GGUFWriter(target / "model.gguf", config["model_type"])
    _describe_smollm(writer, config, source)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotary_heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}

    tensors = tensors_in(*sorted(source.glob("*.safetensors")))
    for name, tensor in track(tensors.items(), "Quantising", console=Console(stderr=True)):
        values = floats(tensor)
        if heads := rotary_heads.get(name.split(".")[-2]):
            # llama.cpp rotates neighbouring rows; Transformers rotates the two halves of a head.
            values = values.reshape(heads, 2, -1, values.shape[1]).swapaxes(1, 2).reshape(values.shape)
        # The embedding doubles as the output layer, where four bits cost too much.
        precision = "F32" if values.ndim == 1 else "Q8_0" if "embed_tokens" in name else quantisation
        kind = gguf.GGMLQuantizationType[precision]
        gguf_name = names.get_name(name, try_suffixes=(".weight",))
        assert gguf_name is not None
        writer.add_tensor(gguf_name, gguf.quantize(values, kind), raw_dtype=kind)

    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
