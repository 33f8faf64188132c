"""The entry point of a pool worker."""

from .process_executor import run_worker

run_worker()
