"""The URL of each page, on a server and in a report. A page that does not exist has None."""

from collections.abc import Collection
from dataclasses import dataclass
from urllib.parse import quote, urlencode

from mistakebound.common.digests import compute_digest

from ..ranking.standings import StandingsRow

PairingKey = tuple[str, str, str]
"""The public names of an arena, a learner and an adversary."""


class Links:
    """The URLs of a server whose pages are under the path `root`."""

    is_live = True

    def __init__(self, root: str = "") -> None:
        self.root = root

    def get_page_url(self, section: str, name: str = "") -> str:
        """Returns the URL of the page `name` in `section`, such as "bots"."""
        url = f"{self.root}/{section}"
        return f"{url}/{quote(name, safe='/:,=')}" if name else url

    def get_asset_url(self, file: str) -> str:
        """Returns the URL of the script, style sheet or image `file`."""
        return f"{self.root}/assets/{file}"

    def get_game_url(self, game_id: int) -> str | None:
        """Returns the URL of the replay of `game_id`."""
        return self.get_page_url("games", str(game_id))

    def get_witness_url(self, row: StandingsRow) -> str | None:
        """Returns the URL that redirects to the worst game of `row`."""
        return row.witness and f"{self.root}/{row.witness}"

    def get_games_url(self, **query: object) -> str | None:
        """Returns the URL of the list of games that match `query`."""
        text = urlencode({key: value for key, value in query.items() if value is not None})
        return f"{self.root}/games?{text}" if text else f"{self.root}/games"


@dataclass
class FileLinks(Links):
    """Portable file names for a report with pages for `game_ids`, `pairings` and `witnesses`."""

    game_ids: Collection[int]
    pairings: Collection[PairingKey]
    witnesses: Collection[str | None]
    is_live = False

    def get_page_url(self, section: str, name: str = "") -> str:
        return f"{section}-{compute_digest(name.encode())}.html" if section else "index.html"

    def get_asset_url(self, file: str) -> str:
        return f"assets/{file}"

    def get_game_url(self, game_id: int) -> str | None:
        return f"game-{game_id}.html" if game_id in self.game_ids else None

    def get_witness_url(self, row: StandingsRow) -> str | None:
        return row.witness if row.witness in self.witnesses else None

    def get_games_url(self, **query: object) -> str | None:
        key = tuple(query.get(name) for name in ("arena", "learner", "adversary"))
        return self.get_page_url("games", repr(key)) if key in self.pairings else None
