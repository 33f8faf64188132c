"""Detects a directory on a network file system."""

import re
import subprocess
import sys
from pathlib import Path

_MOUNT_TABLE = Path("/proc/self/mounts")
_NETWORK_TYPE = re.compile(
    r"nfs\d?|cifs|smb\w*|afs|ceph|lustre|gpfs|beegfs|panfs|wekafs|pvfs2|gfs2|ocfs2|coda|ncpfs"
    r"|9p|virtiofs|vboxsf|prl_fs|drvfs|fuse(\..*)?"
)
"""Includes the shared directories of virtual machines, and FUSE, whose backend is unknown."""
_DRIVE_REMOTE = 4


def is_network_directory(directory: Path) -> bool:
    """Returns whether `directory` may be on a network file system."""
    directory = directory.resolve()
    if sys.platform == "linux":
        return bool(_NETWORK_TYPE.fullmatch(_find_mount_type(directory)))
    if sys.platform == "win32":
        from ctypes import windll

        return bool(windll.kernel32.GetDriveTypeW(directory.anchor) == _DRIVE_REMOTE)
    # With -l, df prints a row only for a local file system.
    listing = subprocess.run(["/bin/df", "-l", directory], capture_output=True, check=False)
    return len(listing.stdout.splitlines()) < 2


def _find_mount_type(directory: Path) -> str:
    """The type of the last mount on the longest prefix of `directory`; "" if none is listed."""
    table = _MOUNT_TABLE.read_text(errors="surrogateescape") if _MOUNT_TABLE.exists() else ""
    types = {}
    for line in filter(None, table.split("\n")):
        _, mount_point, mount_type, *_ = line.split(" ")
        unescaped = re.sub(r"\\([0-7]{3})", lambda octal: chr(int(octal[1], 8)), mount_point)
        types[Path(unescaped)] = mount_type
    return next((types[path] for path in (directory, *directory.parents) if path in types), "")
