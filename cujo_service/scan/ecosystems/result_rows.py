"""Reads the results that Cujo's own reporters write, one line of JSON for each."""

from collections.abc import Iterator

from pydantic import BaseModel, ValidationError


def read_rows[Row: BaseModel](text: str, model: type[Row]) -> Iterator[Row]:
    """Yield each line that is a whole row of this model."""
    for line in text.split("\n"):
        try:
            yield model.model_validate_json(line)
        except ValidationError:
            continue  # the runner was killed in mid-line, and so has written no end either
