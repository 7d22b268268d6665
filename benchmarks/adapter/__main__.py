"""Trains one of a built-in chat model's adapters, and gives its loss on examples that it was not trained on.

It needs `pip install torch transformers`, and up to two hours of two cores that have bfloat16 instructions.
"""

import argparse
import asyncio
import random

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from benchmarks.adapter import examples
from benchmarks.adapter.rounding import round_like
from benchmarks.report import progress
from voice_npc.providers.local.adapter import SKILLS, file_for
from voice_npc.providers.local.catalog import CHAT_MODELS
from voice_npc.providers.local.store import ensure
from voice_npc.settings import load_settings

LAYERS, RANK, RATE, WARM_UP_STEPS, ONE_UNSEEN_IN = 18, 16, 2.5e-4, 10, 75


def attached(model, earlier=None):
    """The adapter's weights, which start as those of an `earlier` file, or else as no change."""
    weights = torch.zeros(LAYERS, 2, RANK, width := model.config.hidden_size)
    weights[:, 0] = torch.randn(LAYERS, RANK, width) / width**0.5
    if earlier:
        weights = torch.from_numpy(np.load(earlier)).float()
    weights.requires_grad_()
    for number, layer in enumerate(model.model.layers[-LAYERS:]):

        def corrected(_, given, number=number):
            hidden, (down, up) = given[0].float(), weights[number]
            return (hidden + hidden @ down.T @ up).to(given[0].dtype), *given[1:]

        layer.register_forward_pre_hook(corrected)
    return weights


def loss_of(example, model, tokenizer):
    def tokens_of(text):
        return tokenizer.encode(text, add_special_tokens=False)

    tokens = tokens_of(example.opening)
    opening, places, branches, written = len(tokens), list(range(len(tokens))), [0] * len(tokens), []
    for number, (read, reply) in enumerate((map(tokens_of, turn) for turn in example.turns), 1):
        start, size = len(tokens) if example.is_dialogue else opening, len(read) + len(reply)
        written += range(len(tokens) + len(read), len(tokens) + size)
        tokens += read + reply
        places += range(start, start + size)
        branches += [0 if example.is_dialogue else number] * size
    tokens, places, branches, written = map(torch.tensor, (tokens, places, branches, written))
    is_seen = ((branches == branches[:, None]) | (branches == 0)).tril()
    mask = torch.where(is_seen, 0, -torch.inf).to(model.dtype)[None, None]
    logits = model(tokens[None], mask, position_ids=places[None], logits_to_keep=written - 1, use_cache=False).logits
    return torch.nn.functional.cross_entropy(logits[0].float(), tokens[written])


def report(when, unseen, model, tokenizer):
    with torch.no_grad():
        print(f"Loss {when}: {np.mean([loss_of(each, model, tokenizer) for each in unseen]):.3f}")


def train(seen, weights, model, tokenizer):
    optimiser = torch.optim.AdamW([weights], RATE, betas=(0.9, 0.98), weight_decay=0)
    for step, example in enumerate(seen):
        optimiser.param_groups[0]["lr"] = RATE * min((step + 1) / WARM_UP_STEPS, 1 - step / len(seen))
        (loss := loss_of(example, model, tokenizer)).backward()
        torch.nn.utils.clip_grad_norm_([weights], 1)
        optimiser.step()
        optimiser.zero_grad()
        progress(f"{step + 1} of {len(seen)}: {loss.item():.3f}")


def main(recipe, skill, source, added, replayed, steps):
    torch.manual_seed(0)
    model = AutoModelForCausalLM.from_pretrained(source, dtype=torch.bfloat16, attn_implementation="sdpa")
    round_like(model, asyncio.run(ensure(recipe, load_settings(None).voice_npc_models_dir)))
    tokenizer, file = AutoTokenizer.from_pretrained(source), file_for(recipe.name, skill)
    weights = attached(model.requires_grad_(False), added and file)
    read = examples.dialogues if skill == "replies" else examples.requests
    new = [each for name in added or ["*"] for each in read(name)]
    unseen, earlier = new[::ONE_UNSEEN_IN], [each for each in read() if each not in new]
    seen = [each for each in new if each not in unseen] + random.Random(0).sample(earlier, min(replayed, len(earlier)))
    random.Random(0).shuffle(seen)
    report("before", unseen, model, tokenizer)
    train(seen[:steps], weights, model, tokenizer)
    report("after", unseen, model, tokenizer)
    np.save(file, weights.detach().numpy().astype(np.float16))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("skill", choices=SKILLS)
    parser.add_argument("model", nargs="?", choices=("medium", "large"), default="medium")
    parser.add_argument("--source", help="a folder that holds the published model, in place of a download")
    parser.add_argument("--add", nargs="+", metavar="NAME", help="go on from the present adapter, with these files")
    parser.add_argument("--replay", type=int, default=20, metavar="N", help="with --add, and N of the other examples")
    parser.add_argument("--steps", type=int, metavar="N", help="train on N of the examples, drawn at random")
    options = parser.parse_args()
    recipe = CHAT_MODELS[options.model]
    main(recipe, options.skill, options.source or recipe.repo, options.add, options.replay, options.steps)
