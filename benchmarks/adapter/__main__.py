"""Trains the default chat model's adapter: first to imitate good replies, then to avoid its own bad drafts.

It needs `pip install torch transformers`, and takes an hour on two cores that have bfloat16 instructions.
"""

import argparse
import random

import numpy as np
import torch

from benchmarks.adapter import examples
from benchmarks.adapter.model import AdaptedModel
from benchmarks.report import progress
from voice_npc.providers.local.adapter import file_for
from voice_npc.providers.local.catalog import CHAT_MODELS

RECIPE = CHAT_MODELS["medium"]
IMITATION_RATE, PREFERENCE_RATE, WARM_UP_STEPS, ONE_UNSEEN_IN = 2.5e-4, 1.3e-4, 10, 30
STRENGTH = 0.75  # with all of the imitation, replies have more flavour and make less sense
SHARPNESS, MARGIN, GOOD_REPLY_WEIGHT = 3, 1, 0.4  # of the loss on drafts, which is SimPO's
ONE_REQUEST_IN = 5  # these are learnt again beside the drafts, so that they are not forgotten


def loss_of(example, model):
    losses = model.losses(example)
    if not example.drafts:
        return torch.cat(losses).mean()
    means, terms = iter(each.mean() for each in losses), []
    for _, replies in example.drafts:
        good, *bad = (next(means) for _ in replies)
        preference = torch.nn.functional.softplus(SHARPNESS * (good - torch.stack(bad)) + MARGIN).mean()
        terms.append(preference + GOOD_REPLY_WEIGHT * good)
    return torch.stack(terms).mean()


def report(when, groups, model):
    with torch.no_grad():
        for name, group in groups.items():
            loss = np.mean([loss_of(each, model) for each in group[::ONE_UNSEEN_IN]])
            print(f"{when}, loss on unseen {name}: {loss:.3f}")


def train(groups, rate, model):
    seen = [each for group in groups.values() for number, each in enumerate(group) if number % ONE_UNSEEN_IN]
    random.Random(0).shuffle(seen)
    report("Before", groups, model)
    optimiser = torch.optim.AdamW([model.weights], rate, betas=(0.9, 0.98), weight_decay=0)
    for step, example in enumerate(seen):
        optimiser.param_groups[0]["lr"] = rate * min((step + 1) / WARM_UP_STEPS, 1 - step / len(seen))
        (loss := loss_of(example, model)).backward()
        torch.nn.utils.clip_grad_norm_([model.weights], 1)
        optimiser.step()
        optimiser.zero_grad()
        progress(f"{step + 1} of {len(seen)}: {loss.item():.3f}")
    report("After", groups, model)


def imitate(model):
    groups = {"dialogues": list(examples.dialogues().values()), "requests": list(examples.requests())}
    train(groups, IMITATION_RATE, model)
    model.weights.data[:, 1] *= STRENGTH


def prefer(model):
    groups = {"drafts": list(examples.preferences()), "requests": list(examples.requests())[::ONE_REQUEST_IN]}
    train(groups, PREFERENCE_RATE, model)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--source", default=RECIPE.repo, help="the published model, or a folder that holds it")
    torch.manual_seed(0)
    model = AdaptedModel(parser.parse_args().source)
    imitate(model)
    prefer(model)
    np.save(file_for(RECIPE.name), model.weights.detach().numpy().astype(np.float16))
