"""The options of a figure."""

import math
import re
from typing import Any, Literal, NamedTuple, Self, get_args

from pydantic import Field, ValidationInfo, field_validator, model_validator

from mistakebound.common.coercion import coerce_sequence
from mistakebound.common.formatting import format_value
from mistakebound.common.settings import Settings

PanelName = Literal["regret", "final", "loss"]
ScaleName = Literal["auto", "linear", "log"]

POINTS_PER_INCH = 72
_POINTS_PER_UNIT = {"in": POINTS_PER_INCH, "cm": 72 / 2.54, "mm": 72 / 25.4, "pt": 1}
_NAMED_SIZES = {"screen": "940pt", "column": "3.25in", "page": "6.75in"}
_SIZE_PATTERN = re.compile(r"(\d+(?:\.\d+)?)(?:x(\d+(?:\.\d+)?))?(in|cm|mm|pt)")
_MIN_WIDTH_INCHES, _MAX_SIDE_INCHES = 2, 30


class Size(NamedTuple):
    """A figure's size in points. If `height` is None, the contents determine it."""

    width: int
    height: int | None


def parse_size(text: str) -> Size:
    """Returns the size that `text` names, such as "column" or "8x6cm". Raises ValueError."""
    if not (match := _SIZE_PATTERN.fullmatch(_NAMED_SIZES.get(text, text))):
        raise ValueError(
            f"size cannot be {format_value(text)}; give {', '.join(_NAMED_SIZES)}, a width such "
            "as 8.5cm, or a width and height such as 5x3in (in, cm, mm or pt)"
        )
    width, height = (float(side or 0) * _POINTS_PER_UNIT[match[3]] for side in match.group(1, 2))
    if max(width, height) > _MAX_SIDE_INCHES * POINTS_PER_INCH or (
        width < _MIN_WIDTH_INCHES * POINTS_PER_INCH
    ):
        raise ValueError(
            f"size is {format_value(text)}, but the width must be at least {_MIN_WIDTH_INCHES}in, "
            f"and each side at most {_MAX_SIDE_INCHES}in"
        )
    return Size(round(width), round(height) or None)


class FigureOptions(Settings):
    """How to draw a figure. Each value may also be given as text, as on the command line.

    A weights figure has no regret axis, so it ignores `panels` and the `y_` options.
    """

    title: str | None = Field(
        default=None, max_length=300, description="The heading. An empty title omits the heading."
    )
    size: str = Field(
        default="screen",
        description="screen, column (3.25in), page (6.75in), a width such as 8.5cm, "
        "or a width and height such as 5x3in.",
    )
    font_size: float | None = Field(
        default=None, ge=5, le=24, description="In points. By default 12 on screen, and else 8."
    )
    panels: tuple[PanelName, ...] | None = Field(
        default=None,
        description="Any of regret (the curves), final (final regrets and bounds) and loss (mean "
        "loss or RMSE). By default regret,final, and on experts' forecasts regret,loss.",
    )
    x_scale: ScaleName = Field(
        default="auto", description="auto, linear or log, for the rounds or the swept parameter."
    )
    y_scale: ScaleName = Field(
        default="auto", description="auto, linear or log, for the regret. log is linear near 0."
    )
    x_limits: tuple[float, float] | None = Field(
        default=None, description="LOW,HIGH of the rounds or the swept parameter."
    )
    y_limits: tuple[float, float] | None = Field(
        default=None, description="LOW,HIGH of the regret. By default every curve fits."
    )
    x_label: str | None = Field(
        default=None, max_length=100, description="The title of the horizontal axis."
    )
    y_label: str | None = Field(
        default=None, max_length=100, description="The title of the regret axis."
    )
    named_experts: int = Field(
        default=8, ge=1, le=12, description="The number of experts that a weights figure names."
    )

    @field_validator("size")
    @classmethod
    def _validate_size(cls, size: str) -> str:
        parse_size(size)
        return size

    @field_validator("font_size", "named_experts", mode="before")
    @classmethod
    def _parse_number(cls, value: Any) -> Any:
        if isinstance(value, str) and re.fullmatch(r"\d{1,9}(\.\d+)?", value):
            return float(value) if "." in value else int(value)
        return value

    @field_validator("panels", mode="before")
    @classmethod
    def _parse_panels(cls, value: Any) -> Any:
        if value is None:
            return None
        names, choices = _split_items(value), get_args(PanelName)
        if not names or any(name not in choices for name in names):
            raise ValueError(
                f"panels cannot be {format_value(value)}; give one or more of {', '.join(choices)}"
            )
        return tuple(dict.fromkeys(names))

    @field_validator("x_limits", "y_limits", mode="before")
    @classmethod
    def _parse_limits(cls, value: Any, info: ValidationInfo) -> Any:
        if value is None:
            return None
        try:
            low, high = map(float, _split_items(value))
        except (TypeError, ValueError, OverflowError):
            low = high = math.nan
        if not 0 < high - low < math.inf:
            raise ValueError(
                f"{info.field_name} cannot be {format_value(value)}; "
                "give two finite numbers LOW,HIGH with LOW below HIGH"
            )
        return low, high

    @model_validator(mode="after")
    def _validate_combination(self) -> Self:
        if self.x_scale == "log" and self.x_limits and self.x_limits[0] <= 0:
            raise ValueError(f"x_limits starts at {self.x_limits[0]:g}, but x_scale is log")
        return self


def _split_items(value: Any) -> list[Any]:
    if isinstance(value, str):
        return [item.strip() for item in value.split(",")]
    return list(coerce_sequence(value) or ())


DEFAULT_OPTIONS = FigureOptions()
