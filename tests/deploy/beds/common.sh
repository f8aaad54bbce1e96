# What every test bed starts with. A bed is the first process of private namespaces that have no route out, and
# everything in it ends with that process. It keeps its files in $STATE, and makes $STATE/ready when it is up.
set -eu
[ $$ = 1 ] || {
    echo "Run a test bed under: unshare --net --mount --uts --pid --fork --kill-child --mount-proc" >&2
    exit 2
}
cd "$STATE"
mkdir log
hostname localhost
ip link set lo up
ip link add bridge0 type bridge
ip address add 10.88.0.1/24 dev bridge0
ip link set bridge0 up

serve() { "$@" >"log/${1##*/}" 2>&1 & }

await() {
    for _ in $(seq 600); do
        "$@" >/dev/null 2>&1 && return
        sleep 0.5
    done
    echo "Gave up waiting for: $*" >&2
    exit 1
}

# certify NAME SUBJECT EXTENSION: a key and a certificate from the bed's own authority, ca.crt.
certify() {
    [ -f ca.crt ] || openssl req -x509 -newkey rsa:2048 -nodes -keyout ca.key -out ca.crt -days 2 -subj /CN=test-bed \
        -addext keyUsage=critical,keyCertSign
    openssl req -newkey rsa:2048 -nodes -keyout "$1.key" -subj "$2" |
        openssl x509 -req -CA ca.crt -CAkey ca.key -days 2 -out "$1.crt" -extfile <(echo "$3")
} 2>/dev/null

# SeaweedFS at $AWS_ENDPOINT_URL, with the bucket `studies`.
serve_s3() {
    mkdir s3
    cat >s3.json <<END
{"identities": [{"name": "test", "actions": ["Admin"],
  "credentials": [{"accessKey": "$AWS_ACCESS_KEY_ID", "secretKey": "$AWS_SECRET_ACCESS_KEY"}]}]}
END
    serve "$TESTBED/seaweedfs/bin/weed" server -dir=s3 -ip=10.88.0.1 -master.telemetry=false -master.raftHashicorp \
        -master.volumeSizeLimitMB=64 -volume.max=100 -filer.localSocket=filer.sock \
        -s3 -s3.config=s3.json -s3.port=8333 -s3.port.iceberg=0 -s3.localSocket=s3.sock
    await curl --silent "$AWS_ENDPOINT_URL"
    await python -c 'import s3fs; s3fs.S3FileSystem().mkdir("studies")'
}

ready() {
    touch ready
    wait
}
