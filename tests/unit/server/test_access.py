"""Authentication, quotas and submission."""

from datetime import UTC, datetime, timedelta

import pytest
from starlette.requests import HTTPConnection

from mistakebound.leaderboard.ranking.entries import Entry
from mistakebound.leaderboard.store.accounts import GUEST, Accounts
from mistakebound.leaderboard.store.database import serialize_timestamp
from mistakebound.leaderboard.store.submissions import Source
from mistakebound.protocol.messages import RequestRejectedError
from mistakebound.server.access.authentication import ConnectionSecurity
from mistakebound.server.access.quotas import ConnectionQuota, check_submission_rate
from mistakebound.server.web.address import ServerAddress
from mistakebound.tournament.config_file import Limits

LOCAL = ConnectionSecurity(is_confidential=True, is_local=True)
TLS = ConnectionSecurity(is_confidential=True, is_local=False)
PLAINTEXT = ConnectionSecurity(is_confidential=False, is_local=False)


def expect_rejection(code, match=None):
    return pytest.raises(
        RequestRejectedError, match=match, check=lambda error: error.error["code"] == code
    )


def get_time_in(**duration):
    return datetime.now(UTC) + timedelta(**duration)


def submit_upload(state, account, file="bot.py", name="", options=""):
    return state.submission_service.submit_upload(account, name, Source(file, options, b""))


def register_bot(state, account, name, version="1", role="learner"):
    full_name = state.submission_service.resolve_connected_name(account, name, version, role)
    entry = Entry(full_name, version, role, arenas=frozenset(["line"]))
    state.submission_service.register_connected_bot(account, entry)
    return full_name


async def test_the_guest_needs_a_local_request_and_a_store_without_accounts(
    create_state, add_account
):
    state = await create_state()
    assert state.authenticator.authenticate(None, LOCAL) is GUEST
    with expect_rejection("token", "needs a token"):
        state.authenticator.authenticate(None, TLS)
    await add_account(state, "ada")
    with expect_rejection("token", "needs a token"):
        state.authenticator.authenticate(None, LOCAL)


async def test_a_server_that_allows_no_guest_rejects_a_local_request(create_state):
    state = await create_state(allows_guests=False)
    with expect_rejection("token"):
        state.authenticator.authenticate("", LOCAL)


async def test_a_token_needs_tls_and_stops_working_when_reset_or_revoked(create_state, add_account):
    state = await create_state()
    authenticate, accounts = state.authenticator.authenticate, Accounts(state.store)
    _, old_token = await add_account(state, "ada")
    assert authenticate(old_token, TLS).name == "ada"
    with expect_rejection("token", "TLS"):
        authenticate(old_token, PLAINTEXT)
    new_token = accounts.reset_token("ada")
    assert authenticate(new_token, TLS).name == "ada"
    accounts.revoke("ada")
    for token in (old_token, new_token, new_token[:-1]):
        with expect_rejection("token", "wrong"):
            authenticate(token, TLS)


async def test_sign_up_is_closed_by_default(create_state):
    with expect_rejection("closed"):
        (await create_state()).authenticator.create_account("ada", LOCAL)


async def test_open_sign_up_checks_tls_the_name_and_the_hourly_limit(create_state):
    state = await create_state(top_level_keys='signup = "open"', limits="signups_per_hour = 2")
    create_account = state.authenticator.create_account
    with expect_rejection("token", "TLS"):
        create_account("ada", PLAINTEXT)
    assert state.authenticator.authenticate(create_account("ada", TLS), TLS).name == "ada"
    with expect_rejection("name", "taken"):
        create_account("ADA", TLS)
    create_account("bob", TLS)
    with expect_rejection("limit", "2 accounts"):
        create_account("eve", TLS)


async def test_only_an_organiser_submits_before_the_opening(create_state, add_account):
    state = await create_state(top_level_keys=f"opens = {get_time_in(hours=1).isoformat()}")
    entrant, _ = await add_account(state, "ada")
    organiser, _ = await add_account(state, "boss", organiser=True)
    for submit in (submit_upload, register_bot):
        with expect_rejection("closed", "opens at"):
            submit(state, entrant, "bot.py")
    upload = submit_upload(state, organiser)
    await state.reload_participants()
    assert state.participants.pending_submissions == [upload]


async def test_only_an_account_with_an_extension_submits_after_the_close(create_state, add_account):
    state = await create_state(top_level_keys=f"closes = {get_time_in(hours=-1).isoformat()}")
    account, token = await add_account(state, "ada")
    for submit in (submit_upload, register_bot):
        with expect_rejection("closed", "closed at"):
            submit(state, account, "bot.py")
    Accounts(state.store, 1).set_extension("ada", get_time_in(hours=1))
    assert submit_upload(state, state.authenticator.authenticate(token, TLS)).status == "pending"


