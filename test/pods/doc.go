// Package pods tests the released image as pods, started by the Cluster API Operator under a real kubelet and
// containerd. Run it with `make test-pods`.
//
// The test fills a temporary folder with programs, images and manifests, and then runs itself again as the first
// process of new user, mount, PID, network, IPC and UTS namespaces. There it is an unprivileged user to the host, and
// can reach no other network. When it ends, however it ends, the kernel ends its processes and drops its mounts.
package pods
