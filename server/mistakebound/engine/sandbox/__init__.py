"""Sandboxes a bot's process: Landlock for files, seccomp for system calls, and resource limits.

Only `fork_server` and its imports need Linux, and they run in a separate process.
"""
