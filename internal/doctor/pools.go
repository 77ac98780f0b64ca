package doctor

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/topology"
)

// pool is a number of alike machines.
type pool struct {
	// source is a machine template, or a single machine.
	source        clusterv1.ContractVersionedObjectReference
	failureDomain string
	// subject is the object that holds the settings.
	subject, namespace string
	settings           infrav1.OpenNebulaMachineSettings
	cluster            *clusterv1.Cluster
	// infrastructure is nil if the Cluster's is of another kind.
	infrastructure *infrav1.OpenNebulaCluster
	// replicas must fit. So should the further machines of a rollout or of the autoscaler, which are headroom.
	replicas, headroom int
	// made is how many have a VM or a node. Manifests cannot tell, so there machineName picks those out.
	made        int
	machineName *regexp.Regexp
}

func (p pool) connectionName() string {
	switch {
	case p.settings.ConnectionRef != nil:
		return p.settings.ConnectionRef.Name
	case p.infrastructure != nil:
		return p.infrastructure.ConnectionName()
	default:
		return ""
	}
}

// controlPlane is a control plane of any provider, in the spellings of Omni's, kubeadm's and RKE2's.
type controlPlane struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Replicas        *int `json:"replicas"`
		MachineTemplate struct {
			machineSource
			Spec machineSource `json:"spec"`
		} `json:"machineTemplate"`
		Rollout struct {
			surge
			Strategy strategy `json:"strategy"`
		} `json:"rollout"`
		RolloutStrategy strategy `json:"rolloutStrategy"`
	} `json:"spec"`
}

type machineSource struct {
	InfrastructureRef clusterv1.ContractVersionedObjectReference `json:"infrastructureRef"`
}

type strategy struct {
	RollingUpdate surge `json:"rollingUpdate"`
}

type surge struct {
	MaxSurge *intstr.IntOrString `json:"maxSurge"`
}

// poolsOf returns a Cluster's pools of OpenNebula machines.
func (o *Objects) poolsOf(report *Report, cluster *clusterv1.Cluster) []pool {
	found := report.About(subjectOf(clusterKind.Kind, cluster))
	if cluster.Spec.Topology.IsDefined() && !cluster.Spec.ControlPlaneRef.IsDefined() {
		found.Skipf(ObjectsCheck, "its topology is not expanded; pass its ClusterClass and templates too, or check it in the management cluster")
	}
	common := pool{namespace: cluster.Namespace, cluster: cluster}
	if ref := cluster.Spec.InfrastructureRef; ref.Kind == oneClusterKind.Kind {
		if common.infrastructure = find(o.oneClusters, cluster.Namespace, ref.Name); common.infrastructure == nil {
			failMissing(found, ref.Kind, ref.Name)
			return nil
		}
	}
	var pools []pool
	for _, p := range o.allPools(common) {
		switch ref := p.source; ref.Kind {
		case oneMachineKind.Kind:
			if own := find(o.oneMachines, p.namespace, ref.Name); own != nil && own.Spec.Adopt == nil {
				p.subject, p.settings = subjectOf(ref.Kind, own), own.Spec.OpenNebulaMachineSettings
				pools = append(pools, p)
			}
		case oneTemplateKind.Kind:
			if template := find(o.oneTemplates, p.namespace, ref.Name); template == nil {
				failMissing(found, ref.Kind, ref.Name)
			} else {
				p.subject, p.settings = subjectOf(ref.Kind, template), template.Spec.Template.Spec
				pools = append(pools, p)
			}
		}
	}
	return pools
}

// allPools returns the sources and sizes of a Cluster's pools, whatever their back end.
func (o *Objects) allPools(common pool) (pools []pool) {
	cluster := common.cluster
	for _, c := range o.controlPlanes {
		if ref := cluster.Spec.ControlPlaneRef; c.Namespace == cluster.Namespace && c.Kind == ref.Kind && c.Name == ref.Name {
			pools = append(pools, o.controlPlanePool(common, c))
		}
	}
	for _, deployment := range o.deployments {
		if deployment.Namespace == cluster.Namespace && deployment.Spec.ClusterName == cluster.Name && deployment.DeletionTimestamp.IsZero() {
			pools = append(pools, o.deploymentPool(common, deployment))
		}
	}
	return slices.Concat(pools, o.singleMachines(common))
}

// randomSuffix is what Kubernetes adds to a generated name.
const randomSuffix = "-[a-z0-9]{5}"

