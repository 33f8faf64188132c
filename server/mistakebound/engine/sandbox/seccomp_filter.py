"""The system calls that a bot may make. Any other fails with "Operation not permitted"."""

import errno
import fcntl
import os
from typing import Any

import pyseccomp as seccomp

_ALLOWED_SYSCALLS = """
    read readv pread64 write writev lseek close dup dup2 dup3 poll ppoll select pselect6
    stat lstat fstat newfstatat statx access faccessat faccessat2 readlink readlinkat
    getdents getdents64 getcwd chdir
    brk mmap munmap mremap mprotect madvise
    futex set_robust_list rseq sched_yield sched_getaffinity exit exit_group restart_syscall
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack alarm setitimer getitimer
    clock_gettime clock_getres clock_nanosleep nanosleep gettimeofday time times getrusage
    getpid gettid getppid getuid geteuid getgid getegid getrandom uname sysinfo
"""
_CLONE_THREAD = 0x10000
_FCNTL_COMMANDS = "F_GETFD", "F_SETFD", "F_GETFL", "F_SETFL", "F_DUPFD", "F_DUPFD_CLOEXEC"


def create_seccomp_filter(landlock_version: int) -> Any:
    """Returns the allowlist, not yet loaded, for a kernel with `landlock_version`."""
    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))

    def allow(name: str, *conditions: tuple[int, ...]) -> None:
        rules.add_rule(seccomp.ALLOW, name, *(seccomp.Arg(*condition) for condition in conditions))

    for name in _ALLOWED_SYSCALLS.split():
        allow(name)
    for name, flags_index in (("open", 1), ("openat", 2)):
        # Before version 3, Landlock lets a readable file be truncated.
        no_truncation = flags_index, seccomp.MASKED_EQ, os.O_TRUNC, 0
        allow(name, *([no_truncation] if landlock_version < 3 else []))
    for command in _FCNTL_COMMANDS:  # Other commands can make the kernel signal another process.
        allow("fcntl", (1, seccomp.EQ, getattr(fcntl, command)))
    allow("clone", (0, seccomp.MASKED_EQ, _CLONE_THREAD, _CLONE_THREAD))
    allow("prlimit64", (0, seccomp.EQ, 0), (2, seccomp.EQ, 0))  # Reading its own limits.
    # With these error codes, the C library and Python use their usual fallbacks.
    rules.add_rule(seccomp.ERRNO(errno.ENOSYS), "clone3")
    rules.add_rule(seccomp.ERRNO(errno.ENOTTY), "ioctl")
    return rules
