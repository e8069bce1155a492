# The tools in a Docker box. The sensors are not here: each box gets those of the Cujo that starts it.
# The base is any Debian or Ubuntu image. Its own Python and Node are kept if they are new enough.
ARG BASE
FROM ${BASE}
USER root
ARG DEBIAN_FRONTEND=noninteractive

RUN apt-get update \
 && apt-get install -y --no-install-recommends \
        bash ca-certificates curl g++ gcc git libc6-dev locales make media-types netbase pkg-config procps \
        openssh-client openssl patch tzdata unzip xz-utils python3 python3-dev python3-venv \
 && localedef -i en_US -f UTF-8 en_US.UTF-8 \
 && python3 -c 'import sys; sys.exit(sys.version_info < (3, 10) and "the sensors need Python 3.10 or later")' \
 && { command -v python || ln -s "$(command -v python3)" /usr/local/bin/python; }

ARG NPM_REGISTRY
COPY ca-bundle.pem install-node.sh /tmp/build/
RUN sh /tmp/build/install-node.sh && rm -rf /tmp/build /var/lib/apt/lists/* /var/tmp && ln -s /tmp /var/tmp
# Or node-gyp would download the headers.
ENV npm_config_nodedir=/opt/node-headers

COPY uv /usr/local/bin/uv
