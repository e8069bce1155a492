"""Cargo's publishing token as a decoy, and the crates that own a decoy."""

from cujo_sandbox.credentials import COMPANY_HOSTS, Credential

TOKEN = Credential(
    "cargo",
    {".cargo/credentials.toml": '[registries.corp]\ntoken = "cio<32>"\n'},
    variables={"CARGO_REGISTRY_TOKEN": "cio<32>"},
    programs=("cargo",),
    hosts=COMPANY_HOSTS,
)

READERS = {
    "aws": ("aws-config", "aws-runtime", "aws-creds", "rusoto_credential"),
    "gcloud": ("gcp_auth", "google-cloud-auth", "yup-oauth2"),
    "azure": ("azure_identity",),
    "kubernetes": ("kube-client",),
    "docker": ("docker_credential", "testcontainers"),
}
