"""The JSON routes for accounts: sign-up, uploads, and their trials and logs."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from starlette.requests import ClientDisconnect

from mistakebound.leaderboard.store.accounts import Account
from mistakebound.leaderboard.store.submissions import Source, Submission, Submissions
from mistakebound.leaderboard.tournaments.participants import get_deadline
from mistakebound.protocol.messages import RequestRejectedError

from ..tournament_state import TournamentState
from . import schemas
from .address import ServerAddress
from .json_router import create_json_router

_UPLOAD_TIMEOUT_SECONDS = 300
_BODY = {"content": {"application/octet-stream": {"schema": {"type": "string"}}}, "required": True}
_Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]
_ShortQuery = Annotated[str, Query(max_length=200)]


def create_router(state: TournamentState, address: ServerAddress) -> APIRouter:
    """Returns the account routes of `state`. `address` decides which requests may carry a token."""
    router, submissions = create_json_router(), Submissions(state.store)
    snapshot = state.participants.snapshot

    def authenticate(request: Request, bearer: _Bearer) -> Account:
        token = bearer.credentials if bearer else None
        return state.authenticator.authenticate(token, address.get_connection_security(request))

    caller = Depends(authenticate)

    def serialize_submission(upload: Submission) -> schemas.SubmissionResponse:
        display_name = state.participants.get_display_name(upload.bot_name)
        return {**upload.as_json(), "bot": upload.bot_name, "shown": display_name}

    @router.post("/accounts", status_code=201)
    async def sign_up(request: Request, name: _ShortQuery) -> schemas.NewAccountResponse:
        """Creates the account `name`, if sign-up is open. Its token is returned only here."""
        security = address.get_connection_security(request)
        token = await asyncio.to_thread(state.authenticator.create_account, name, security)
        await state.reload_participants()
        return {"account": name, "token": token}

    @router.get("/me")
    def get_account(account: Annotated[Account, caller]) -> schemas.AccountResponse:
        """Returns the account that owns the token."""
        return schemas.AccountResponse(
            account=account.name,
            alias=state.participants.public_names.get_alias(account),
            organiser=account.organiser,
            closes=get_deadline(snapshot, account),
        )

    @router.post("/submissions", status_code=202, openapi_extra={"requestBody": _BODY})
    async def submit_upload(
        request: Request,
        account: Annotated[Account, caller],
        file: _ShortQuery,
        name: _ShortQuery = "",
        options: _ShortQuery = "",
    ) -> schemas.SubmissionResponse:
        """Accepts the body, a .py file or a zip called `file`, and queues its trial."""
        content = await _read_body(request, state.tournament.limits.upload_bytes)
        submit, source = state.submission_service.submit_upload, Source(file, options, content)
        upload = await asyncio.to_thread(submit, account, name, source)
        await state.reload_participants()
        return serialize_submission(upload)

    @router.get("/submissions")
    def list_submissions(
        account: Annotated[Account, caller],
        bot: _ShortQuery = "",
        before: schemas.QueryId | None = None,
        limit: schemas.PageLimit = 100,
    ) -> schemas.SubmissionListResponse:
        """Lists the account's uploads to this assignment, newest first. An organiser sees all."""
        if account.organiser:
            uploads = submissions.list_all(snapshot.assignment)
        else:
            uploads = submissions.list_by_account(snapshot.assignment, account.name)
        rows = [serialize_submission(row) for row in uploads[::-1] if not before or row.id < before]
        rows = [row for row in rows if not bot or bot in (row["name"], row["bot"], row["shown"])]
        next_id = rows[limit - 1]["id"] if len(rows) > limit else None
        return {"submissions": rows[:limit], "next": next_id}

    @router.get("/submissions/{id}")
    def get_submission(
        account: Annotated[Account, caller], id: schemas.PathId
    ) -> schemas.SubmissionDetailResponse:
        """Returns the trial and the logs of upload `id`, to its owner or an organiser."""
        upload, participants = submissions.find_by_id(id), state.participants
        if upload is None or not (account.organiser or upload.account == account.name):
            raise HTTPException(404, f"you have no submission {id}")
        name_by_id = {arena.id: arena.name for arena in participants.replayable_arenas}
        logs = [log.as_json(name_by_id[log.arena]) for log in submissions.list_logs(id, name_by_id)]
        for log in logs:
            log["opponent"] = participants.get_display_name(log["opponent"])
        trial_result = submissions.get_trial_result(id)
        return {**serialize_submission(upload), "trial": trial_result, "logs": logs}

    return router


async def _read_body(request: Request, max_bytes: int) -> bytes:
    content = bytearray()
    try:
        async with asyncio.timeout(_UPLOAD_TIMEOUT_SECONDS):
            async for chunk in request.stream():
                content += chunk
                if len(content) > max_bytes:
                    message = f"an upload holds at most {max_bytes:,} bytes"
                    raise RequestRejectedError("too_large", message)
    except (TimeoutError, ClientDisconnect):
        message = f"the upload did not arrive within {_UPLOAD_TIMEOUT_SECONDS} s"
        raise HTTPException(408, message) from None
    return bytes(content)
