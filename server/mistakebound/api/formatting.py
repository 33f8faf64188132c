"""The formatters with which a front end prints results as the pages do."""

from collections.abc import Mapping
from typing import Any

from mistakebound.bots.loading.command_lines import join_command as join_command
from mistakebound.common.errors import format_suggestion as format_suggestion
from mistakebound.common.formatting import format_number as format_number
from mistakebound.common.formatting import pluralize as pluralize
from mistakebound.common.formatting import truncate_text as truncate_text
from mistakebound.game.rules import BEST_RESPONSE as BEST_RESPONSE
from mistakebound.game.rules import ROLES as ROLES
from mistakebound.game.rules import Role as Role
from mistakebound.game.seeds import seed_to_json as seed_to_json
from mistakebound.leaderboard.formatting import *  # noqa: F403
from mistakebound.leaderboard.formatting import format_bounds
from mistakebound.leaderboard.ranking.entries import DATA_ADVERSARY as DATA_ADVERSARY
from mistakebound.leaderboard.ranking.standings import ROLE_SIGNS as ROLE_SIGNS
from mistakebound.leaderboard.slip_explanations import explain_slips as explain_slips
from mistakebound.solver import Bounds


def format_json_bounds(values: Mapping[str, Any]) -> str:
    """Formats the `lower` and `upper` keys of `values`, as `format_bounds` does."""
    return format_bounds(Bounds(values["lower"], values["upper"]))
