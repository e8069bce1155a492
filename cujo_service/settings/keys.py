"""The names that a setting goes by, found from the models."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import get_args

from pydantic.fields import FieldInfo

from cujo_service.settings.section import Section

Location = tuple[str | int, ...]


@dataclass(frozen=True)
class Key:
    location: tuple[str, ...]
    field: FieldInfo

    @property
    def name(self) -> str:
        return dotted(self.location)

    @property
    def variable(self) -> str:
        return "_".join(("cujo", *self.location)).upper()

    def holds(self, kind: type) -> bool:
        """Whether its value is a `kind`, when it has one."""
        return kind in (self.field.annotation, *get_args(self.field.annotation))


def dotted(location: Location) -> str:
    return ".".join(map(str, location))


def keys(model: type[Section], above: tuple[str, ...] = ()) -> Iterator[Key]:
    for name, field in model.model_fields.items():
        if isinstance(field.annotation, type) and issubclass(field.annotation, Section):
            yield from keys(field.annotation, (*above, name))
        else:
            yield Key((*above, name), field)
