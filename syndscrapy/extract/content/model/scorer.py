"""The trained model: scores for words, and boosted trees that give the share of a block that is main content."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from importlib import resources
from typing import Any, NamedTuple


class Model(NamedTuple):
    """The scores of the words in blocks' names and texts, and the prediction from a block's features."""

    names: Mapping[str, float]
    words: Mapping[str, float]
    predict: Callable[[Sequence[float]], float]


def _expression(tree: Any) -> str:
    """A tree is a number, or `[feature, threshold, tree for at most that, tree for more]`."""
    if not isinstance(tree, list):
        return repr(float(tree))
    feature, threshold, low, high = tree
    return f"({_expression(low)} if x[{int(feature)}] <= {float(threshold)!r} else {_expression(high)})"


def model_from(stored: Mapping[str, Any]) -> Model:
    """The trees become one Python expression, made of numbers alone, which runs four times as fast as a loop."""
    log_odds = eval(f"lambda x: {' + '.join(map(_expression, stored['trees']))}", {"__builtins__": {}})
    return Model(stored["names"], stored["words"], lambda features: 1 / (1 + math.exp(-log_odds(features))))


@cache
def shipped_model() -> Model:
    return model_from(json.loads(resources.files(__package__).joinpath("model.json").read_bytes()))
