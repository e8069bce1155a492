"""Names by which analysis knows what waking made up."""

from cujo_sensors.layout import SCRATCH

# No such file exists. A frame that names it has, for its function's name, the made-up call that is under way.
CALL_FILE = f"{SCRATCH}/wake/call"


MADE_UP_HOST = "sample.invalid"
