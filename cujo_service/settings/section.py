"""What every group of settings is made from."""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict


class Section(BaseModel):
    """A table in the operator's file. Its key `name` is also the variable `CUJO_<TABLE>_<NAME>`."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)


def _split(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


# A list in the file; in a variable, words between commas or spaces.
Words = Annotated[tuple[str, ...], BeforeValidator(_split)]
