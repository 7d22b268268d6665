"""Tiny chat models of other architectures, with random weights. They write nonsense, and cache as the real ones do."""

import gguf
import numpy as np

_WIDTH, _HEAD, _LAYERS = 64, 32, 6
_TEMPLATE = "{% for m in messages %}<{{ m.role }}>{{ m.content }}\n{% endfor %}<assistant>"
_TOKENS = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256))]


def _layer(architecture, index):
    square = (_WIDTH, _WIDTH)
    shapes = {"attn_norm": (_WIDTH,), "ffn_norm": (_WIDTH,), "ffn_gate": square, "ffn_up": square, "ffn_down": square}
    if architecture == "lfm2" and index % 2 == 0:
        convolution = {"conv": (_WIDTH, 3), "in_proj": (3 * _WIDTH, _WIDTH), "out_proj": square}
        return shapes | {f"shortconv.{name}": shape for name, shape in convolution.items()}
    shapes |= dict.fromkeys(("attn_q", "attn_k", "attn_v", "attn_output"), square)
    shapes |= dict.fromkeys(("attn_q_norm", "attn_k_norm"), (_HEAD,))
    return shapes | dict.fromkeys(("post_attention_norm", "post_ffw_norm") * (architecture == "gemma3"), (_WIDTH,))


def write_model(path, architecture, template=_TEMPLATE):
    """`gemma3` has a sliding window, and `lfm2` is a hybrid. A token is one byte."""
    writer, random, heads = gguf.GGUFWriter(path, architecture), np.random.default_rng(0), _WIDTH // _HEAD
    writer.add_context_length(4096)
    writer.add_embedding_length(_WIDTH)
    writer.add_feed_forward_length(_WIDTH)
    writer.add_block_count(_LAYERS)
    writer.add_head_count(heads)
    writer.add_layer_norm_rms_eps(1e-5)
    if architecture == "lfm2":
        writer.add_head_count_kv([heads * (index % 2) for index in range(_LAYERS)])
        writer.add_shortconv_l_cache(3)
    else:
        writer.add_head_count_kv(heads)
        writer.add_sliding_window(32)
    writer.add_tokenizer_model("llama")
    writer.add_token_list(_TOKENS)
    writer.add_token_scores([0.0] * len(_TOKENS))
    writer.add_token_types([gguf.TokenType.UNKNOWN, *[gguf.TokenType.CONTROL] * 2, *[gguf.TokenType.BYTE] * 256])
    writer.add_chat_template(template)
    shapes = {"token_embd": (len(_TOKENS), _WIDTH)}
    shapes["token_embd_norm" if architecture == "lfm2" else "output_norm"] = (_WIDTH,)
    for index in range(_LAYERS):
        shapes |= {f"blk.{index}.{name}": shape for name, shape in _layer(architecture, index).items()}
    for name, shape in shapes.items():
        weights = random.normal(0, 0.2, shape).astype(np.float32) + (len(shape) == 1)
        if name == "token_embd":  # so that it writes only printable ASCII
            weights[: 3 + 32] = weights[3 + 127 :] = 0
        writer.add_tensor(f"{name}.weight", weights)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return str(path)
