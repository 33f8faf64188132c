"""The parts of the executors that need no worker."""

import sys
from dataclasses import replace

import pytest

from mistakebound import api
from mistakebound.common.errors import InternalError
from mistakebound.engine.executors.blob_transfer import BlobStore, JobPickler


def test_the_path_of_a_blob_cannot_be_computed_from_its_content(write, tmp_path):
    ((name, read_content),) = JobPickler(write("final.csv", "0,1\n1,1\n"), {}).blob_readers.items()
    store, other_store = (BlobStore.create(tmp_path) for _ in range(2))
    store.add_blob(name, read_content())
    assert store.get_path(name).read_text() == "0,1\n1,1\n"
    assert not (store.directory / name).exists()
    assert not replace(other_store, directory=store.directory).get_path(name).exists()
    assert store.directory != other_store.directory


def test_a_blob_whose_content_has_changed_is_rejected(write, tmp_path):
    (name,) = JobPickler(write("final.csv", "0,1\n"), {}).blob_readers
    with pytest.raises(InternalError, match=r"final\.csv changed"):
        BlobStore.create(tmp_path).add_blob(name, b"1,1\n")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cluster": "tcp://scheduler.invalid:8786"}, "must use mutual TLS"),
        ({"cluster": "scheduler.invalid:8786"}, "must use mutual TLS"),
        ({"cluster": "127.0.0.1"}, "looks like"),
        ({"cluster": "127.0.0.1:8786", "workers": 2}, "one of the two"),
    ],
)
def test_an_invalid_cluster_address_is_rejected_before_any_connection(options, message):
    with pytest.raises(api.BadInput, match=message):
        api.tournament(**options)


def test_without_the_cluster_extra_the_error_says_what_to_install(monkeypatch):
    for name in ("dask_executor", "dask_client", "dask_worker"):
        monkeypatch.delitem(sys.modules, f"mistakebound.engine.executors.{name}", raising=False)
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(api.BadInput, match=r"\[cluster\]"):
        api.tournament(cluster="127.0.0.1:8786")
