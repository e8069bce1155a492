"""What a workflow's steps need of Ruby in a box."""

from cujo_service.scan.ecosystems.compiled import boxed_script
from cujo_service.scan.ecosystems.job_support import JobSupport, SetupAction

JOB_SUPPORT = JobSupport(
    setup_actions=dict.fromkeys(("ruby/setup-ruby", "actions/setup-ruby"), SetupAction("ruby", "ruby-version")),
    images={"ruby": "ruby"},
    reserved_variables=r"GEM_(HOME|PATH)|GEMRC|BUNDLER?_(VERSION|PATH|MIRROR__\w+|DISABLE_EXEC_LOAD)",
    wrappers=lambda: dict.fromkeys(("bundle", "gem"), boxed_script(__package__, "job_wrapper.sh")),
)
