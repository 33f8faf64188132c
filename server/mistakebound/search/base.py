"""The base class of the searches for deterministic and for randomised bots."""

from collections.abc import Sequence

from .adversary_graph import AdversaryGraph
from .candidates import Announcement
from .explorer import Explorer
from .learner_graph import LearnerGraph
from .policy import list_baselines
from .prober import Prober
from .result import SearchOptions
from .session import SearchSession

_LOCAL_SEARCH_FRACTION = 0.6


class BaseSearch:
    """A search of the bot in `session`, with `options`."""

    def __init__(self, session: SearchSession, options: SearchOptions) -> None:
        self._session, self._options, self._budget = session, options, session.budget
        self._arena, self._rules, self._sign = session.arena, session.arena.rules, session.sign
        self._is_learner = session.role == "learner"
        self._baselines = list_baselines(session.arena, session.opponent_role)
        self._chooses_announcement = self._is_learner and self._rules.announce != "none"
        uses_local_search = self._is_learner and self._rules.agnostic
        self._local_fraction = _LOCAL_SEARCH_FRACTION if uses_local_search else 0
        """The fraction of the budget for local search. Beam search has the rest."""

    def _create_explorer(
        self, prober: Prober, announced: Announcement | None, bot_seeds: Sequence[int]
    ) -> Explorer:
        graph = LearnerGraph(prober, announced) if self._is_learner else AdversaryGraph(prober)
        return Explorer(graph, bot_seeds, self._options.horizon)
