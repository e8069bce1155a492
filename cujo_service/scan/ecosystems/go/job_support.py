"""What a workflow's steps need of Go in a box."""

from cujo_service.scan.ecosystems.compiled import boxed_script
from cujo_service.scan.ecosystems.job_support import JobSupport, SetupAction

JOB_SUPPORT = JobSupport(
    setup_actions={"actions/setup-go": SetupAction("go", "go-version")},
    needless_actions="gotestsum",
    images={"golang": "go", "go": "go"},
    reserved_variables=r"GO(PROXY|PATH|ROOT|BIN|TOOLCHAIN|SUMDB|(MOD)?CACHE)",
    wrappers=lambda: dict.fromkeys(("go", "gotestsum", "richgo"), boxed_script(__package__, "job_wrapper.sh")),
)