def test_the_daily_limit_counts_the_last_24_hours_and_says_when_it_ends():
    times = [get_time_in(hours=-hours) for hours in (25, 23, 1)]
    timestamps = [serialize_timestamp(time) for time in times]
    check_submission_rate(Limits(submissions_per_day=3), timestamps)
    with expect_rejection("limit", "2 submissions a day") as raised:
        check_submission_rate(Limits(submissions_per_day=2), timestamps)
    assert serialize_timestamp(times[1] + timedelta(days=1)) in str(raised.value)


async def test_reconnecting_a_known_version_is_not_a_submission(create_state, add_account):
    state = await create_state(limits="submissions_per_day = 2")
    account, _ = await add_account(state, "ada")
    for version in "1212":
        register_bot(state, account, "bot", version)
    with expect_rejection("limit", "2 submissions a day"):
        register_bot(state, account, "bot", "3")


async def test_the_bot_limit_counts_uploads_and_connected_bots_but_no_added_suffix(
    create_state, add_account
):
    state = await create_state(limits="bots = 2")
    account, _ = await add_account(state, "ada")
    submit_upload(state, account, "first.py")
    assert register_bot(state, account, "first") == "ada/first-live"
    assert register_bot(state, account, "second") == "ada/second"
    assert register_bot(state, account, "second", role="adversary") == "ada/second-adversary"
    submit_upload(state, account, "first.py")
    for submit in (submit_upload, register_bot):
        with expect_rejection("limit", "2 bots; give one of first, second as"):
            submit(state, account, "third.py")


async def test_the_guest_has_no_quotas(create_state):
    state = await create_state(limits="bots = 1\nsubmissions_per_day = 1")
    for name in "abc":
        submit_upload(state, GUEST, f"{name}.py")
        register_bot(state, GUEST, name * 2)


async def test_an_upload_is_named_after_its_file_and_options(create_state):
    state = await create_state()
    assert submit_upload(state, GUEST, "..\\other/my bot!.PY").bot_name == "guest/my_bot_"
    assert submit_upload(state, GUEST, "a.zip", options="eta=1").name == "a:eta=1"
    with expect_rejection("malformed"):
        submit_upload(state, GUEST, "a.exe")
    with expect_rejection("name"):
        submit_upload(state, GUEST, name="ada/mine")


async def test_without_a_sandbox_bots_can_connect_but_not_be_uploaded(create_state):
    state = await create_state(no_uploads_reason="no Landlock")
    with expect_rejection("closed", "no Landlock"):
        submit_upload(state, GUEST)
    assert register_bot(state, GUEST, "bot") == "guest/bot"


@pytest.mark.parametrize("name", ["soa", "SOA", "soa-live", "best-response"])
async def test_a_connected_bot_cannot_take_a_house_name(create_state, name):
    with expect_rejection("name", "house bot's name"):
        register_bot(await create_state(), GUEST, name)


def test_a_connection_quota_is_per_holder_and_is_released():
    quota = ConnectionQuota("an account")
    with (
        quota.reserve(1, "ada"),
        quota.reserve(1, "bob"),
        expect_rejection("limit", "1 connections for an account"),
        quota.reserve(1, "ada"),
    ):
        pass
    with quota.reserve(1, "ada"):
        pass


def make_request(peer, headers):
    encoded = [(name.encode(), value.encode()) for name, value in headers.items()]
    return HTTPConnection({"type": "http", "client": (peer, 1), "headers": encoded})


@pytest.mark.parametrize(
    ("proxy", "peer", "headers", "expected"),
    [
        (None, "127.0.0.1", {}, LOCAL),
        (None, "127.0.0.1", {"x-forwarded-for": "192.0.2.1"}, PLAINTEXT),
        (None, "127.0.0.1", {"x-forwarded-proto": "https"}, PLAINTEXT),
        ("https://bots.example", "127.0.0.1", {"x-forwarded-for": "192.0.2.1"}, TLS),
        ("https://bots.example", "127.0.0.1", {"x-forwarded-proto": "http"}, PLAINTEXT),
        ("https://bots.example", "192.0.2.1", {}, PLAINTEXT),
        ("https://bots.example", "192.0.2.1", {"x-forwarded-proto": "https"}, TLS),
    ],
)
def test_proxy_headers_are_trusted_only_behind_a_configured_proxy(proxy, peer, headers, expected):
    address = ServerAddress("127.0.0.1", 80, proxy=proxy)
    assert address.get_connection_security(make_request(peer, headers)) == expected
