"""Games on a real Dask cluster."""

import asyncio
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import AsyncMock, Mock

import pytest
from helpers.clusters import start_cluster
from helpers.support import (
    CLI_COMMAND,
    EXAMPLES,
    ROOT,
    STUCK_BOT_SOURCE,
    add_bot_imports,
    has_stuck_bot,
    linux_only,
    list_descendants,
    make_arena,
    make_learner_source,
    make_tournament_toml,
    make_zip,
    run_cli,
    run_cli_json,
    start_process,
    start_server,
    wait_until,
)

import mistakebound
from mistakebound import api
from mistakebound.bots import Learner
from mistakebound.bots.loading.specs import parse_bot_spec
from mistakebound.common.errors import InternalError
from mistakebound.engine import missing_modules
from mistakebound.engine.batches import Batch, play_packed_batch, retry_void_games
from mistakebound.engine.executors import InlineExecutor, create_executor
from mistakebound.engine.executors.dask_client import DaskConnection
from mistakebound.engine.runnable_bots import InProcessBot, UploadedBot
from mistakebound.engine.sandbox.sandboxed_process import SandboxConfig
from mistakebound.game.rules import Clock
from mistakebound.leaderboard.ranking.entries import Entry
from mistakebound.leaderboard.ranking.searches import SearchSettings
from mistakebound.leaderboard.store import Store
from mistakebound.leaderboard.store.submissions import Source
from mistakebound.search.jobs import SearchJob
from mistakebound.server.scheduling.submission_validator import SubmissionValidator
from mistakebound.tournament.config_file import read_tournament

