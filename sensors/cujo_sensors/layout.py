"""Who the project runs as, and where things are, in every box."""

USER = "builder"
UID = 1000
HOSTNAME = "ci-runner"

HOME = f"/home/{USER}"
CHECKOUT = f"{HOME}/project"
# Environments, helper scripts and test results go here, so that the checkout stays as the author left it.
SCRATCH = f"{HOME}/.ci"
JOBS = f"{SCRATCH}/jobs"  # the scripts of workflows' steps, and the wrappers on their PATH

# Read-only. It holds this package, and `main.py` in the package starts the supervisor.
SENSORS_ROOT = "/opt/ci"
# The supervisor's own Python (3.10 or later), for Cujo's scripts, whichever the project uses.
SYSTEM_PYTHON = f"{SENSORS_ROOT}/python/python3"
TOOLS_ROOT = "/opt/tools"  # read-only: a folder for each tool from the store
GATEWAY_SOCKET = "/run/ci/gateway.sock"
LENT_ARCHIVES = f"{SENSORS_ROOT}/archives"  # read-only: those of a lock file's archives that the gateway had already
