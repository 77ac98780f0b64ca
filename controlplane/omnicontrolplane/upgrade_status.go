package omnicontrolplane

import (
	"maps"
	"slices"
	"strings"

	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/progress"
	"github.com/omnebula/omnebula/internal/upgrade"
)

// versionsOutcome says what stands between the cluster and the versions of its spec, or returns nil.
func versionsOutcome(plan upgrade.Plan, attempt error) error {
	switch {
	case attempt != nil:
		return attempt
	case plan.Refusal != nil:
		// No watch reports that Omni has come to offer a version.
		return progress.Waitf(controlplanev1.UpgradeRefusedReason, "%v; Omni keeps Kubernetes %s on Talos %s until the spec is corrected",
			plan.Refusal, plan.Next.Kubernetes, plan.Next.Talos).RetryAfter(upgradeRetry)
	case plan.Action == upgrade.Rest:
		return nil
	case plan.Action == upgrade.WaitForPools:
		return progress.Waitf(controlplanev1.PoolsBehindReason, "%s", plan.Waiting)
	case plan.Waiting != "":
		return progress.Waitf(controlplanev1.UpgradingReason, "%s", plan.Waiting)
	default:
		return progress.Waitf(controlplanev1.UpgradingReason, "sending %s %s to Omni; see the Synced condition", plan.Component, plan.Next.Of(plan.Component))
	}
}

func reportVersions(p *pass, remote omni.Reader, cluster upgrade.Cluster, plan upgrade.Plan, outcome error) {
	progress.Report(p.controlPlane, controlplanev1.VersionsUpToDateCondition, controlplanev1.VersionsUpToDateReason, outcome)
	status := controlplanev1.UpgradeStatus{TalosVersions: talosVersions(cluster.Nodes)}
	if plan.Component != "" && plan.Next == cluster.Sent {
		var upgraded int32
		for _, node := range cluster.Nodes {
			if node.Kubelet != "" && node.Runs(plan.Component, cluster.Sent) {
				upgraded++
			}
		}
		status.Upgrade = controlplanev1.Upgrade{
			Component: plan.Component, Version: cluster.Sent.Of(plan.Component), Step: upgradeStep(remote, p.sources, p.owner.Cluster, plan.Component),
			Machines: new(int32(len(cluster.Nodes))), UpgradedMachines: &upgraded,
		}
	}
	p.controlPlane.Status.UpgradeStatus = status
}

func upgradeStep(remote omni.Reader, from sources, cluster, component string) string {
	var words []string
	if status := omni.Get[*omnires.KubernetesUpgradeStatus](remote, cluster); status != nil && component == upgrade.Kubernetes {
		spec := status.TypedSpec().Value
		words = []string{spec.GetStep(), spec.GetStatus(), from.safeToQuote(spec.GetError(), withheldError)}
	}
	if status := omni.Get[*omnires.TalosUpgradeStatus](remote, cluster); status != nil && component == upgrade.Talos {
		spec := status.TypedSpec().Value
		words = []string{spec.GetStep(), spec.GetStatus(), from.safeToQuote(spec.GetError(), withheldError)}
	}
	return progress.Shorten(strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), ": "))
}

func talosVersions(nodes []upgrade.Node) []clusterv1.StatusVersion {
	counts := map[string]int32{}
	for _, node := range nodes {
		if node.Talos != "" {
			counts[node.Talos]++
		}
	}
	return oldestFirst(counts)
}

func oldestFirst(counts map[string]int32) []clusterv1.StatusVersion {
	var versions []clusterv1.StatusVersion
	for _, version := range slices.SortedFunc(maps.Keys(counts), upgrade.Compare) {
		versions = append(versions, clusterv1.StatusVersion{Version: version, Replicas: counts[version]})
	}
	return versions
}
