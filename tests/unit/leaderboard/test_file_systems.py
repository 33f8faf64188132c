"""The store's journal mode, under a simulated mount table."""

import pytest
from helpers.support import linux_only

from mistakebound.leaderboard.store import Store, file_systems

pytestmark = linux_only


@pytest.fixture
def mount(tmp_path, monkeypatch):
    def mount(*entries):
        lines = [f"host:/x {tmp_path}/{path} {mount_type} rw 0 0\n" for path, mount_type in entries]
        (tmp_path / "mounts").write_text("".join(["/dev/sda / ext4 rw 0 0\n", *lines]))

    monkeypatch.setattr(file_systems, "_MOUNT_TABLE", tmp_path / "mounts")
    return mount


def get_journal_mode(directory, access="play"):
    with Store(directory, access) as store, store.transaction() as db:
        return db.execute("PRAGMA journal_mode").fetchone()[0]


@pytest.mark.parametrize(
    ("directory", "expected"),
    [("my home/a", "delete"), ("link/a", "delete"), ("my home/disk/a", "wal"), ("my homes", "wal")],
)
def test_wal_is_used_only_on_a_local_file_system(tmp_path, mount, directory, expected):
    mount((r"my\040home", "autofs"), (r"my\040home", "nfs4"), (r"my\040home/disk", "xfs"))
    (tmp_path / "my home").mkdir()
    (tmp_path / "link").symlink_to(tmp_path / "my home")
    assert get_journal_mode(tmp_path / directory) == expected


def test_a_moved_store_changes_its_mode_and_an_editor_never_turns_wal_on(tmp_path, mount):
    assert get_journal_mode(tmp_path / "data") == "wal"
    mount(("data", "cifs"))
    assert get_journal_mode(tmp_path / "data") == "delete"
    mount()
    assert get_journal_mode(tmp_path / "data", "edit") == "delete"
    assert get_journal_mode(tmp_path / "data") == "wal"
