#!/bin/bash
# One Kubernetes node with the images of images.sh, the Dask operator, and S3.
# Its pods have no control groups, so memory limits do not bind, and its network plugin ignores NetworkPolicies.
. "$(dirname "$0")/common.sh"
ip route add 10.96.0.0/24 dev bridge0
sysctl -qw net.ipv4.ip_forward=1 net.bridge.bridge-nf-call-iptables=1 # Both belong to the network namespace.

# The node's files go to $STATE. So do the machine-wide settings that the kubelet would otherwise rewrite.
mkdir lib pod-logs cni kernel
mount -t tmpfs tmpfs /run
mount --bind lib /var/lib
mount --bind pod-logs /var/log
mount --make-rshared /
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    path=${setting%=*}
    echo "${setting#*=}" >"kernel/${path##*/}"
    mount --bind "kernel/${path##*/}" "/proc/sys/$path"
done

cat >cni/bridge.conflist <<END
{"cniVersion": "0.4.0", "name": "test", "plugins": [{"type": "bridge", "bridge": "bridge0", "isGateway": true,
  "ipam": {"type": "host-local", "subnet": "10.88.0.0/24", "routes": [{"dst": "10.96.0.0/24"}]}}]}
END
cat >containerd.toml <<END
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs"]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "localhost/pause:test"
restrict_oom_score_adj = true
disable_cgroup = true
disable_apparmor = true
cni = {bin_dir = "/usr/lib/cni", conf_dir = "$STATE/cni"}
END
serve containerd --config containerd.toml

certify api /CN=api subjectAltName=IP:127.0.0.1,IP:10.88.0.1,IP:10.96.0.1,DNS:kubernetes.default.svc
certify admin /O=system:masters/CN=admin extendedKeyUsage=clientAuth
certify biologist /CN=biologist extendedKeyUsage=clientAuth
kubectl config set-cluster test --server https://127.0.0.1:6443 --certificate-authority "$STATE/ca.crt"
for user in admin biologist; do
    kubectl config set-credentials $user --client-certificate "$STATE/$user.crt" --client-key "$STATE/$user.key"
    kubectl config set-context $user --cluster test --user $user
done
kubectl config use-context admin
openssl genrsa -out accounts.key 2048
serve etcd --data-dir etcd --unsafe-no-fsync
serve kube-apiserver --etcd-servers http://127.0.0.1:2379 --advertise-address 10.88.0.1 --authorization-mode RBAC \
    --service-cluster-ip-range 10.96.0.0/24 --client-ca-file ca.crt \
    --tls-cert-file api.crt --tls-private-key-file api.key \
    --service-account-key-file accounts.key --service-account-signing-key-file accounts.key \
    --service-account-issuer https://kubernetes.default.svc --kubelet-preferred-address-types InternalIP \
    --kubelet-client-certificate admin.crt --kubelet-client-key admin.key

await ctr version
for image in "$TESTBED"/images/*.tar; do
    ctr --namespace k8s.io images import "$image"
done
await kubectl get --raw /readyz

cat >kubelet.yaml <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
address: 10.88.0.1
authentication: {anonymous: {enabled: false}, webhook: {enabled: false}, x509: {clientCAFile: $STATE/ca.crt}}
authorization: {mode: AlwaysAllow}
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
cgroupDriver: cgroupfs
cgroupsPerQOS: false
enforceNodeAllocatable: []
failCgroupV1: false
failSwapOn: false
oomScoreAdj: 0
maxOpenFiles: $(ulimit -Hn)
clusterDNS: [10.88.0.1]
clusterDomain: cluster.local
resolvConf: ""
volumePluginDir: $STATE/plugins
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 100Mi}
END
cat >Corefile <<END
.:53 {
    bind 10.88.0.1
    kubernetes cluster.local {
        kubeconfig $KUBECONFIG admin
    }
}
END
control=(--kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0)
serve kube-controller-manager "${control[@]}" --service-account-private-key-file accounts.key --root-ca-file ca.crt \
    --flex-volume-plugin-dir "$STATE/plugins"
serve kube-scheduler "${control[@]}"
serve kubelet --kubeconfig "$KUBECONFIG" --config kubelet.yaml --node-ip 10.88.0.1
serve kube-proxy --kubeconfig "$KUBECONFIG" --proxy-mode iptables --cluster-cidr 10.88.0.0/24 --oom-score-adj 0 \
    --conntrack-max-per-core 0 --conntrack-tcp-timeout-established 0 --conntrack-tcp-timeout-close-wait 0
serve "$TESTBED/coredns/bin/coredns" -conf Corefile
serve_s3
await kubectl wait --for condition=Ready node/localhost --timeout 1s

# The operator's chart ships in its wheel.
package=$(python -c 'from importlib.util import find_spec; print(*find_spec("dask_kubernetes").submodule_search_locations)')
helm install operator "$package/operator/deployment/helm/dask-kubernetes-operator" --wait --timeout 10m \
    --set image.name=localhost/operator,image.tag=test,livenessProbe.timeoutSeconds=120
ready
