#!/bin/bash
# A Dask cluster that requires TLS, with two workers, and S3.
. "$(dirname "$0")/common.sh"
for role in scheduler worker client; do
    certify $role /CN=$role extendedKeyUsage=serverAuth,clientAuth
done
common=(--protocol tls --host 10.88.0.1 --scheduler-file scheduler.json --no-dashboard --tls-ca-file ca.crt)
dask scheduler "${common[@]}" --tls-cert scheduler.crt --tls-key scheduler.key >log/scheduler 2>&1 &
dask worker "${common[@]}" --tls-cert worker.crt --tls-key worker.key --nworkers 2 --nthreads 1 >log/workers 2>&1 &
serve_s3
await test -s scheduler.json
ready
