"""Reconciles the rules that a user gives with those that a dataset implies."""

import math
import os
from collections.abc import Mapping, Sequence
from typing import Any

from mistakebound.common.errors import BadInput, require_int_in_range
from mistakebound.datasets.dataset import Dataset, DatasetOptions, InputKind
from mistakebound.datasets.loader import load_dataset
from mistakebound.game.rules import Rules
from mistakebound.losses import Loss, get_loss

from .sweeps import expand_sweeps


def list_losses(sweeps: Mapping[str, Sequence[Any]], rules: dict[str, Any]) -> list[str]:
    """Returns the loss that each setting of `sweeps` names, given the user's `rules`."""
    settings = expand_sweeps(sweeps, rules)
    return [str(setting.rules["loss"]) for setting in settings if "loss" in setting.rules]


def load_for_losses(data: Any, options: DatasetOptions, losses: Sequence[str]) -> Dataset:
    """Loads `data` under `options`. Raises BadInput unless it is in the domain of all `losses`."""
    name_by_domain = {get_loss(name).domain: name for name in losses}
    restricted = [name for domain, name in name_by_domain.items() if domain != Loss.domain]
    # Only the loader knows a value's line, so it runs once for each restricted domain.
    for name in restricted or losses[:1] or [options.loss]:
        dataset = load_dataset(data, options._replace(loss=name))
    if isinstance(data, str | os.PathLike):
        return dataset
    # Results are computed when they are read, and by then the caller may have reused its array.
    return dataset._replace(points=dataset.points.copy(), labels=dataset.labels.copy())


def count_held_out_rows(holdout: float | None, row_count: int) -> int:
    """Returns how many of `row_count` rows `holdout` names. Below 1, it is a fraction."""
    if holdout is None:
        return 0
    count = math.ceil(round(holdout * row_count, 6)) if 0 < holdout < 1 else holdout
    name = "holdout, unless it is a fraction below 1,"
    return require_int_in_range(name, count, 1, row_count - 1)


def check_rules(rules: Rules, implied: dict[str, Any], data: Dataset) -> None:
    """Raises BadInput if `rules` contradict `data`, which has the `implied` rules."""
    if rules.spec != implied["class"] or not (rules.agnostic and rules.dataset):
        raise BadInput(f"this data is played as {implied['class']}, agnostic")
    if rules.rounds > implied["rounds"]:
        raise BadInput(f"this data has rows for {implied['rounds']} rounds, not {rules.rounds}")
    if data.summary["label"] is None:
        for key in ("loss", "predictions"):
            if (value := getattr(rules, key)) != implied[key]:
                raise BadInput(f"a loss matrix is played with {key}={implied[key]}, not {value}")
    elif rules.loss == "linear":
        raise BadInput("the linear loss is only for a loss matrix; give loss_matrix, and no label")
    if implied["labels"] == "unbounded" != rules.labels:
        raise BadInput(
            f"labels={rules.labels} needs values from 0 to 1, but this data has others; "
            "omit labels, or give the range as LOW,HIGH"
        )
    if rules.labels == "binary" != implied["labels"]:
        raise BadInput("this data's labels are real, not binary")
    if rules.labels == "unbounded" and data.input_kind is InputKind.FEATURES:
        raise BadInput("stumps predict 0 or 1, so labels cannot be unbounded")
    if rules.predictions == "label" and data.input_kind is InputKind.FORECASTS:
        raise BadInput("experts' forecasts are played with probabilities, not labels")
    if implied["rounds"] < len(data.labels) and rules.announce != "none":
        raise BadInput(f"holdout cannot be combined with announce={rules.announce}")
