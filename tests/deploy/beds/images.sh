#!/bin/bash
# Builds the project's image and the two others that a cluster needs, as archives in $TESTBED/images.
# No registry is used: Debian and this machine's Python stand in for python:3.12-slim.
# Run under `unshare --mount`, from the repository's root.
set -euo pipefail
images=$TESTBED/images
mkdir -p "$images"
buildah() { command buildah --root "$images/store" --runroot "$images/run" --storage-driver overlay "$@"; }
build() {
    buildah build --layers --pull-never --isolation chroot --build-arg BASE=localhost/python \
        --volume /etc/ssl/certs:/etc/ssl/certs:ro "$@"
}

if ! buildah inspect --type image localhost/python >/dev/null 2>&1; then
    root=$TESTBED/rootfs
    [ -x "$root/usr/sbin/update-ca-certificates" ] ||
        debootstrap --variant=minbase --include=ca-certificates,libffi8,libsqlite3-0 \
            "$(. /etc/os-release && echo "$VERSION_CODENAME")" "$root"
    rm -f "$root"/var/cache/apt/archives/*.deb
    prefix=$("$PYTHON" -c 'import sys; print(sys.base_prefix)')
    name=$("$PYTHON" -c 'import sys; print("python%d.%d" % sys.version_info[:2])')
    (cd "$prefix" && tar --create --exclude=test --exclude='*.a' --exclude='*.opt-?.pyc' --exclude='site-packages/*' \
        "bin/$name" lib/*"$name"*) | tar --extract --directory "$root/usr/local"
    ln -sf "$name" "$root/usr/local/bin/python"
    ldconfig -r "$root"
    chroot "$root" /usr/local/bin/python -m ensurepip --default-pip
    container=$(buildah from scratch)
    buildah add --quiet "$container" "$root" /
    buildah config --env PATH=/usr/local/bin:/usr/sbin:/usr/bin --env PIP_CERT=/etc/ssl/certs/ca-certificates.crt \
        --env SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt "$container"
    buildah commit --quiet --rm "$container" localhost/python
    rm -rf "$root"
fi

build --tag localhost/dasknet:test --file deploy/Dockerfile .
build --tag localhost/operator:test --file tests/deploy/beds/operator.Dockerfile .
build --tag localhost/pause:test --file tests/deploy/beds/pause.Dockerfile .
for name in dasknet operator pause; do
    rm -f "$images/$name.tar"
    buildah push --quiet "localhost/$name:test" "docker-archive:$images/$name.tar:localhost/$name:test"
done
buildah rmi --prune >/dev/null
