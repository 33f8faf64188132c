"""Scenarios that inject a fault or a load and return what they observed. They need Linux.

tests/integration/server/test_faults.py asserts on the results, and benchmarks/faults.py prints
them. A scenario raises an exception only if it cannot run to its end.
"""
