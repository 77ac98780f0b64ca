package omnicontrolplane

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/upgrade"
)

// observeVersions reads what is wanted, what Omni was told and what runs. It needs no earlier status.
func observeVersions(p *pass, remote omni.Reader) upgrade.Cluster {
	controlPlane, name := p.controlPlane, p.owner.Cluster
	cluster := upgrade.Cluster{Wanted: upgrade.Versions{Kubernetes: controlPlane.Spec.Version, Talos: controlPlane.Spec.Talos.Tag()}}
	sent := omni.Get[*omnires.Cluster](remote, name)
	if !p.remote.exists || sent == nil {
		return cluster
	}
	spec := sent.TypedSpec().Value
	cluster.Sent = upgrade.Versions{Kubernetes: upgrade.Normalize(spec.GetKubernetesVersion()), Talos: upgrade.Normalize(spec.GetTalosVersion())}
	if status := omni.Get[*omnires.KubernetesUpgradeStatus](remote, name); status != nil {
		cluster.Finished.Kubernetes = upgrade.Normalize(status.TypedSpec().Value.GetLastUpgradeVersion())
	}
	if status := omni.Get[*omnires.TalosUpgradeStatus](remote, name); status != nil {
		cluster.Finished.Talos = upgrade.Normalize(status.TypedSpec().Value.GetLastUpgradeVersion())
	}
	start := startingVersions(cluster)
	cluster.InitialTalos = cmp.Or(controlPlane.Annotations[controlplanev1.InitialTalosAnnotation], start.Talos)
	cluster.ManifestsSynced = cmp.Or(controlPlane.Annotations[controlplanev1.BootstrapManifestsAnnotation], manifestsRecord(start)) == manifestsRecord(cluster.Sent)
	cluster.Bootstrapped, cluster.Nodes = p.members.Bootstrapped, observeNodes(p, remote)
	cluster.Offered = func(pair upgrade.Versions) error { return offered(remote, cluster.Sent, pair) }
	return cluster
}

// startingVersions are those of a cluster that is seen for the first time, perhaps in the middle of an upgrade.
func startingVersions(cluster upgrade.Cluster) upgrade.Versions {
	return upgrade.Versions{
		Kubernetes: cmp.Or(cluster.Finished.Kubernetes, cluster.Sent.Kubernetes),
		Talos:      cmp.Or(cluster.Finished.Talos, cluster.Sent.Talos),
	}
}

// rememberFirstVersions sets the annotations that outlast a restart and a move, and reports whether they were
// there already. No version is sent before they are.
func rememberFirstVersions(controlPlane *controlplanev1.OmniControlPlane, cluster upgrade.Cluster) (stored bool) {
	stored = true
	for key, value := range map[string]string{
		controlplanev1.InitialTalosAnnotation:       cluster.InitialTalos,
		controlplanev1.BootstrapManifestsAnnotation: manifestsRecord(startingVersions(cluster)),
	} {
		if controlPlane.Annotations[key] == "" {
			metav1.SetMetaDataAnnotation(&controlPlane.ObjectMeta, key, value)
			stored = false
		}
	}
	return stored
}

func manifestsRecord(versions upgrade.Versions) string {
	return "v1/" + versions.Kubernetes + "/" + versions.Talos
}

// offered says why Omni would refuse a pair for a cluster that has the current one, or returns nil.
func offered(remote omni.Reader, current, pair upgrade.Versions) error {
	release := omni.Get[*omnires.TalosVersion](remote, strings.TrimPrefix(pair.Talos, "v"))
	if release == nil || release.TypedSpec().Value.GetUnsupported() {
		return fmt.Errorf("this Omni does not offer Talos %s", pair.Talos)
	}
	installed := omni.Get[*omnires.TalosVersion](remote, strings.TrimPrefix(current.Talos, "v"))
	switch spec := release.TypedSpec().Value; {
	case spec.GetDeprecated() && (installed == nil || !installed.TypedSpec().Value.GetDeprecated()):
		return fmt.Errorf("this Omni has deprecated Talos %s", pair.Talos)
	case !slices.Contains(spec.GetCompatibleKubernetesVersions(), strings.TrimPrefix(pair.Kubernetes, "v")):
		return fmt.Errorf("this Omni does not offer Kubernetes %s on Talos %s", pair.Kubernetes, pair.Talos)
	default:
		return nil
	}
}

func observeNodes(p *pass, remote omni.Reader) []upgrade.Node {
	running := componentsByNode(omni.Get[*omnires.KubernetesStatus](remote, p.owner.Cluster))
	var nodes []upgrade.Node
	for _, m := range p.members.Machines {
		if !m.InSet {
			continue
		}
		var node upgrade.Node
		if identity := omni.Get[*omnires.ClusterMachineIdentity](remote, m.ID); identity != nil {
			node = running[identity.TypedSpec().Value.GetNodename()]
		}
		// Until it has a Node, a machine may still run the image that it booted from.
		if status := omni.Get[*omnires.MachineStatus](remote, m.ID); status != nil && node.Kubelet != "" {
			node.Talos = upgrade.Normalize(status.TypedSpec().Value.GetTalosVersion())
		}
		node.Name, node.Configured = m.Name, m.Installed
		node.Pin = pinOf(p, m.Name, hasVersionLock(omni.Get[*omnires.MachineSetNode](remote, m.ID)))
		if machine := p.objects.machines[m.Name]; machine != nil {
			node.Pool = machine.Labels[clusterv1.MachineDeploymentNameLabel]
		}
		nodes = append(nodes, node)
	}
	return nodes
}

func componentsByNode(status *omnires.KubernetesStatus) map[string]upgrade.Node {
	nodes := map[string]upgrade.Node{}
	if status == nil {
		return nodes
	}
	for _, kubelet := range status.TypedSpec().Value.GetNodes() {
		nodes[kubelet.GetNodename()] = upgrade.Node{Kubelet: upgrade.Normalize(kubelet.GetKubeletVersion())}
	}
	for _, pods := range status.TypedSpec().Value.GetStaticPods() {
		node := nodes[pods.GetNodename()]
		for _, pod := range pods.GetStaticPods() {
			node.StaticPods = append(node.StaticPods, upgrade.Normalize(pod.GetVersion()))
			if pod.GetApp() == "kube-apiserver" {
				node.APIServer = upgrade.Normalize(pod.GetVersion())
			}
		}
		nodes[pods.GetNodename()] = node
	}
	return nodes
}

// pinOf returns the version that a Machine's MachineDeployment holds it at, or "" if it follows the cluster.
// A locked Machine whose MachineDeployment is missing, as in a half-finished move, stays held.
func pinOf(p *pass, name string, locked bool) string {
	machine := p.objects.machines[name]
	if machine == nil {
		return ""
	}
	deployment := p.objects.deploymentOf(machine)
	if (deployment == nil && locked) || (deployment != nil && deployment.Spec.Template.Spec.Version != "") {
		return upgrade.Normalize(machine.Spec.Version)
	}
	return ""
}
