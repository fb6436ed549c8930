# One image for the controller and the nodes of a throwaway cluster. It needs stepfence.deb beside it.
ARG BASE=debian:trixie-slim
FROM $BASE

ARG DEBIAN_FRONTEND=noninteractive
COPY stepfence.deb /tmp/
# A base that already has the dependencies needs no network.
# munge makes its key here, so every container of this image trusts the others: do not publish it.
RUN set -e; \
    add() { apt-get install -y -q --no-install-recommends slurmctld slurmd slurm-client python3-minimal /tmp/stepfence.deb; }; \
    add || { apt-get update -q && add; }; \
    rm -rf /tmp/stepfence.deb /var/lib/apt/lists/*; \
    sed -i 's/^#required/required/' /etc/slurm/plugstack.conf.d/stepfence.conf; \
    useradd --create-home --shell /bin/bash --uid 1500 alice

COPY slurm.conf cgroup.conf /etc/slurm/
COPY start /usr/local/sbin/
ENTRYPOINT ["/bin/sh", "/usr/local/sbin/start"]
