// Package localcluster runs a Kubernetes control plane as local processes, with no Docker, root or network.
//
// etcd is embedded; kube-apiserver and kube-controller-manager are the real programs. Three stand-ins let
// released Cluster API manifests apply unchanged:
//
//   - a runner starts each Deployment's program in place of a kubelet (see Program);
//   - an issuer answers cert-manager Certificates and injects their CA;
//   - a proxy carries the API server's webhook calls to those programs in place of a Service network.
//
// Further API servers (see Cluster.StartAPIServer) share the etcd, and get stand-ins of their own when they need them.
//
// Everything listens on loopback or on a private Unix socket, except the webhook ports of programs that have no
// flag for their host, such as Cluster API core and the operator.
package localcluster
