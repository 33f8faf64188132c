"""Renders a Vega-Lite chart offline, in a notebook or to a file."""

import base64
import json
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mistakebound.common.errors import BadInput

from .options import POINTS_PER_INCH

CHART_SUFFIXES = ".png", ".svg", ".pdf", ".html"
_MIN_ADDRESS_SPACE_BYTES = 70 * 10**9


def require_address_space() -> None:
    """Raises BadInput if RLIMIT_AS is too low for vl-convert, which would abort the process."""
    if sys.platform == "linux":
        import resource

        if 0 <= resource.getrlimit(resource.RLIMIT_AS)[0] < _MIN_ADDRESS_SPACE_BYTES:
            raise BadInput("a figure needs ulimit -v of 70 GB or more; save the curves instead")


@dataclass(frozen=True)
class Chart:
    """A chart with the Vega-Lite specification `spec`. A notebook displays it as an image.

    Lengths in `spec` are points in every format. A PNG has `pixels_per_inch`.
    """

    spec: dict[str, Any] = field(repr=False)
    pixels_per_inch: int

    def to_dict(self) -> dict[str, Any]:
        """Returns a copy of the specification, for example for `altair.Chart.from_dict`."""
        copy: dict[str, Any] = json.loads(json.dumps(self.spec))
        return copy

    def render(self, suffix: str) -> bytes:
        """Returns the image in the format that `suffix` names: .png, .svg, .pdf or .html."""
        import vl_convert

        require_address_space()
        match suffix.lower():
            case ".png":
                return vl_convert.vegalite_to_png(self.spec, ppi=self.pixels_per_inch)
            case ".pdf":
                return vl_convert.vegalite_to_pdf(self.spec)
            case ".svg":
                svg = vl_convert.vegalite_to_svg(self.spec)
                # Without a unit, the size would be in CSS pixels, which are 3/4 of a point.
                return re.sub(r' (width|height)="([\d.]+)"', r' \1="\2pt"', svg, count=2).encode()
            case ".html":  # Static SVG, so that a bot's name cannot inject a script.
                head = '<!doctype html><html lang="en"><meta charset="utf-8"><title>Figure</title>'
                style = "<style>svg { max-width: 100%; height: auto }</style>"
                return f"{head}{style}\n".encode() + self.render(".svg")
        raise ValueError(f"a chart is saved as {', '.join(CHART_SUFFIXES)}, not {suffix!r}")

    def save(self, file: str | Path) -> None:
        """Writes the image to `file`, in the format of its suffix."""
        Path(file).write_bytes(self.render(Path(file).suffix))

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        png = self.render(".png")
        width = int.from_bytes(png[16:20]) * POINTS_PER_INCH // self.pixels_per_inch
        return {"image/png": base64.b64encode(png).decode()}, {"image/png": {"width": width}}
