package lifecycletest

import (
	"context"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
)

// machine is a Machine that is wanted.
type machine struct {
	name, version string
	labels        map[string]string
}

// groups makes the MachineDeployments and all Machines, and deletes those that are no longer wanted.
func (m maker) groups(ctx context.Context) error {
	topology := m.cluster.Spec.Topology
	wanted := several(m.cluster.Name+"-cp", *topology.ControlPlane.Replicas, topology.Version, map[string]string{clusterv1.MachineControlPlaneLabel: ""})
	var kept []string
	for _, entry := range topology.Workers.MachineDeployments {
		deployment, err := m.deployment(ctx, entry)
		if err != nil {
			return err
		}
		kept = append(kept, deployment.Name)
		wanted = append(wanted, several(deployment.Name, *deployment.Spec.Replicas, deployment.Spec.Template.Spec.Version, deployment.Spec.Template.Labels)...)
	}
	if !m.up() {
		wanted = wanted[:1]
	}
	for i, one := range wanted {
		stage := Running
		if i == len(wanted)-1 {
			stage = m.stage
		}
		if err := m.machine(ctx, one, stage); err != nil {
			return err
		}
		kept = append(kept, one.name)
	}
	return m.prune(ctx, kept)
}

func several(prefix string, count int32, version string, labels map[string]string) (machines []machine) {
	for i := range count {
		machines = append(machines, machine{name: fmt.Sprintf("%s-%d", prefix, i), version: version, labels: labels})
	}
	return machines
}

func (m maker) prune(ctx context.Context, kept []string) error {
	for _, kind := range []string{"MachineList", "MachineDeploymentList"} {
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(clusterv1.GroupVersion.WithKind(kind))
		if err := m.client.List(ctx, list, client.InNamespace(m.cluster.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: m.cluster.Name}); err != nil {
			return err
		}
		for _, object := range list.Items {
			if slices.Contains(kept, object.Name) {
				continue
			}
			if err := m.client.Delete(ctx, &object); err != nil {
				return err
			}
		}
	}
	return nil
}

func (m maker) machineSpec(name, version string) clusterv1.MachineSpec {
	return clusterv1.MachineSpec{
		ClusterName: m.cluster.Name, Version: version,
		Bootstrap: clusterv1.Bootstrap{DataSecretName: &name}, InfrastructureRef: infrastructureRef("OpenNebulaMachine", name),
	}
}

func (m maker) deployment(ctx context.Context, entry clusterv1.MachineDeploymentTopology) (*clusterv1.MachineDeployment, error) {
	o := &clusterv1.MachineDeployment{ObjectMeta: m.meta(m.cluster.Name + "-" + entry.Name)}
	return o, m.put(ctx, o, func() {
		o.Labels[clusterv1.ClusterTopologyOwnedLabel], o.Labels[clusterv1.ClusterTopologyMachineDeploymentNameLabel] = "", entry.Name
		version := m.cluster.Spec.Topology.Version
		if _, deferred := entry.Metadata.Annotations[clusterv1.ClusterTopologyDeferUpgradeAnnotation]; deferred && o.Spec.Template.Spec.Version != "" {
			version = o.Spec.Template.Spec.Version
		}
		labels := maps.Clone(o.Labels)
		labels[clusterv1.MachineDeploymentNameLabel] = o.Name
		o.Spec.ClusterName, o.Spec.Replicas, o.Spec.Selector.MatchLabels = m.cluster.Name, entry.Replicas, labels
		o.Spec.Template = clusterv1.MachineTemplateSpec{ObjectMeta: clusterv1.ObjectMeta{Labels: labels}, Spec: m.machineSpec(o.Name, version)}
	}, func() {
		o.Status.ObservedGeneration = o.Generation
		if m.up() {
			o.Status.Replicas, o.Status.UpToDateReplicas = o.Spec.Replicas, o.Spec.Replicas
		}
	})
}

func (m maker) machine(ctx context.Context, wanted machine, stage Stage) error {
	o := &clusterv1.Machine{ObjectMeta: m.meta(wanted.name)}
	number := crc32.ChecksumIEEE([]byte(o.Namespace + "/" + o.Name))
	joined, refused := stage == Running || stage == Degraded, stage == Failing || stage == ScalingFailed
	return m.put(ctx, o, func() {
		maps.Copy(o.Labels, wanted.labels)
		o.Spec, o.Annotations = m.machineSpec(o.Name, wanted.version), nil
		if !refused {
			o.Spec.ProviderID = fmt.Sprintf("one://%d", number%9000+100)
		}
		if joined {
			o.Annotations = map[string]string{controlplanev1.MemberHook: fmt.Sprintf("%08x-5d4a-4c7b-9e10-6a2f0d9b8c71", number)}
		}
	}, func() {
		o.Status = clusterv1.MachineStatus{Phase: string(clusterv1.MachinePhaseProvisioning), ObservedGeneration: o.Generation}
		infrastructure, message := clusterv1.ReadyReason, ""
		switch {
		case refused:
			infrastructure, message = infrav1.QuotaExceededReason, "[one.vm.allocate] User [4] : limit of 16 reached for CPU quota in VM."
		case stage == Degraded:
			infrastructure, message = infrav1.VMFailedReason, "the VM is in state FAILURE: the host does not answer"
		}
		conditions, ready := &o.Status.Conditions, stage == Running
		set(conditions, o.Generation, clusterv1.MachineBootstrapConfigReadyCondition, true, clusterv1.ReadyReason, "")
		set(conditions, o.Generation, clusterv1.MachineInfrastructureReadyCondition, message == "", infrastructure, message)
		set(conditions, o.Generation, clusterv1.MachineUpToDateCondition, true, clusterv1.MachineUpToDateReason, "")
		node, message := clusterv1.MachineNodeDoesNotExistReason, "Waiting for a Node to exist"
		if joined {
			o.Status.Phase, o.Status.NodeRef.Name = string(clusterv1.MachinePhaseRunning), o.Name
			o.Status.NodeInfo = &corev1.NodeSystemInfo{KubeletVersion: wanted.version}
			o.Status.Addresses = clusterv1.MachineAddresses{{Type: clusterv1.MachineInternalIP, Address: fmt.Sprintf("10.20.%d.%d", number>>8%256, number%250+2)}}
			node, message = clusterv1.MachineNodeNotReadyReason, "Kubelet stopped posting node status."
		}
		if ready {
			node, message = clusterv1.MachineNodeReadyReason, ""
		}
		set(conditions, o.Generation, clusterv1.MachineNodeReadyCondition, ready, node, message)
		set(conditions, o.Generation, clusterv1.ReadyCondition, ready, node, message)
	})
}
