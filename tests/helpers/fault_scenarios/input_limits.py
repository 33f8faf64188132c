"""Exceeds each limit on the size and nesting of input. A server's limits have their own tests."""

import json
import re
import zipfile
from functools import partial
from typing import NamedTuple

from helpers.support import make_zip
from mistakebound import api
from mistakebound.api import computability
from mistakebound.bots.loading.specs import parse_bot_spec
from mistakebound.leaderboard.rosters.roster import read_roster
from mistakebound.protocol.messages import parse_frame
from mistakebound.tournament.config_file import read_tournament

from .resource_caps import run_with_resource_caps

TOO_LARGE = [
    *(f"{family}:{2**52 + 1}" for family in ("thresholds", "intervals", "singletons")),
    *(f"{family}:4097" for family in ("parities", "disjunctions", "conjunctions", "stumps")),
    "sparse:9,257", "disjunctions:4096,3", "rectangles:257,1", "halfplanes:1,257", "experts:65537",
    "projective:67", "random:1048577,30,0.5,1", "random:2,65537,0.5,1", "random:9000,9000,0.5,1",
    "h-prime:13", "h-halt:1025,1", "h-init:1,100001", "h-split:41,rote",
]  # fmt: skip
TOO_LARGE_FOR_LIES = "parities:17", "disjunctions:17", "rectangles:129,1", "halfplanes:33,32"
DEEP_ARRAY = "[" * 100_000
FRAME_BY_ERROR_CODE = {"malformed": DEEP_ARRAY, "too_large": json.dumps([{}] * 4097)}


class LimitResult(NamedTuple):
    """The error for one input that exceeds a limit. `error` is None if the input was accepted."""

    expected_pattern: str
    error: str | None

    @property
    def has_expected_error(self):
        return self.error is not None and bool(re.search(self.expected_pattern, self.error))


def exceed_limits(directory):
    """Returns a LimitResult for each limit. The cases run under limits on memory and CPU time."""
    return run_with_resource_caps(_generate_limit_cases, directory)


def _generate_limit_cases(directory):
    results = []
    for pattern, call in _list_calls(directory):
        yield f"case {len(results)}: {pattern}"
        try:
            call()
        except api.BadInput as error:
            results.append(LimitResult(pattern, str(error)))
        else:
            results.append(LimitResult(pattern, None))
    for code, frame in FRAME_BY_ERROR_CODE.items():
        yield f"frame: {code}"
        codes = [rejection.error["code"] for rejection in parse_frame(frame)]
        results.append(LimitResult(f"^{code}$", ", ".join(codes)))
    return results


def _list_calls(directory):
    """Yields, for each limit, a pattern for its error message and a call that exceeds it."""

    def write(name, text):
        (directory / name).write_text(text)
        return directory / name

    def write_sparse(name, max_bytes):
        with (directory / name).open("wb") as file:
            file.truncate(max_bytes + 1)
        return directory / name

    def play(spec="thresholds:7", adversary="random", **rules):
        return api.play("ftl", adversary, spec, **rules)

    def replay(file):
        return play(adversary=f"replay:file={file}")

    def compare(**options):
        return api.compare(**{"spec": "experts:2", "rounds": 1, "bots": ["ftl"]} | options)

    def plot_sweep(setting_count):
        sweep = {"rounds": range(1, setting_count + 1)}
        return compare(sweep=sweep, adversaries=["random"]).chart()

    def load_tournament(preamble):
        return read_tournament(write("t.toml", f'{preamble}\n[[arenas]]\nclass = "experts:2"'))

    def load_zip(files):
        path = directory / f"{len(str(files))}.zip"
        path.write_bytes(make_zip(files))
        return parse_bot_spec(path)

    def load_zip_bomb():
        path = directory / "bomb.zip"
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr("bot.py", bytes(2**28 + 1))
        return parse_bot_spec(path)

    def verify_chain(depth):
        tree = {"hypothesis": 0}
        for _ in range(depth):
            tree = {"point": 0, "0": tree, "1": {}}
        certificate = {"class": "thresholds:1", "depth": depth, "tree": tree}
        return api.verify(write("c.json", json.dumps(certificate)))

    compare_file = partial(api.compare, label="y")
    for spec in TOO_LARGE:
        yield "must be|at most|limit|too", partial(api.solve, spec)
    for spec in TOO_LARGE_FOR_LIES:
        yield "too large for lies", partial(play, spec, lies=1)
    yield "1000000", lambda: play(rounds=10**6 + 1)
    yield "would hold more than", lambda: play("experts:200", rounds=10**6)
    yield "would hold more than", lambda: play("experts:2", rounds=10**6, announce="set")
    yield "up to 256 bits", lambda: play(seed=2**256)
    yield "larger than the limit", lambda: api.solve(write_sparse("t.csv", 2**28))
    yield "a table holds at most", lambda: api.solve(write("t.csv", "0,1," * 40_000))
    yield "larger than the limit", lambda: compare_file(write_sparse("d.csv", 2**32))
    yield "1000000 rows", lambda: compare_file(write("d.csv", "a,y\n" + "0,1\n" * 1_000_001))
    yield "larger than the limit", lambda: read_roster(write_sparse("r.csv", 2**22))
    yield "larger than the limit", lambda: read_tournament(write_sparse("t.toml", 2**20))
    yield "not valid TOML", lambda: load_tournament(f"house = {DEEP_ARRAY}")
    yield "1000 items", lambda: load_tournament('[[arenas]]\nclass = "experts:2"\n' * 1000)
    yield "100000", lambda: load_tournament("repetitions = 100001")
    yield "1000", lambda: load_tournament("max_batches = 1001")
    yield "86400", lambda: load_tournament("[clock]\nmove = 86401")
    yield "1024", lambda: api.tournament(workers=1025)
    yield "100000", lambda: compare(repetitions=100_001)
    yield "1000", lambda: compare(switches=1001)
    yield "limit is 256", lambda: compare(sweep={"rounds": range(1, 258)})
    yield "at most 36", lambda: plot_sweep(37)
    yield r"holds 2\^16", lambda: api.solve("parities:17", tree=directory / "tree.json")
    yield r"holds 2\^10", lambda: api.solve("parities:11", tree=directory / "tree.svg")
    yield "larger than the limit", lambda: api.verify(write_sparse("c.json", 2**28))
    yield "must be JSON", lambda: api.verify(write("c.json", DEEP_ARRAY))
    yield "a node holds", lambda: verify_chain(66)
    yield "larger than the limit", lambda: replay(write_sparse("g.json", 2**28))
    yield "must hold a witness", lambda: replay(write("h.json", DEEP_ARRAY))
    yield "a bot holds at most", lambda: parse_bot_spec(write_sparse("b.py", 2**28))
    yield "a bot holds at most", lambda: load_zip(dict.fromkeys(map(str, range(10_001)), ""))
    yield "nested too deeply", lambda: load_zip({"a/" * 32 + "bot.py": ""})
    yield "too long a name", lambda: load_zip({"a" * 256: ""})
    yield "a bot holds at most", load_zip_bomb
    yield "10000000", lambda: computability.predict("h-prime:3", 1, steps=10**7 + 1)
