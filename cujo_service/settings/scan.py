"""The operator's defaults and ceilings for a scan."""

from pydantic import Field

from cujo_service.settings.section import Section, Words


class ScanSettings(Section):
    timeout: int = Field(
        default=600,
        gt=0,
        description="Seconds a step, where `.cujo.yml` does not say. "
        "If unset, a longer `timeout-minutes` of base's job counts.",
    )
    max_timeout: int = Field(default=3600, gt=0, description="The most that a repository may ask for.")
    max_wake_seconds: int = Field(default=600, gt=0, description="Seconds that one box may spend waking.")
    max_allow_hosts: int = Field(default=100, ge=0, description="Entries in `allow_hosts`; 0 forbids the key.")
    code_hosts: Words = Field(
        default=(), description="Hosts that an install may fetch a git dependency or its archive from."
    )
    fresh_days: int = Field(
        default=3, ge=0, description="A release younger than this many days warns; 0 turns that off."
    )
    cache_days: int = Field(default=7, ge=0, description="How long a cached report is used.")
