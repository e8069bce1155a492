"""Tells a cloud's library, which asks its metadata service when it has no login, from code that wants the answer."""

from cujo_service.scan.analysis.behaviour import Act
from cujo_service.scan.analysis.evidence import Facts
from cujo_service.scan.analysis.watch_lists import CLOUDS
from cujo_service.scan.model.result import BEFORE_USE


def is_cloud_library(facts: Facts, act: Act) -> bool:
    """Return whether a cloud's own library made a call, by itself or for the repository's code in use."""
    owners = facts.origins.decoys
    decoys = [decoy for row in owners.credentials if row.name in CLOUDS for decoy in row.decoys[:1]]
    # A compiled program shows no stack, but the library in it opens its own file first.
    reads = (read for read in facts.on_head("decoy") if read.step is act.step and read.process == act.process)
    linked = (read.actor.library for read in reads if not act.stack and not read.stack)
    libraries = {
        library
        for library in (*act.actor.libraries, *linked)
        if library and any(owners.is_reader(library, decoy) for decoy in decoys)
    }
    genuine = {library for library in libraries if library not in facts.packages or library in facts.published}
    culprit = facts.culprit_of(act.actor)
    return culprit in genuine if culprit else bool(genuine) and act.step.phase not in BEFORE_USE
