"""The cache of solver results."""

import asyncio
from unittest.mock import AsyncMock

import pytest

from mistakebound.protocol.messages import RequestRejectedError
from mistakebound.server import analysis_service
from mistakebound.server.analysis_service import AnalysisService


async def test_callers_share_one_computation_even_if_one_is_cancelled():
    service, compute = AnalysisService([]), AsyncMock(return_value=b"result")
    cancelled, waiting = (service.get_or_compute("key", compute) for _ in range(2))
    cancelled.cancel()
    assert await waiting == await service.get_or_compute("key", compute) == b"result"
    assert compute.call_count == 1


async def test_a_failure_is_not_cached():
    service, compute = AnalysisService([]), AsyncMock(side_effect=[OSError, b"result"])
    with pytest.raises(OSError):
        await service.get_or_compute("key", compute)
    assert await service.get_or_compute("key", compute) == b"result"


@pytest.mark.parametrize(
    ("size", "expected_keys"), [(1, "abcdb"), (40, "abcdab"), (101, "abacdab")]
)
async def test_the_cache_is_bounded_in_entries_and_in_bytes(monkeypatch, size, expected_keys):
    monkeypatch.setattr(analysis_service, "MAX_CACHE_BYTES", 100)
    monkeypatch.setattr(analysis_service, "MAX_CACHE_ENTRIES", 3)
    service, computed_keys = AnalysisService([]), []

    async def compute():
        computed_keys.append(key)
        return bytes(size)

    for key in "abacdab":
        await service.get_or_compute(key, compute)
    assert "".join(computed_keys) == expected_keys


async def test_too_many_pending_jobs_are_rejected_and_close_cancels_them(monkeypatch):
    monkeypatch.setattr(analysis_service, "MAX_PENDING_JOBS", 1)
    service = AnalysisService([])
    pending = service.get_or_compute("first", asyncio.Future)
    with pytest.raises(RequestRejectedError, match="too many"):
        service.get_or_compute("second", asyncio.Future)
    await service.close()
    assert pending.cancelled()
