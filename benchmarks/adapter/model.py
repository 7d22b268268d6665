"""The published chat model with an adapter that can be trained, and how likely it finds an example's replies."""

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

LAYERS, RANK = 18, 16


class Packed:
    """One sequence that holds a trunk, and branches that each see only the trunk before them."""

    def __init__(self):
        self.tokens, self.places, self.branches, self.trunk = [], [], [], []
        self.replies = []
        """For each, where its tokens are, and the places that predict them."""

    def add(self, read, reply, *, is_branch):
        start, added = len(self.tokens), range(len(self.tokens), len(self.tokens) + len(read) + len(reply))
        if reply:
            self.replies.append((added[len(read) :], [*self.trunk[-1:], *added][-len(reply) - 1 : -1]))
        self.tokens += read + reply
        self.places += range(len(self.trunk), len(self.trunk) + len(added))
        self.branches += [start * is_branch] * len(added)
        self.trunk += () if is_branch else added


class AdaptedModel:
    def __init__(self, source):
        self._model = AutoModelForCausalLM.from_pretrained(source, dtype=torch.bfloat16, attn_implementation="eager")
        self._tokenizer, width = AutoTokenizer.from_pretrained(source), self._model.config.hidden_size
        self.weights = torch.zeros(LAYERS, 2, RANK, width)  # they start as no change
        self.weights[:, 0] = torch.randn(LAYERS, RANK, width) / width**0.5
        self.weights.requires_grad_()
        for number, layer in enumerate(self._model.requires_grad_(False).model.layers[-LAYERS:]):

            def corrected(_, given, number=number):
                hidden, (down, up) = given[0].float(), self.weights[number]
                return (hidden + hidden @ down.T @ up).to(given[0].dtype), *given[1:]

            layer.register_forward_pre_hook(corrected)

    def losses(self, example):
        """Of each token, for each reply that is to be learnt or unlearnt."""
        packed = self._packed(example)
        tokens, places, branches = map(torch.tensor, (packed.tokens, packed.places, packed.branches))
        written, before = ([place for each in group for place in each] for group in zip(*packed.replies, strict=True))
        is_seen = ((branches == branches[:, None]) | (branches == 0)).tril()
        mask = torch.where(is_seen, 0, -torch.inf).to(self._model.dtype)[None, None]
        logits = self._model(tokens[None], mask, places[None], logits_to_keep=torch.tensor(before), use_cache=False)[0]
        losses = torch.nn.functional.cross_entropy(logits[0].float(), tokens[written], reduction="none")
        return losses.split([len(each) for each, _ in packed.replies])

    def _packed(self, example):
        def tokens_of(text):
            return self._tokenizer.encode(text, add_special_tokens=False)

        packed, drafts = Packed(), dict(example.drafts)
        packed.add(tokens_of(example.opening), [], is_branch=False)
        for number, (read, reply) in enumerate(map(tokens_of, turn) for turn in example.turns):
            if not drafts:
                packed.add(read, reply, is_branch=not example.is_dialogue)
                continue
            packed.add(read, [], is_branch=False)
            for draft in drafts.get(number, ()):
                packed.add([], tokens_of(draft), is_branch=True)
            packed.add(reply, [], is_branch=False)
        return packed
