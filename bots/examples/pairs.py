from itertools import count

from mistakebound.classes.computability import Enumerated


class Pairs(Enumerated):
    """{0, 1}, {2, 3}, {4, 5} and so on, without end."""

    ldim = 1
    rows = 32

    def generate(self):
        for n in count():
            yield {2 * n, 2 * n + 1}
