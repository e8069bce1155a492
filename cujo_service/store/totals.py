"""Running totals for the metrics. Every worker adds to the same rows, which outlive restarts and expired runs."""

from collections.abc import Mapping

from sqlalchemy import Double, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Mapped, Session, mapped_column

from cujo_service.store.database import Base
from cujo_service.telemetry.metrics import Series


class Total(Base):
    __tablename__ = "totals"

    metric: Mapped[str] = mapped_column(primary_key=True)
    label: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[float] = mapped_column(Double)


def add_totals(session: Session, amounts: Mapping[Series, float]) -> None:
    insert = postgresql.insert if session.get_bind().dialect.name == "postgresql" else sqlite.insert
    # In one order, so that two workers cannot each hold a row that the other waits for.
    for (metric, label), amount in sorted(amounts.items()):
        row = insert(Total).values(metric=metric, label=label, value=amount)
        session.execute(
            row.on_conflict_do_update(index_elements=["metric", "label"], set_={"value": Total.value + amount})
        )


def read_totals(session: Session) -> dict[Series, float]:
    return {(total.metric, total.label): total.value for total in session.scalars(select(Total))}
