"""Reading a dataset imports no library that it does not need, since each delays every command."""

import subprocess
import sys

from helpers.support import ROOT

PROGRAM = """
import sys
from mistakebound.datasets.dataset import DatasetOptions
from mistakebound.datasets.loader import load_dataset, read_rows_in_memory

load_dataset([[1.5, None], [2, 3]], DatasetOptions([1, 2]))
read_rows_in_memory({"a": 1.5, "date": "2024-01-01"}, ["a"])
assert "pyarrow" not in sys.modules
assert load_dataset(sys.argv[1], DatasetOptions("y")).summary["sorted_by"]
assert "pandas" not in sys.modules
"""


def test_lists_do_not_import_arrow_and_files_do_not_import_pandas():
    path = ROOT / "tests" / "data" / "csv" / "newest-first.csv"
    subprocess.run([sys.executable, "-c", PROGRAM, path], check=True, timeout=60)
