"""What all parts of the spec have in common."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field


class Section(BaseModel):
    """A frozen part of the spec, in which an unknown key is an error."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        serialize_by_alias=True,
        defer_build=True,
    )


def _as_text(value: Any) -> Any:
    """Let a bare integer stand for its text, since YAML reads the column name `2024` as a number."""
    return str(value) if type(value) is int else value


def as_list(value: Any) -> Any:
    """Let a lone item stand for a list of one, and an empty key for an empty list."""
    if value is None:
        return ()
    return value if isinstance(value, list | tuple) else (value,)


Text = Annotated[str, BeforeValidator(_as_text, json_schema_input_type=str | int)]
"""Text that may be typed as a bare integer, as the column `2024` is."""

Texts = Annotated[tuple[Text, ...], BeforeValidator(as_list, json_schema_input_type=list[Text] | Text)]
Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Share = Annotated[float, Field(strict=True, gt=0, le=1)]
Flag = Annotated[bool, Field(strict=True)]
Count = Annotated[int, Field(strict=True, ge=1)]
