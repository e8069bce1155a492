"""Maven's and Gradle's publishing logins as decoys, and the jars that own a decoy.

In a box both tools are given settings of their own, so neither opens these.
"""

from cujo_sandbox.credentials import COMPANY_HOSTS, Credential

LOGINS = Credential(
    "maven",
    {
        ".m2/settings.xml": "<settings><servers><server>\n"
        "<id>corp-releases</id><username>deployer</username><password><32></password>\n"
        "</server></servers></settings>\n",
        ".gradle/gradle.properties": "corpReleasesUsername=deployer\ncorpReleasesPassword=<32>\n",
    },
    variables={"MAVEN_CENTRAL_TOKEN": "<32>"},
    hosts=COMPANY_HOSTS,
)

READERS = {
    "maven": ("org.apache.maven:*", "org.apache.maven.*:*", "org.jboss.shrinkwrap.resolver:*", "io.quarkus:*"),
    "aws": ("software.amazon.awssdk:*", "com.amazonaws:*", "io.minio:minio"),
    "gcloud": ("com.google.auth:*", "com.google.api-client:*"),
    "azure": ("com.azure:azure-identity",),
    "kubernetes": ("io.fabric8:*", "io.kubernetes:*"),
    "docker": ("org.testcontainers:*", "com.github.docker-java:*", "com.google.cloud.tools:jib-*"),
    "ssh": ("org.apache.sshd:*", "com.hierynomus:sshj", "com.github.mwiede:jsch", "org.eclipse.jgit:*"),
}
