"""Stores an entrant's tokens. Each is sent only to the server that issued it."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from platformdirs import user_config_path

from mistakebound.bots.client.urls import (
    DEFAULT_SERVER_URL,
    normalize_server_url,
    require_secure_url,
)
from mistakebound.common.errors import BadInput

from .http_client import ApiClient


def get_credentials_file() -> Path:
    """Returns the path of the file that holds the tokens."""
    directory = os.environ.get("MISTAKEBOUND_CONFIG") or user_config_path("mistakebound")
    return Path(directory, "logins.json")


def _read_tokens() -> dict[str, str]:
    """Returns the token of each server, with the latest login last."""
    file = get_credentials_file()
    try:
        return dict(json.loads(file.read_bytes())) if file.exists() else {}
    except (OSError, ValueError, TypeError) as error:
        raise BadInput(f"{file} cannot be read ({error}); remove it and log in again") from None


def _save_token(server_url: str, token: str) -> None:
    file, tokens = get_credentials_file(), _read_tokens()
    tokens.pop(server_url, None)
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with NamedTemporaryFile("w", dir=file.parent, delete=False) as temporary:
            json.dump(tokens | {server_url: token}, temporary)
        Path(temporary.name).replace(file)
    except OSError as error:
        raise BadInput(f"{file} cannot be written: {error.strerror}") from None


def get_current_server() -> str | None:
    """Returns the URL of the server that was last logged in to, if any."""
    return next(reversed(_read_tokens()), None)


def get_credentials(url: str | None) -> tuple[str, str | None]:
    """Returns the server at `url`, by default the current one, and the token for it."""
    server_url = normalize_server_url(url or get_current_server() or DEFAULT_SERVER_URL)
    token = os.environ.get("MISTAKEBOUND_TOKEN", "").strip() or _read_tokens().get(server_url)
    return server_url, token


def sign_up(url: str, name: str) -> str:
    """Creates the account `name` on the server at `url`, and returns its token."""
    require_secure_url(server_url := normalize_server_url(url))
    return str(ApiClient(server_url).request("accounts", b"", name=name)["token"])


def log_in(url: str, get_token: Callable[[], str]) -> dict[str, Any]:
    """Saves the result of `get_token` for the server at `url`, and returns its account.

    `get_token` is called only if the connection would keep the token secret.
    """
    require_secure_url(server_url := normalize_server_url(url))
    if not (token := get_token().strip()):
        raise BadInput("no token was given; the organiser issues them")
    account = ApiClient(server_url, token).request("me")
    _save_token(server_url, token)
    return {"server": server_url, **account}
