"""Finds the runs that a user names by learner and by setting."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import zip_longest
from typing import Any

from mistakebound.bots.loading.specs import parse_bot_spec
from mistakebound.common.errors import BadInput, format_suggestion
from mistakebound.common.formatting import format_value
from mistakebound.game.rules import Rules

from .dataset_results import DatasetResults, LearnerRun, SettingRun

SettingFilter = Mapping[str, Any] | None
"""Some of the swept keys, each with the value to select. None selects every setting."""


def _select_settings(results: DatasetResults, expected: SettingFilter) -> list[SettingRun]:
    """Returns the settings of `results` that have the `expected` values. Raises BadInput."""
    if not isinstance(expected, Mapping | None):
        raise BadInput('a setting maps swept keys to values, as in {"rounds": 100}')
    settings = results.settings
    for key, value in (expected or {}).items():
        if key not in settings[0].values:
            raise BadInput(f"{format_value(key)} is not a swept key of this comparison")
        if not (matches := [setting for setting in settings if setting.values[key] == value]):
            swept = ", ".join(dict.fromkeys(repr(setting.values[key]) for setting in settings))
            raise BadInput(f"no setting has {key}={format_value(value)}; the values are {swept}")
        settings = matches
    return settings


def select_run(results: DatasetResults, learner: object, expected: SettingFilter) -> LearnerRun:
    """Returns the only run of `learner` in the `expected` settings. Raises BadInput.

    `learner` is a name, with or without the swept parameter, or a bot. None is the only learner.
    """
    names = results.learner_names
    if learner is None and len(names) > 1:
        raise BadInput(f"name one of the learners: {', '.join(names)}")
    candidates = [
        (base_name, run, setting)
        for setting in _select_settings(results, expected)
        for base_name, run in zip(names, setting.learners, strict=True)
    ]
    known_names = {*names, *(run.name for _, run, _ in candidates)}
    name = names[0] if learner is None else _resolve_name(learner, known_names)
    matches = [(run, setting) for base, run, setting in candidates if name in (base, run.name)]
    run, setting = matches[0]
    if any(other is not run for other, _ in matches):
        hint = f"select one, as in setting={setting.values}"
        raise BadInput(f"{name} was run in {len(matches)} settings; {hint}")
    return run


def rank_runs(results: DatasetResults, expected: SettingFilter) -> list[tuple[str, LearnerRun]]:
    """Returns a title and each finished run in the `expected` settings, from the lowest loss.

    Losses under different rules are not comparable, so the best run under each comes first.
    """
    settings = _select_settings(results, expected)
    entries_by_rules: dict[Rules, dict[str, tuple[float, str, LearnerRun]]] = {}
    for setting in settings:
        entries = entries_by_rules.setdefault(setting.arena.rules, {})
        rows, values = results.score_setting(setting).iter_rows(), setting.values
        suffix = "".join(f", {key}={values[key]}" for key in values if key in Rules.model_fields)
        for row, run in zip(rows, setting.learners, strict=True):
            if not run.forfeit:
                entries[run.name] = row["loss"], run.name + suffix, run
    rankings = (sorted(entries.values()) for entries in entries_by_rules.values())
    return [entry[1:] for tier in zip_longest(*rankings) for entry in tier if entry]


def _resolve_name(learner: object, names: set[str]) -> str:
    name = str(learner)
    if name not in names:
        with suppress(BadInput):
            name = parse_bot_spec(learner).name
    if name not in names:
        raise BadInput(f"no learner is called {name!r}; {format_suggestion(name, sorted(names))}")
    return name
