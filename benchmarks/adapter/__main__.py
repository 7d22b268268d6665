"""Trains a built-in chat model's adapter, and gives its loss on examples that it was not trained on.

It needs `pip install torch transformers`, and about an hour of two cores that have bfloat16 instructions.
"""

import argparse
import random

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from benchmarks.adapter import examples
from benchmarks.report import progress
from voice_npc.providers.local.adapter import file_for
from voice_npc.providers.local.catalog import CHAT_MODELS

LAYERS, RANK, RATE, WARM_UP_STEPS, ONE_UNSEEN_IN = 18, 16, 2.5e-4, 10, 30
STRENGTH = 0.75  # with all of the correction, replies have more flavour and make less sense


def attached(model, earlier=None):
    """The adapter's weights, which start as those of an `earlier` file, or else as no change."""
    weights = torch.zeros(LAYERS, 2, RANK, width := model.config.hidden_size)
    weights[:, 0] = torch.randn(LAYERS, RANK, width) / width**0.5
    if earlier:
        weights = torch.from_numpy(np.load(earlier)).float()
        weights[:, 1] /= STRENGTH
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
        for name, group in unseen.items():
            print(f"{when}, loss on {name}: {np.mean([loss_of(each, model, tokenizer) for each in group]):.3f}")


def train(seen, weights, model, tokenizer):
    optimiser = torch.optim.AdamW([weights], RATE, betas=(0.9, 0.98), weight_decay=0)
    for step, example in enumerate(seen):
        optimiser.param_groups[0]["lr"] = RATE * min((step + 1) / WARM_UP_STEPS, 1 - step / len(seen))
        (loss := loss_of(example, model, tokenizer)).backward()
        torch.nn.utils.clip_grad_norm_([weights], 1)
        optimiser.step()
        optimiser.zero_grad()
        progress(f"{step + 1} of {len(seen)}, {'dialogue' if example.is_dialogue else 'requests'}: {loss.item():.3f}")


def with_added(seen, names):
    """The dialogues of these files and as many others, with all requests, whose skill is the first to fade."""
    added = [each for name in names for each in examples.dialogues(name) if each in seen]
    others = [each for each in seen if each.is_dialogue and each not in added]
    return added + random.Random(0).sample(others, len(added)) + [each for each in seen if not each.is_dialogue]


def main(recipe, source, added):
    torch.manual_seed(0)
    model = AutoModelForCausalLM.from_pretrained(source, dtype=torch.bfloat16, attn_implementation="eager")
    tokenizer = AutoTokenizer.from_pretrained(source)
    weights = attached(model.requires_grad_(False), added and file_for(recipe.name))
    groups = {"dialogues": list(examples.dialogues()), "requests": list(examples.requests())}
    unseen = {name: group[::ONE_UNSEEN_IN] for name, group in groups.items()}
    seen = [each for name, group in groups.items() for each in group if each not in unseen[name]]
    seen = with_added(seen, added) if added else seen
    random.Random(0).shuffle(seen)
    report("Before", unseen, model, tokenizer)
    train(seen, weights, model, tokenizer)
    report("After", unseen, model, tokenizer)
    weights.data[:, 1] *= STRENGTH
    np.save(file_for(recipe.name), weights.detach().numpy().astype(np.float16))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", choices=("medium", "large"), default="medium")
    parser.add_argument("--source", help="a folder that holds the published model, in place of a download")
    parser.add_argument("--add", nargs="+", metavar="NAME", help="go on from the present adapter, with these dialogues")
    options = parser.parse_args()
    main(recipe := CHAT_MODELS[options.model], options.source or recipe.repo, options.add)