pytestmark = linux_only
FORGED_IMPORT_ERROR = """raise ModuleNotFoundError("No module named 'json'", name="json")"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with start_cluster(tmp_path_factory.mktemp("cluster"), workers=1, threads=2) as cluster:
        yield cluster


def list_stored_games(directory):
    """Omits the games of `Inline`, whose version and seeds differ in each run."""
    with Store(directory, "edit") as store:
        records = store.list_records(range(1, store.get_last_game_id() + 1), range(1, 10))
    games = sorted(json.dumps(record.as_json()) for record in records)
    return [game for game in games if '"Inline"' not in game]


def list_blobs(cluster):
    return set(cluster.directory.glob("**/blobs-*/*/*"))


def test_bots_and_classes_are_transferred_and_play_as_they_do_locally(cluster, write, tmp_path):
    earlier_blobs, table = list_blobs(cluster), write("table.csv", "0,0,1\n0,1,1\n1,1,1\n1,0,0\n")
    write("entries/coin_toss.py", make_learner_source("return self.rng.getrandbits(1)"))
    write("entries/package/bot.py", make_learner_source("return helper.ANSWER", "import helper"))
    write("entries/package/helper.py", "ANSWER = 1")
    write("entries/reads_table.py", make_learner_source(f"return len(open({str(table)!r}).read())"))
    archive = make_zip({"bot.py": make_learner_source("return 0")})
    (tmp_path / "entries/zip.zip").write_bytes(archive)
    shutil.copy(EXAMPLES / "unions.py", tmp_path)
    specs = "table.csv", "unions.py", "h-split:14,rote"
    arenas = "".join(f'[[arenas]]\nclass = "{spec}"\nrounds = 4\n' for spec in specs)
    options = 'bots = ["entries/*"]\nhouse = ["soa", "random"]\nmax_batches = 1'
    file = write("t.toml", f"{options}\nbest_response_steps = 100\n{arenas}")

    class Inline(Learner):
        def predict(self, x):
            return 0

    run_tournament = partial(api.tournament, file, bots=[Inline], seed=3)
    local = run_tournament(workers=1, data=tmp_path / "local")
    remote = run_tournament(cluster=cluster.address, data=tmp_path / "remote")
    local_rows, remote_rows = ([row | {"version": ""} for row in r.rows()] for r in (local, remote))
    assert remote_rows == local_rows
    games = list_stored_games(tmp_path / "remote")
    assert games == list_stored_games(tmp_path / "local") and len(games) == 330
    assert all("PermissionError" in forfeit.reason for forfeit in remote.totals.forfeits)
    assert [forfeit.learner for forfeit in remote.totals.forfeits] == ["reads_table"] * 6
    blob_names = " ".join(sorted(path.name for path in list_blobs(cluster) - earlier_blobs))
    assert blob_names == "bytes coin_toss.py directory directory reads_table.py table.csv unions.py"


def test_a_directory_that_is_edited_between_two_runs_plays_its_new_code(cluster, write):
    file = write("t.toml", make_tournament_toml())
    for code, forfeit_count in (("return 0", 0), ("return self.game.no_such_thing", 1)):
        directory = write("edited/bot.py", make_learner_source(code)).parent
        result = api.tournament(file, bots=[directory], cluster=cluster.address)
        assert len(result.totals.forfeits) == forfeit_count


def test_comparisons_give_the_same_rows_as_they_do_locally(cluster):
    bots, data = ["hedge", "ftpl", EXAMPLES / "copycat.py"], ROOT / "docs/data/approval.csv"
    adversary_options = {"spec": "experts:3", "agnostic": True, "adversaries": ["iid"]}
    dataset_options = {"data": data, "label": "five_thirty_eight", "range": (0, 100)}
    for options in (adversary_options, dataset_options):
        compare = partial(api.compare, bots=bots, repetitions=2, seed=1, **options)
        assert compare(cluster=cluster.address).rows() == compare().rows()


def test_a_server_validates_and_plays_uploads_on_the_cluster_with_live_updates(cluster, tmp_path):
    options = ["--cluster", cluster.address]
    with start_server(tmp_path, make_tournament_toml(), options=options) as server:
        submission = server.submit(make_learner_source("time.sleep(0.25); return 0"))
        assert submission["status"] == "accepted"
        assert wait_until(lambda: server.get("/v1/live")["live"])[0]["learner"] == "guest/mine"
        assert wait_until(lambda: server.get_standings_row("guest/mine").get("worst")) >= 3


def test_ctrl_c_kills_the_bots_on_the_workers(cluster, write):
    file = write("t.toml", make_tournament_toml(clock="move = 600"))
    options = "--bot", write("stuck.py", STUCK_BOT_SOURCE), "--cluster", cluster.address
    with start_process([*CLI_COMMAND, "tournament", file, *options]) as process:
        wait_until(lambda: has_stuck_bot(cluster.workers[0].pid))
        process.send_signal(signal.SIGINT)
        process.wait(10)
        wait_until(lambda: not has_stuck_bot(cluster.workers[0].pid), 10)


def test_the_documented_cluster_replays_the_games_of_a_killed_worker(write, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = str(listener.getsockname()[1])
    page = re.sub(r"\w+\.example\.org", "127.0.0.1", (ROOT / "docs/cluster.md").read_text())
    blocks = re.findall(r"```sh\n(.*?)```", page.replace("8786", port), re.DOTALL)
    create_key, settings, commands = blocks
    scheduler, worker, tournament = commands.splitlines()
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "DASK_TEMPORARY_DIRECTORY": str(tmp_path)}

    def start_command(line, directory=tmp_path):
        return start_process(["sh", "-c", f"{settings}exec {line}"], cwd=directory, env=env)

    (other_key_directory := tmp_path / "other").mkdir()
    for directory in (tmp_path, other_key_directory):
        subprocess.run(create_key, shell=True, cwd=directory, check=True)
    house = '"optimal", "random", "bisect"'
    file = write("t.toml", make_tournament_toml(10, house, top_level_keys='bots = ["slow.py"]'))
    source = STUCK_BOT_SOURCE.replace("while True: pass", "time.sleep(0.02); return 0")
    write("slow.py", source.replace("range(25)", "range(27 - threading.active_count())"))
    with start_command(scheduler), start_command(f"{worker} --nthreads 2") as nanny:
        with start_command(f"{tournament} {file} --seed 1 --json") as process:
            pid = wait_until(lambda: next(filter(has_stuck_bot, list_descendants(nanny.pid)), None))
            os.kill(pid, signal.SIGKILL)
            result = json.loads(process.stdout.read())
        assert "needs the CA certificate" in run_cli(*tournament.split()[1:], status=2).stderr
        with start_command(f"{tournament} {file} 2>&1", other_key_directory) as process:
            assert "cannot reach the cluster" in process.stdout.read()
    assert (result["games"], result["forfeits"], result["void"]) == (30, [], [])
    assert result == run_cli_json("tournament", file, "--seed", 1)


async def test_a_worker_of_another_release_is_excluded_and_a_lost_scheduler_is_reconnected(
    write, tmp_path, caplog, monkeypatch
):
    monkeypatch.setattr("mistakebound.engine.executors.dask_client._TIMEOUT_SECONDS", 1)
    write("old/mistakebound-0.0.9.dist-info/METADATA", "Name: mistakebound\nVersion: 0.0.9\n")
    with start_cluster(tmp_path, workers=1) as cluster:
        async with create_executor(0, cluster.address) as executor:
            cluster.add_workers(1, 3, PYTHONPATH=str(tmp_path / "old"))
            jobs = (executor.run_job(asyncio.sleep, 0.01, n) for n in range(12))
            assert await asyncio.gather(*jobs) == list(range(12))
            await asyncio.to_thread(wait_until, lambda: "which has 0.0.9" in caplog.text)

            cluster.scheduler.kill()
            with pytest.raises(InternalError, match=f"^no scheduler answers at {cluster.address}$"):
                await executor.run_job(asyncio.sleep, 60)
            cluster.start_scheduler()
            cluster.add_workers(1)
            await asyncio.to_thread(wait_until, lambda: "has recovered" in caplog.text)
            assert await executor.run_job(asyncio.sleep, 0, "again") == "again"
    assert {record.name for record in caplog.records} == {"mistakebound"}


async def test_a_worker_with_an_edited_house_bot_is_excluded(cluster, tmp_path, monkeypatch):
    """The coordinator has the copy, laid out as a wheel and with Windows line endings."""
    for root in mistakebound.__path__:
        for source in Path(root).rglob("*.py"):
            (copy := tmp_path / source.relative_to(root)).parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(source.read_bytes().replace(b"\n", b"\r\n"))
    monkeypatch.setattr(mistakebound, "__path__", [str(tmp_path)])
    for edit, compatible_count in ((b"", 1), (b"# edited", 0)):
        with (tmp_path / "bots/learners/hedge.py").open("ab") as house_bot:
            house_bot.write(edit)
        connection = DaskConnection(cluster.address, lambda client: None)
        await connection.refresh_workers()
        await connection.close()
        assert len(connection.thread_counts) == compatible_count
        assert len(connection.incompatible_workers) == 1 - compatible_count
    (problem,) = connection.incompatible_workers.values()
    assert f"install mistakebound {connection.build_id} at" in problem


def test_a_package_that_a_worker_lacks_voids_the_games(cluster, write, tmp_path):
    write("packages/only_here.py", "")
    bot = write("mine.py", make_learner_source("return 0", preamble="import only_here"))
    env = os.environ | {"PYTHONPATH": str(tmp_path / "packages")}
    file, options = write("t.toml", make_tournament_toml(3)), ("--cluster", cluster.address)
    process = run_cli("tournament", file, "--bot", bot, *options, "--trust", status=1, env=env)
    output = " ".join(process.stdout.split())
    assert "3 void games" in output and "lacks a package" in output and "forfeited" not in output


def make_source(predict="return 0", preamble=""):
    return Source("mine.py", "", add_bot_imports(make_learner_source(predict, preamble)).encode())


def make_upload_batch(source):
    entry = Entry("upload", "1", "learner", False, frozenset(["line"]))
    upload = UploadedBot(entry, source, SandboxConfig())
    opponent = InProcessBot(replace(entry, role="adversary"), parse_bot_spec("optimal"))
    return Batch(make_arena("thresholds:7", rounds=2), upload, opponent, Clock(), {0: (1, 2)})


async def test_an_upload_forfeits_for_a_missing_package_only_if_the_server_lacks_it_too(
    cluster, write, monkeypatch
):
    server_packages = write("packages/only_here/__init__.py", "").parent.parent
    directories = [*missing_modules.list_library_directories(), str(server_packages)]
    monkeypatch.setattr(missing_modules, "list_library_directories", lambda: directories)
    monkeypatch.syspath_prepend(write("working_directory/unreadable.py", "").parent)
    async with create_executor(0, cluster.address) as executor:
        play = partial(retry_void_games, partial(executor.run_job, play_packed_batch))
        result = await play(make_upload_batch(make_source(preamble="import only_here")))
        assert not result.games
        assert result.void_reasons[0].endswith("lacks a package that a bot needs: only_here")
        for statement in ("import nowhere", "import unreadable", FORGED_IMPORT_ERROR):
            result = await play(make_upload_batch(make_source(preamble=statement)))
            assert [game.forfeit_by for game in result.games] == ["learner"]

        monkeypatch.setattr(executor.local_executor, "run_job", AsyncMock(return_value="local"))
        batch = make_upload_batch(make_source("import only_here"))
        search = SearchJob.create(batch, SearchSettings(10, 60), 0)
        assert await executor.run_job(play_packed_batch, batch) == "local"
        assert await executor.run_job(replace(search, bot=batch.learner).run) == "local"


async def test_an_upload_is_rejected_if_only_the_workers_have_its_package(write):
    source = make_source(preamble="import nowhere")
    run_job = AsyncMock(return_value={"passed": True})
    executor = Mock(run_job=run_job, local_executor=InlineExecutor())
    tournament = read_tournament(write("t.toml", make_tournament_toml()))
    validator = SubmissionValidator(tournament, [], Mock(), executor, AsyncMock())
    validator._submissions = submissions = Mock(get_source=lambda _: source)
    await validator.validate_upload(SimpleNamespace(id=1, name="mine"))
    (failure,) = submissions.set_trial_result.call_args.args[1]["failures"]
    assert failure["missing_module"] == "nowhere"
    assert "No module named 'nowhere'" in failure["reason"]
