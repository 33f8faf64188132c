"""Writes the pages as static files that open without a server."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice, zip_longest
from pathlib import Path

from mistakebound.common.errors import BadInput
from mistakebound.game.arena import Arena

from ..ranking.overall import Leaderboard
from ..store import Store
from ..tournaments.participants import Participants
from ..tournaments.public_views import find_public_record, list_public_games
from .links import FileLinks, PairingKey
from .pages import ASSETS_DIRECTORY, SCORE_TYPES, PageRenderer, to_embeddable_json
from .profiles import BotProfile
from .replays import ScoreCurves, compute_score_curves, review_and_replay
from .report_directory import check_replaceable, replace_files

DEFAULT_MAX_REPLAYS = 1000


def check_report_directory(directory: Path) -> None:
    """Raises BadInput unless `directory` is empty, absent, or holds an earlier report."""
    check_replaceable(directory, ["index.html", *_list_assets()])


def _list_assets() -> dict[str, Path]:
    files = filter(Path.is_file, ASSETS_DIRECTORY.rglob("*"))
    return {f"assets/{file.relative_to(ASSETS_DIRECTORY).as_posix()}": file for file in files}


class Report:
    """The pages for `leaderboard` and the games in `store`, as `participants` makes them public.

    `arenas` holds the loaded arenas by name. An arena that is missing from it gets no replays.
    """

    def __init__(
        self,
        store: Store,
        participants: Participants,
        leaderboard: Leaderboard,
        arenas: Mapping[str, Arena],
    ) -> None:
        self._store, self._participants = store, participants
        names = (arena.name for arena in participants.replayable_arenas if arena.name in arenas)
        self._leaderboard, self._arenas = leaderboard, {name: arenas[name] for name in names}
        rows = chain(*leaderboard.overall.values())
        self._profiles = [BotProfile(store, participants, leaderboard, row) for row in rows]

    def write(self, directory: Path, max_replays: int = DEFAULT_MAX_REPLAYS) -> None:
        """Writes the report to `directory`.

        Every witness gets a replay, and other games are added up to `max_replays` in all.
        """
        assets = ((name, file.read_bytes()) for name, file in _list_assets().items())
        pages = ((str(name), page.encode()) for name, page in self._render_pages(max_replays))
        try:
            replace_files(directory, chain(assets, pages))
        except OSError as error:
            raise BadInput(f"cannot write the report in {directory}: {error}") from None

    def _render_pages(self, max_replays: int) -> Iterator[tuple[str | None, str]]:
        pairings = dict(self._iter_pairings())
        performances = chain.from_iterable(profile.performances for profile in self._profiles)
        replayable = (item for item in performances if item.arena.name in self._arenas)
        witnesses = {item.row.witness: item.game_ids[0] for item in replayable}
        game_ids = _select_replays(witnesses.values(), pairings.values(), max_replays)
        pairings = {key: ids for key, ids in pairings.items() if game_ids.keys() & ids}
        links = FileLinks(game_ids, pairings, witnesses)
        renderer, get_url = PageRenderer(self._leaderboard, links), links.get_page_url
        for name, game_id in witnesses.items():
            yield name, renderer.render("redirect", target=links.get_game_url(game_id))
        yield get_url(""), renderer.render("front")
        for score_type in ("all", *SCORE_TYPES):
            if page := renderer.render_leaderboard(score_type):
                yield get_url("leaderboards", score_type), page
        for standings in self._leaderboard.arenas:
            for section, template in (("arenas", "arena"), ("head-to-head", "head_to_head")):
                yield get_url(section, standings.name), renderer.render_arena(standings, template)
        for profile in self._profiles:
            page = renderer.render_bot(profile, dict(self._iter_curves(profile)))
            yield get_url("bots", profile.entry.display_name), page
        for key, ids in pairings.items():
            query = dict(zip(("arena", "learner", "adversary"), key, strict=True))
            games = list_public_games(self._store, self._participants, *key, limit=len(ids))
            page = renderer.render("games", games=games, query=query, next_id=None)
            yield links.get_games_url(**query), page
        for game_id in game_ids:
            record = find_public_record(self._store, self._participants, game_id)
            assert record
            arena = self._arenas[record.arena]
            replay = to_embeddable_json(review_and_replay(arena, record))
            yield links.get_game_url(game_id), renderer.render_game(game_id, record, replay)

    def _iter_pairings(self) -> Iterator[tuple[PairingKey, list[int]]]:
        """Yields each pairing that can be replayed, with its game ids by ascending score."""
        arenas = zip(self._participants.public_arenas, self._leaderboard.arenas, strict=True)
        for arena, standings in arenas:
            for pair, _ in standings.iter_pairings() if arena.name in self._arenas else ():
                key = arena.name, pair[0].display_name, pair[1].display_name
                yield key, self._store.list_ids_by_score(arena.id, pair)

    def _iter_curves(self, profile: BotProfile) -> Iterator[tuple[str, ScoreCurves]]:
        for item in profile.performances:
            if arena := self._arenas.get(item.arena.name):
                records = self._store.list_records(item.plotted_game_ids, [item.arena.id])
                yield item.arena.name, compute_score_curves(arena, records)


def _select_replays(
    witness_ids: Iterable[int], pairings: Iterable[list[int]], max_count: int
) -> dict[int, None]:
    """Selects all `witness_ids`; then each pairing's highest score, its next, and so on."""
    selected = dict.fromkeys(witness_ids)
    by_priority = chain.from_iterable(zip_longest(*map(reversed, pairings)))
    others = (game_id for game_id in by_priority if game_id and game_id not in selected)
    return selected | dict.fromkeys(islice(others, max(0, max_count - len(selected))))
