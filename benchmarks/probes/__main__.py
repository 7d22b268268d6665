"""Trains the large reading model's adapter and its probes, and counts their errors on examples that were left out.

It needs `pip install torch transformers`, and an hour of two cores that have bfloat16 instructions.
"""

import argparse
import asyncio
import collections
import random
import zlib

import numpy as np
import torch
from transformers import AutoTokenizer, T5ForConditionalGeneration

from benchmarks.probes import examples
from benchmarks.report import progress
from voice_npc.dialogue import probes
from voice_npc.providers.local.embeddings import Embedder
from voice_npc.providers.local.reader import LARGE_READER
from voice_npc.providers.local.reader_adapter import file_for
from voice_npc.settings import load_settings

PLAIN_LAYERS, RANK, RATE, HEADS_RATE = 8, 8, 7e-4, 3e-3
BATCH, WARM_UP_STEPS, STEPS_PER_SAVE, ONE_UNSEEN_IN = 24, 20, 100, 16


class Probed:
    def __init__(self, source, *, goes_on):
        self.model = T5ForConditionalGeneration.from_pretrained(source, dtype=torch.bfloat16).requires_grad_(False)
        self.tokenizer = AutoTokenizer.from_pretrained(source)
        for layer in (each for each in self.model.modules() if hasattr(each, "act")):
            layer.act = torch.nn.GELU("tanh")  # the same function in one step
        norms = [each for name, each in self.model.named_modules() if name.endswith("layer_norm")][2 * PLAIN_LAYERS :]
        self.adapter = torch.zeros(len(norms), 2, RANK, width := self.model.config.d_model)
        self.adapter[:, 0] = torch.randn(len(norms), RANK, width) / width**0.5
        self.heads = {probe.name: self.first_head(probe) for probe in probes.ALL}
        if goes_on:
            self.adapter = torch.from_numpy(np.load(file_for(LARGE_READER.name))).float()
            self.heads |= {
                name: torch.from_numpy(each) for name, each in np.load(probes.WEIGHTS).items() if name in self.heads
            }
        self.parts = [each.clone().requires_grad_() for each in self.adapter]
        for norm, part in zip(norms, self.parts, strict=True):
            norm.register_forward_hook(lambda _, __, x, part=part: x + x @ part[0].T.to(x) @ part[1].to(x))

    def first_head(self, probe):
        """A question for a yes or a no starts with the model's own answer."""
        head = torch.zeros(len(probe.labels), self.model.config.d_model + 1)
        if probe.prompt != probes.KIND.prompt and probe != probes.CORRECTS:
            words = self.model.lm_head.weight[[self.tokenizer.encode(each)[0] for each in probe.labels]].float()
            head[:, :-1] = words - words.mean(0)
        return head

    def scores(self, batch):
        """Each probe's, with the number of the right label."""
        given = self.tokenizer([each.prompt for each in batch], padding=True, return_tensors="pt")
        read = self.model.encoder(**given).last_hidden_state
        states = self.model.decoder(
            torch.zeros(len(batch), 1, dtype=torch.long),
            encoder_hidden_states=read,
            encoder_attention_mask=given.attention_mask,
            use_cache=False,
        ).last_hidden_state[:, 0]
        for example, state in zip(batch, torch.nn.functional.pad(states.float(), (0, 1), value=1), strict=True):
            for probe, label in example.labels.items():
                yield probe, self.heads[probe.name] @ state, probe.labels.index(label)

    def batches(self, cases):
        """Of about one length each, since padding takes as long as words do."""
        cases = random.Random(0).sample(cases, len(cases))
        cases.sort(key=lambda each: len(self.tokenizer.encode(each.prompt)))
        batches = [cases[start : start + BATCH] for start in range(0, len(cases), BATCH)]
        return random.Random(0).sample(batches, len(batches))

    def save(self):
        np.save(file_for(LARGE_READER.name), torch.stack(self.parts).detach().numpy().astype(np.float16))
        np.savez(probes.WEIGHTS, **{name: each.detach().numpy() for name, each in self.heads.items()})


def train(probed, batches):
    groups = [{"params": probed.parts}, {"params": [each.requires_grad_() for each in probed.heads.values()]}]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0)
    for step, batch in enumerate(batches):
        for group, rate in zip(optimiser.param_groups, (RATE, HEADS_RATE), strict=True):
            group["lr"] = rate * min((step + 1) / WARM_UP_STEPS, 1 - step / len(batches))
        (loss := -sum(scores.log_softmax(0)[label] for _, scores, label in probed.scores(batch)) / BATCH).backward()
        torch.nn.utils.clip_grad_norm_(probed.parts, 1)
        optimiser.step()
        optimiser.zero_grad()
        progress(f"{step + 1} of {len(batches)}: {loss.item():.3f}")
        if (step + 1) % STEPS_PER_SAVE == 0:  # so that `--go-on` can take up a run that was stopped
            probed.save()


@torch.no_grad()
def report(probed, unseen):
    errors = collections.defaultdict(list)
    for probe, scores, label in (each for batch in probed.batches(unseen) for each in probed.scores(batch)):
        errors[probe.name].append(int(scores.argmax()) != label)
    for name, each in sorted(errors.items()):
        print(f"{name}: {sum(each)} errors in {len(each)}.")


async def labelled():
    embedder = Embedder(load_settings(None))
    try:
        return await examples.everything(embedder)
    finally:
        await embedder.close()


def is_unseen(example):
    return zlib.crc32(example.group.encode()) % ONE_UNSEEN_IN == 0


def main(source, steps, goes_on):
    torch.manual_seed(0)
    cases, probed = asyncio.run(labelled()), Probed(source, goes_on=goes_on)
    train(probed, probed.batches([each for each in cases if not is_unseen(each)])[:steps])
    probed.save()
    report(probed, list(filter(is_unseen, cases)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--source", default=LARGE_READER.repo, help="a folder that holds the published model")
    parser.add_argument("--steps", type=int, metavar="N", help=f"train on N batches of {BATCH}, drawn at random")
    parser.add_argument("--go-on", action="store_true", help="start from the present weights")
    options = parser.parse_args()
    main(options.source, options.steps, options.go_on)
