"""The Go modules that own a decoy. A module is published by a git tag, so Go has no token of its own."""

READERS = {
    "aws": ("github.com/aws/aws-sdk-go*", "github.com/minio/minio-go*"),
    "gcloud": ("golang.org/x/oauth2*", "cloud.google.com/go/auth*"),
    "azure": ("github.com/Azure/azure-sdk-for-go/sdk/azidentity*",),
    "github": ("github.com/cli/go-gh*",),
    "kubernetes": ("k8s.io/client-go*",),
    "docker": (
        "github.com/docker/cli*",
        "github.com/google/go-containerregistry*",
        "github.com/testcontainers/testcontainers-go*",
        "oras.land/oras-go*",
    ),
}
