"""The queue and its workers."""

from pydantic import Field

from cujo_service.settings.section import Section


class QueueSettings(Section):
    scans_per_worker: int = Field(default=2, gt=0, description="Scans that a worker runs at once.")
    scans_per_repository: int = Field(default=2, gt=0, description="Scans of one repository at once, on all workers.")
    worker_timeout: float = Field(
        default=60, ge=1, description="Seconds of silence after which a worker's jobs are taken over."
    )
    keep_days: float = Field(
        default=90, ge=0, le=36_500, description="Days after which a run expires; 0 keeps runs for ever."
    )
