"""RubyGems' publishing key as a decoy, and the gems that own a decoy."""

from cujo_sandbox.credentials import COMPANY_HOSTS, Credential

KEY = Credential(
    "rubygems",
    {".gem/credentials": "---\nhttps://gems.corp.internal: rubygems_<48 hex>\n"},
    variables={"GEM_HOST_API_KEY": "rubygems_<48 hex>"},
    programs=("gem",),
    hosts=COMPANY_HOSTS,
)

READERS = {
    "aws": ("aws-sdk-core",),
    "gcloud": ("googleauth",),
    "kubernetes": ("kubeclient", "k8s-ruby"),
    "docker": ("docker-api", "testcontainers-core"),
    "ssh": ("net-ssh",),
    "rubygems": ("gems",),
}
