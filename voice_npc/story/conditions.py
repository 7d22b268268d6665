"""Conditions such as `arrested and visitor.has_locket and trust >= 2`. Letter case counts for nothing in them."""

import ast
import functools
import itertools
import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from voice_npc.errors import InputError
from voice_npc.story.values import VISITOR, Value, Values, check_name

MAX_CHARACTERS = 500
_MAX_COMBINATIONS = 20_000
_STRAIGHT_QUOTES = str.maketrans("“”‘’", "\"\"''")
_COMPARISONS = ast.Compare, ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE
_ALLOWED = (*_COMPARISONS, ast.BoolOp, ast.And, ast.Or, ast.UnaryOp, ast.Not, ast.USub, ast.BinOp, ast.Add, ast.Sub)
_HINT = "Use names, numbers and quoted texts, with and, or, not, ==, !=, <, <=, >, >=, + and -."


@dataclass(frozen=True)
class Condition:
    text: str
    names: frozenset[str]
    constants: tuple[Value, ...]
    _tree: ast.expr

    def holds(self, values: Values) -> bool:
        """What was never set is false. So is a comparison that makes no sense, as of a text with a number."""
        from simpleeval import SimpleEval

        given = {name: values.get(name, False) for name in self.names}
        names = {name: value.lower() if isinstance(value, str) else value for name, value in given.items()}
        try:
            return bool(SimpleEval(names=names, functions={}).eval(self.text, self._tree))
        except TypeError:
            return False


class _Names(ast.NodeTransformer):
    """Makes one name of `visitor.has_locket`, so that no attribute of anything is ever read."""

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        is_visitors = isinstance(node.value, ast.Name) and f"{node.value.id}." == VISITOR
        return ast.Name(check_name(f"{VISITOR}{node.attr}"), ast.Load()) if is_visitors else node

    def visit_Name(self, node: ast.Name) -> ast.expr:
        is_constant = node.id in ("true", "false")
        return ast.Constant(node.id == "true") if is_constant else ast.Name(check_name(node.id), ast.Load())


@functools.lru_cache(4096)
def parse(text: str) -> Condition:
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"A condition has {len(text):,} characters; the limit is {MAX_CHARACTERS}.")
    try:
        tree = _Names().visit(ast.parse(" ".join(text.translate(_STRAIGHT_QUOTES).lower().split()), mode="eval").body)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise InputError(f"{text!r} is not a condition. {_HINT}") from None
    nodes = list(ast.walk(tree))
    constants = tuple(node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, Value))
    if sum(not isinstance(node, (*_ALLOWED, ast.Name, ast.Load)) for node in nodes) > len(constants):
        raise InputError(f"{text!r} is not a condition. {_HINT}")
    return Condition(text, frozenset(node.id for node in nodes if isinstance(node, ast.Name)), constants, tree)


def holds(text: str, values: Values) -> bool:
    """No condition at all holds."""
    return not text or parse(text).holds(values)


def can_hold(conditions: Collection[Condition], possible: Mapping[str, Collection[Value]]) -> bool:
    """`possible` has the values that each of their names can take. With too many to try, it is taken that they can."""
    if math.prod(map(len, possible.values())) > _MAX_COMBINATIONS:
        return True
    stories = (dict(zip(possible, values, strict=True)) for values in itertools.product(*possible.values()))
    return any(all(each.holds(story) for each in conditions) for story in stories)
