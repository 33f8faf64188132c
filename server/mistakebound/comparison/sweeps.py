"""Expands parameter sweeps into settings, and applies a setting to the rules and the bots."""

import math
from collections.abc import Iterator, Mapping, Sequence, Sized
from itertools import product
from typing import Any, NamedTuple

from mistakebound.bots.base import get_constructor_signature
from mistakebound.bots.loading import specs
from mistakebound.bots.loading.house import load_house_bot
from mistakebound.bots.loading.specs import BotSpec, ClassSpec, FileSpec, HouseSpec
from mistakebound.classes import families
from mistakebound.common.errors import BadInput, format_suggestion
from mistakebound.game.rules import Rules

MAX_SETTINGS = 256

_RULE_KEYS = [field.alias or name for name, field in Rules.model_fields.items()]


class Setting(NamedTuple):
    """One combination of swept `values`, and the `rules` with those values applied."""

    values: dict[str, Any]
    rules: dict[str, Any]

    def apply_to_bots(self, bots: Sequence[BotSpec]) -> list[BotSpec]:
        """Returns `bots` with their swept parameters set."""
        updated = list(bots)
        for key, value in self.values.items():
            if key not in _RULE_KEYS and key not in _index_class_parameters(self.rules):
                targets, parameter = _find_targets(key, bots, self.rules), key.rpartition(".")[2]
                updated = [
                    new.with_parameter(parameter, str(value)) if bot in targets else new
                    for bot, new in zip(bots, updated, strict=True)
                ]
        return updated


def expand_sweeps(sweeps: Mapping[str, Sequence[Any]], rules: dict[str, Any]) -> Iterator[Setting]:
    """Yields a setting for each combination of the values in `sweeps`, applied to `rules`.

    A key is a rule, a parameter of the class such as N, or one of a bot such as eta or hedge.eta.
    """
    for key, values in sweeps.items():
        if isinstance(values, str) or not isinstance(values, Sized) or not len(values):
            raise BadInput(f"the sweep of {key} needs a list of values")
    if (count := math.prod(map(len, sweeps.values()))) > MAX_SETTINGS:
        raise BadInput(f"the sweeps make {count} settings, and the limit is {MAX_SETTINGS}")
    parsed = (map(specs.parse_parameter_value, map(str, values)) for values in sweeps.values())
    for combination in product(*map(dict.fromkeys, parsed)):
        setting = dict(zip(sweeps, combination, strict=True))
        new_rules = rules | {key: value for key, value in setting.items() if key in _RULE_KEYS}
        family, _, argument_text = str(new_rules.get("class")).partition(":")
        arguments = dict(enumerate(argument_text.split(",")))
        for key in setting.keys() & (indices := _index_class_parameters(new_rules)):
            arguments[indices[key]] = str(setting[key])
            new_rules["class"] = f"{family}:{','.join(arguments[i] for i in sorted(arguments))}"
        yield Setting(setting, new_rules)


def _index_class_parameters(rules: Mapping[str, Any]) -> dict[str, int]:
    """Maps the class's parameter names to their indices. `size` is an alias of the first."""
    family = families().get(str(rules.get("class")).partition(":")[0].strip().lower())
    names = family.usage.partition(":")[2].replace("[", "").rstrip("]").split(",") if family else []
    indices = {name: index for index, name in enumerate(names)}
    return indices and indices | {name.lower(): i for name, i in indices.items()} | {"size": 0}


def _find_targets(key: str, bots: Sequence[BotSpec], rules: Mapping[str, Any]) -> list[BotSpec]:
    """Returns the bots whose parameter `key` sets."""
    owner, _, parameter = key.rpartition(".")
    if owner:
        targets = [bot for bot in bots if _get_base_name(bot) == owner.removesuffix(".py")]
    else:
        targets = [bot for bot in bots if parameter in {*_list_parameters(bot)} - {*bot.parameters}]
        # A bot file's parameters are known only to the process that runs it.
        targets = targets or [bot for bot in bots if isinstance(bot, FileSpec)]
    if not targets:
        keys = [f"{_get_base_name(bot)}.{p}" for bot in bots for p in _list_parameters(bot)]
        hint = format_suggestion(key, {*_RULE_KEYS, *_index_class_parameters(rules), *keys})
        raise BadInput(f"cannot sweep {key!r}; {hint}")
    return targets


def _get_base_name(bot: BotSpec) -> str:
    return specs.split_spec(bot.name)[0]


def _list_parameters(bot: BotSpec) -> Sequence[str]:
    if not isinstance(bot, HouseSpec | ClassSpec):
        return []
    bot_class = load_house_bot(bot.house) if isinstance(bot, HouseSpec) else bot.bot_class
    return list(get_constructor_signature(bot_class).parameters)
