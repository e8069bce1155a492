import json

from cujo_service.authority import audit


def audited(database, action=None):
    """The log's rows, or those of one action."""
    return [row for row in map(json.loads, audit.lines(database)) if action in (None, row["action"])]
