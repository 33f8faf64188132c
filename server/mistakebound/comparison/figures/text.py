"""Measures, shortens and wraps the text of a figure, so that the layout precedes rendering."""

import math
from bisect import bisect_right
from collections.abc import Sequence

FONT_FAMILY = "Liberation Sans, Arial, Helvetica, sans-serif"
"""These fonts have the same metrics, and the renderer bundles the first."""
BOLD_WIDTH_RATIO = 1.12

# Upper bounds on the width of a character, in units of the font size.
_CHARACTERS_BY_WIDTH = {
    0.28: " !',./:;I[\\]fijlt|",
    0.39: '"()*-`r{}',
    0.5: "J^cksvxyz↑↓",
    0.56: "#$0123456789?L_abdeghnopqu",
    0.62: "+<=>FTZ~−",
    0.73: "&ABCDEHKNPRSUVXYw∞",
    0.84: "GMOQm",
}
_WIDTHS = {c: width for width, characters in _CHARACTERS_BY_WIDTH.items() for c in characters}
_OTHER_WIDTH = 1.1
_MAX_CHARACTERS = 1000


def measure_text(text: str, font_size: float) -> float:
    """Returns an upper bound on the width of `text`, in the unit of `font_size`."""
    return font_size * math.fsum(_WIDTHS.get(character, _OTHER_WIDTH) for character in text)


def fit_text(text: str, width: float, font_size: float) -> str:
    """Returns `text` as one printable line that fits `width`.

    The middle is elided, since the specs of a bot's variants differ at the end.
    """
    text = _escape_unprintable(text)
    if measure_text(text, font_size) <= width:
        return text

    def elide(count: int) -> str:
        return f"{text[: (count + 1) // 2]}…{text[len(text) - count // 2 :]}"

    counts = range(1, min(len(text), _MAX_CHARACTERS))
    return elide(bisect_right(counts, width, key=lambda n: measure_text(elide(n), font_size)))


def wrap_text(text: str, width: float, font_size: float, max_lines: int = 4) -> list[str]:
    """Breaks `text` at spaces into at most `max_lines` lines that fit `width`."""
    lines: list[str] = []
    for word in text.split():
        if lines and (
            len(lines) == max_lines or measure_text(f"{lines[-1]} {word}", font_size) <= width
        ):
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return [fit_text(line, width, font_size) for line in lines]


def format_numbers(values: Sequence[float], digits: int = 12) -> list[str]:
    """Formats `values` to `digits` significant digits, with exponents if any needs one."""
    magnitudes = [abs(value) for value in values if value and math.isfinite(value)]
    has_exponents = any(not 1e-3 <= magnitude <= 1e6 for magnitude in magnitudes)
    return [_format_number(value, digits, has_exponents).replace("-", "−") for value in values]


def _format_number(value: float, digits: int, has_exponent: bool) -> str:
    if not math.isfinite(value):
        return str(value).replace("inf", "∞").replace("nan", "n/a")
    if has_exponent and value and not 0.01 <= abs(value) < 1000:
        mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
        return f"{float(mantissa):.{digits}g}e{int(exponent)}"
    return f"{float(f'{value:.{digits}g}'):z,.12g}"


def _escape_unprintable(text: str) -> str:
    """XML rejects control characters, and JSON rejects lone surrogates."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
