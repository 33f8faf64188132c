"""Renders the pages from Jinja templates."""

from collections.abc import Mapping
from pathlib import Path
from statistics import fmean
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from pydantic_core import to_json

from mistakebound.game.extensions import list_required_extensions
from mistakebound.game.record import Record
from mistakebound.game.rules import BEST_RESPONSE, ROLES

from .. import formatting
from ..ranking.entries import DATA_ADVERSARY
from ..ranking.overall import Leaderboard
from ..ranking.standings import ROLE_PLURALS, SCORE_NAMES, ArenaStandings
from ..tournaments.public_names import REVOKED
from ..tournaments.snapshot import StoredArena
from .links import Links
from .profiles import BotProfile
from .replays import ScoreCurves

ASSETS_DIRECTORY = Path(__file__).with_name("assets")
SCORE_TYPES = "mistakes", "regret"
_MIN_RELATIVE_SPAN = 1e-6

_templates = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    auto_reload=False,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals.update(BEST_RESPONSE=BEST_RESPONSE, REVOKED=REVOKED, formatting=formatting)
_templates.globals.update(ROLES=ROLES, ROLE_PLURALS=ROLE_PLURALS, SCORE_NAMES=SCORE_NAMES)
_templates.globals.update(list_required_extensions=list_required_extensions)
_templates.globals.update(DATA_ADVERSARY=DATA_ADVERSARY)


def to_embeddable_json(value: Any) -> bytes:
    """Returns `value` as JSON with "<" escaped, so that it cannot close a script element."""
    return to_json(value).replace(b"<", b"\\u003c")


class PageRenderer:
    """Renders the pages of `leaderboard`, with the URLs that `links` gives."""

    def __init__(self, leaderboard: Leaderboard, links: Links) -> None:
        self._leaderboard = leaderboard
        used_types = {arena.rules.score_name for arena in leaderboard.arenas}
        score_types = [name for name in SCORE_TYPES if name in used_types]
        self._context = {"leaderboard": leaderboard, "links": links, "score_types": score_types}

    def render(self, template: str, **context: Any) -> str:
        """Returns the HTML of `template`, with the variables in `context`."""
        return _templates.get_template(f"{template}.html").render(self._context | context)

    def render_leaderboard(self, score_type: str) -> str | None:
        """Renders the ranking over the arenas of `score_type`, or "all"; None if there are none."""
        arenas = [a for a in self._leaderboard.arenas if score_type in (a.rules.score_name, "all")]
        ranking = Leaderboard(self._leaderboard.name, arenas)
        context = {"score_type": score_type, "ranking": ranking}
        return self.render("leaderboard", **context) if arenas else None

    def render_arena(self, arena: ArenaStandings, template: str) -> str:
        """Renders `arena` with `template`. A data arena has one page, which replaces any other."""
        return self.render("data_arena" if arena.data else template, arena=arena)

    def render_bot(self, profile: BotProfile, curves: Mapping[str, ScoreCurves]) -> str:
        """Renders `profile`, with a plot for each arena that has `curves`."""
        plots = {
            arena.name: _create_plot(*curves[arena.name], arena)
            for arena in (performance.arena for performance in profile.performances)
            if arena.name in curves and curves[arena.name][1]
        }
        return self.render("bot", profile=profile, plots=plots)

    def render_game(self, game_id: int, record: Record, replay: bytes) -> str:
        """Renders the game `game_id` from its `record` and the embeddable JSON of its `replay`."""
        return self.render("game", id=game_id, record=record, replay=Markup(replay.decode()))


def _create_plot(rounds: list[int], curves: list[list[float]], arena: StoredArena) -> Any:
    """Returns the SVG polylines of `curves` and of their mean, in a 100 by 100 view box."""
    low, value = min(0, *map(min, curves)), arena.value.value if arena.value else None
    min_span = arena.data.score_unit * _MIN_RELATIVE_SPAN if arena.data else 1
    high = max(value or 0, low + min_span, *map(max, curves))

    def scale_y(score: float) -> float:
        return round(100 * (high - score) / (high - low), 1)

    def format_line(scores: list[float]) -> str:
        points = zip(rounds, scores, strict=True)
        return " ".join(f"{100 * x / rounds[-1]:.1f},{scale_y(y)}" for x, y in points)

    mean = [fmean(scores) for scores in zip(*curves, strict=True)]
    lines = {"games": list(dict.fromkeys(map(format_line, curves))), "mean": format_line(mean)}
    value_y = None if value is None else scale_y(value)
    return {**lines, "end": mean[-1], "low": low, "high": high, "value": value_y}