func (o *Objects) controlPlanePool(p pool, c *controlPlane) pool {
	rollout := c.Spec.Rollout
	p.source = cmp.Or(c.Spec.MachineTemplate.Spec, c.Spec.MachineTemplate.machineSource).InfrastructureRef
	p.replicas = ptr.Deref(c.Spec.Replicas, 1)
	p.headroom = surgeOf(cmp.Or(rollout.MaxSurge, rollout.Strategy.RollingUpdate.MaxSurge, c.Spec.RolloutStrategy.RollingUpdate.MaxSurge), p.replicas)
	return o.countMade(p, topology.NamePattern(c.Name)+randomSuffix, func(m *clusterv1.Machine) bool {
		return metav1.HasLabel(m.ObjectMeta, clusterv1.MachineControlPlaneLabel)
	})
}

func (o *Objects) deploymentPool(p pool, deployment *clusterv1.MachineDeployment) pool {
	bound := func(annotation string, otherwise int) int {
		if n, err := strconv.Atoi(deployment.Annotations[annotation]); err == nil {
			return n
		}
		return otherwise
	}
	p.source, p.failureDomain = deployment.Spec.Template.Spec.InfrastructureRef, deployment.Spec.Template.Spec.FailureDomain
	p.replicas = bound(clusterv1.AutoscalerMinSizeAnnotation, 1)
	if deployment.Spec.Replicas != nil {
		p.replicas = int(*deployment.Spec.Replicas)
	}
	largest := max(p.replicas, bound(clusterv1.AutoscalerMaxSizeAnnotation, 0))
	p.headroom = largest - p.replicas
	if rollout := deployment.Spec.Rollout.Strategy; rollout.Type != clusterv1.OnDeleteMachineDeploymentStrategyType {
		p.headroom += surgeOf(rollout.RollingUpdate.MaxSurge, largest)
	}
	return o.countMade(p, topology.NamePattern(deployment.Name)+randomSuffix+randomSuffix, func(m *clusterv1.Machine) bool {
		return m.Labels[clusterv1.MachineDeploymentNameLabel] == deployment.Name
	})
}

func surgeOf(maxSurge *intstr.IntOrString, replicas int) int {
	n, err := intstr.GetScaledValueFromIntOrPercent(maxSurge, replicas, true)
	if err != nil {
		n = 1 // It is unset.
	}
	return min(n, replicas)
}

// singleMachines are the Machines that no control plane or MachineDeployment accounts for.
func (o *Objects) singleMachines(common pool) (pools []pool) {
	for _, machine := range o.machines {
		pooled := metav1.HasLabel(machine.ObjectMeta, clusterv1.MachineDeploymentNameLabel) ||
			(metav1.HasLabel(machine.ObjectMeta, clusterv1.MachineControlPlaneLabel) && common.cluster.Spec.ControlPlaneRef.IsDefined())
		if !common.holds(machine) || pooled || !machine.DeletionTimestamp.IsZero() {
			continue
		}
		p := common
		p.source, p.failureDomain, p.replicas = machine.Spec.InfrastructureRef, machine.Spec.FailureDomain, 1
		pools = append(pools, o.countMade(p, regexp.QuoteMeta(machine.Name), func(m *clusterv1.Machine) bool { return m == machine }))
	}
	return pools
}

func (p pool) holds(machine *clusterv1.Machine) bool {
	return machine.Namespace == p.namespace && machine.Spec.ClusterName == p.cluster.Name
}

// isMade reports whether a Machine has a VM or a node, of the back end that its pool now names.
func (o *Objects) isMade(p pool, machine *clusterv1.Machine) bool {
	switch ref := machine.Spec.InfrastructureRef; {
	case ref.Kind != strings.TrimSuffix(p.source.Kind, clusterv1.TemplateSuffix):
		return false
	case ref.Kind == siteMachineKind.Kind:
		own := find(o.siteMachines, machine.Namespace, ref.Name)
		return own != nil && own.Spec.Allocation.Xname != ""
	default:
		own := find(o.oneMachines, machine.Namespace, ref.Name)
		return own != nil && own.Spec.ProviderID != ""
	}
}

func (o *Objects) countMade(p pool, machineName string, member func(*clusterv1.Machine) bool) pool {
	for _, machine := range o.machines {
		if p.holds(machine) && member(machine) && o.isMade(p, machine) {
			p.made++
		}
	}
	if !o.live {
		p.machineName = regexp.MustCompile("^" + machineName + "$")
	}
	return p
}
