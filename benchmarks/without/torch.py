"""Lets Axelrod be imported without PyTorch, which only a strategy that is not played here needs."""

import sys
from unittest.mock import MagicMock

sys.modules[__name__] = MagicMock(nn=MagicMock(Module=object), Tensor=MagicMock)
