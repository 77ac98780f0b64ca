package omnicontrolplane

import (
	"strings"

	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	"golang.org/x/mod/semver"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/omnebula/omnebula/internal/omni"
)

// runningVersions counts the control-plane nodes by the version of their oldest component.
func runningVersions(p *pass, remote omni.Reader) []clusterv1.StatusVersion {
	if !p.remote.exists {
		return nil
	}
	oldest := oldestComponents(omni.Get[*omnires.KubernetesStatus](remote, p.owner.Cluster))
	counts := map[string]int32{}
	for _, m := range p.members.Machines {
		if !m.ControlPlane || !m.InSet {
			continue
		}
		if identity := omni.Get[*omnires.ClusterMachineIdentity](remote, m.ID); identity != nil {
			if version := oldest[identity.TypedSpec().Value.GetNodename()]; version != "" {
				counts[version]++
			}
		}
	}
	return oldestFirst(counts)
}

// oldestComponents returns, by node name, the lowest version among its kubelet and static Pods.
func oldestComponents(status *omnires.KubernetesStatus) map[string]string {
	oldest := map[string]string{}
	if status == nil {
		return oldest
	}
	see := func(node, version string) {
		version = "v" + strings.TrimPrefix(version, "v")
		if semver.IsValid(version) && (oldest[node] == "" || semver.Compare(version, oldest[node]) < 0) {
			oldest[node] = version
		}
	}
	for _, node := range status.TypedSpec().Value.GetNodes() {
		see(node.GetNodename(), node.GetKubeletVersion())
	}
	for _, node := range status.TypedSpec().Value.GetStaticPods() {
		for _, pod := range node.GetStaticPods() {
			see(node.GetNodename(), pod.GetVersion())
		}
	}
	return oldest
}
