#!/bin/bash
# Installs the servers: Debian's packages on this machine, and conda-forge's programs in $TESTBED.
set -euo pipefail
[ "$(id -u)" = 0 ] && command -v apt-get micromamba | wc -l | grep -qx 2 || {
    echo "The test beds need root, Debian's apt-get and micromamba. Use a disposable machine." >&2
    exit 1
}

packages=(buildah containerd containernetworking-plugins curl debootstrap iproute2 iptables munge openssl procps runc
    slurm-client slurmctld slurmd)
if ! dpkg --status "${packages[@]}" >/dev/null 2>&1; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "${packages[@]}"
fi

conda_forge() {
    [ -d "$TESTBED/$1/bin" ] || micromamba create --quiet --yes --prefix "$TESTBED/$1" --channel conda-forge "${@:2}"
}
conda_forge kubernetes kubernetes-server kubernetes-node kubernetes-client kubernetes-helm etcd
conda_forge coredns coredns
conda_forge seaweedfs seaweedfs
