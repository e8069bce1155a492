"""PyPI's publishing token as a decoy, and the PyPI packages that own a decoy."""

from cujo_sandbox.credentials import COMPANY_HOSTS, Credential

TOKEN = Credential(
    "pypi",
    {".pypirc": "[corp]\nrepository = https://pypi.corp.internal/\nusername = __token__\npassword = pypi-<48>\n"},
    variables={"TWINE_PASSWORD": "pypi-<48>"},
    programs=("twine",),
    hosts=COMPANY_HOSTS,
)

# A package that did not change is known only by its top-level module, so both names stand here where they differ.
READERS = {
    "pypi": ("twine", "flit", "setuptools"),
    "aws": ("botocore", "aiobotocore"),
    "gcloud": ("google-auth", "google"),
    "azure": ("azure-identity", "azure-cli*", "msal*", "azure"),
    "ssh": ("paramiko", "asyncssh"),
    "kubernetes": ("kubernetes", "kubernetes[_-]asyncio"),
    "docker": ("docker", "testcontainers"),
    **dict.fromkeys(
        ("browsers", "browser settings"), ("browser[_-]cookie3", "yt[_-]dlp", "gallery[_-]dl", "pycookiecheat")
    ),
}
