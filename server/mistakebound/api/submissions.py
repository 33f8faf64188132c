"""Uploads a bot to a server, and reads its trial and its logs."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import quote

from mistakebound.bots.loading import archives
from mistakebound.bots.loading.specs import split_spec
from mistakebound.common.errors import BadInput
from mistakebound.common.file_io import parse_user_path, require_path

from .credentials import get_credentials
from .http_client import ApiClient, ConnectionFailedError, ServerUnreachableError

_MAX_POLL_INTERVAL_SECONDS = 1


def create_client(url: str | None) -> ApiClient:
    """Returns a client with the saved token for the server at `url`, by default the current one."""
    return ApiClient(*get_credentials(url))


def submit_bot(
    client: ApiClient,
    bot: str,
    name: str | None = None,
    progress: Callable[[str], None] = lambda text: None,
) -> dict[str, Any]:
    """Uploads `bot` as `name` through `client`, and returns the submission after its trial.

    `progress` is called with a description of each step.
    """
    source, options = split_spec(bot)
    if "://" in bot:
        raise BadInput("the bot comes first, and then the server's address")
    if source == "exec" or source.lower().endswith((".js", ".mjs")):
        program = bot if source == "exec" else f"exec:node {source}"
        raise BadInput(f"only Python can be uploaded; run mistakebound connect {program!r}")
    file, content = _read_upload(parse_user_path(source))
    tournament = client.request("tournament")
    if len(content) > (max_bytes := tournament["limits"]["upload_bytes"]):
        raise BadInput(f"{source} is {len(content):,} bytes; an upload holds at most {max_bytes:,}")
    try:
        submission = client.request("submissions", content, file=file, name=name, options=options)
    except ConnectionFailedError as error:  # The server answered the previous request.
        raise ServerUnreachableError(
            f"the connection to {client.url} failed during an upload of {len(content):,} bytes "
            f"({error.cause}); a proxy may limit the size of a request. "
            f"See {client.url}/enter for whether it arrived"
        ) from None
    progress(f"submission {submission['id']} has arrived")
    delay_seconds = 0.05
    while submission["status"] == "pending":
        time.sleep(delay_seconds := min(1.5 * delay_seconds, _MAX_POLL_INTERVAL_SECONDS))
        try:
            submission = client.request(f"submissions/{submission['id']}")
        except ServerUnreachableError:
            progress("it has arrived; waiting for the server to respond")
    is_accepted = submission["status"] == "accepted"
    page = f"/bots/{quote(submission['shown'])}" if is_accepted else "/enter"
    return dict(submission, link=client.url + page, closes=tournament["closes"])


def find_submission(client: ApiClient, bot: str) -> Any:
    """Returns the trial and logs of `bot`, a name or a submission's number, through `client`."""
    submissions = client.request("submissions", bot=bot.removesuffix(".py"))["submissions"]
    if not (submissions or bot.isdecimal()):
        raise BadInput(f"you have no upload called {bot!r}; mistakebound logs lists them")
    return client.request(f"submissions/{submissions[0]['id'] if submissions else int(bot)}")


def _read_upload(path: Path) -> tuple[str, bytes]:
    """Returns the file name and the content to send. A directory is sent as a zip."""
    require_path(path)
    try:
        if path.is_dir():
            return f"{path.resolve().name}.zip", archives.pack_directory(path)
        archives.check_size([path.stat().st_size])
        return path.name, path.read_bytes()
    except OSError as error:
        raise BadInput(f"{error.filename}: {error.strerror}") from None
