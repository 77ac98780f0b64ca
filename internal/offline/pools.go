package offline

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/labels/format"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/omnitemplate"
	"github.com/omnebula/omnebula/internal/provenance"
)

// maxReplicas is the most nodes that Kubernetes supports.
const maxReplicas = 5000

// pool is machines that one object asks for: a control plane, a MachineDeployment, a MachineSet or a lone Machine.
type pool struct {
	blueprint
	source *object
	// set is the name of the set in Omni that new machines join.
	set     string
	workers omnitemplate.Pool
	// replicas is nil where something else, such as an autoscaler, decides.
	replicas *int32
	origin   provenance.Origin
	// rolls says that machines of another origin, or from before rolloutAfter, are replaced.
	rolls        bool
	rolloutAfter metav1.Time
	// listed are those of its Machines that are in the manifests themselves.
	listed []listedMachine
	// heldBack says that a topology's node group keeps its version, and foreign that a template is another provider's.
	heldBack, foreign bool
}

// blueprint is what a machine gets from its bootstrap configuration and its infrastructure.
type blueprint struct {
	config bootstrapv1.OmniConfigSpec
	// hosts are the registered machines to choose from, if they are given by ID.
	hosts []infrav1.OmniHost
	// xnames are the bare-metal nodes to choose from, if they are listed.
	xnames []infrav1.OpenCHAMIXname
	// providerID is "" unless the manifests give it.
	providerID string
}

type listedMachine struct {
	blueprint
	name string
}

// settingsFor returns the settings of a machine that is the host with this ID.
func (b blueprint) settingsFor(id string) bootstrapv1.OmniConfigSpec {
	return b.config.WithHost(infrav1.OmniMachineSettings{Hosts: b.hosts}.SettingsOf(id))
}

// poolFinder collects a cluster's pools.
type poolFinder struct {
	*Manifests
	cluster *Cluster
	// incomplete is true once an object that is needed proves absent or faulty, which has been reported.
	incomplete bool
}

func (m *Manifests) findPools(c *Cluster, controlPlane *object) (complete bool) {
	f := &poolFinder{Manifests: m, cluster: c}
	spec := c.controlPlane.Spec
	controlPlanes := &pool{
		source: controlPlane, set: omnitemplate.ControlPlaneSet, replicas: spec.Replicas,
		blueprint: blueprint{config: spec.OmniConfig}, origin: provenance.OfControlPlane(c.controlPlane), rolls: true, rolloutAfter: spec.Rollout.After,
	}
	f.fill(&controlPlanes.blueprint, spec.MachineTemplate.Spec.InfrastructureRef)
	c.pools = []*pool{controlPlanes}

	for o, deployment := range each[*clusterv1.MachineDeployment](m) {
		if f.belongs(o, deployment.Spec.ClusterName) {
			p := f.addWorkers(o, omnitemplate.PoolOfDeployment(deployment), deployment.Spec.Replicas, deployment.Spec.Template.Spec)
			p.origin, p.rolloutAfter = provenance.OfWorkers(deployment.Spec.Template), deployment.Spec.Rollout.After
			p.rolls = deployment.Spec.Rollout.Strategy.Type != clusterv1.OnDeleteMachineDeploymentStrategyType
		}
	}
	for o, set := range each[*clusterv1.MachineSet](m) {
		if f.belongs(o, set.Spec.ClusterName) && set.Spec.Template.Labels[clusterv1.MachineDeploymentNameLabel] == "" && set.Labels[clusterv1.MachineDeploymentNameLabel] == "" {
			f.addWorkers(o, omnitemplate.Pool{MachineSet: set.Name}, set.Spec.Replicas, set.Spec.Template.Spec).origin = provenance.OfWorkers(set.Spec.Template)
		}
	}
	for o, machine := range each[*clusterv1.Machine](m) {
		if f.belongs(o, machine.Spec.ClusterName) {
			p := f.poolOf(o, machine)
			p.listed = append(p.listed, listedMachine{f.blueprintOf(machine.Spec), machine.Name})
		}
	}
	for _, p := range c.pools {
		f.describeGenerated(p)
	}
	return !f.incomplete
}

func (f *poolFinder) belongs(o *object, clusterName string) bool {
	return o.key.namespace == f.cluster.cluster.Namespace && clusterName == f.cluster.cluster.Name
}

func (f *poolFinder) addWorkers(o *object, workers omnitemplate.Pool, replicas *int32, spec clusterv1.MachineSpec) *pool {
	if replicas != nil && (*replicas < 0 || *replicas > maxReplicas) {
		f.errorf(o, "spec.replicas", "spec.replicas must be from 0 to %d", maxReplicas)
	}
	if ref := spec.Bootstrap.ConfigRef; !strings.HasPrefix(ref.Kind, bootstrapv1.OmniConfigKind) {
		f.errorf(o, "spec", "its bootstrap.configRef must name an OmniConfig or an OmniConfigTemplate, or its machines cannot join Omni")
	}
	if !spec.InfrastructureRef.IsDefined() {
		f.errorf(o, "spec", "it has no infrastructureRef")
	}
	f.incomplete = f.incomplete || o.faulty
	p := &pool{source: o, workers: workers, set: workers.Set(f.cluster.controlPlane.Spec.WorkerSets), replicas: replicas, blueprint: f.blueprintOf(spec)}
	f.cluster.pools = append(f.cluster.pools, p)
	return p
}

func (f *poolFinder) poolOf(o *object, machine *clusterv1.Machine) *pool {
	pools := f.cluster.pools
	if util.IsControlPlaneMachine(machine) {
		return pools[0]
	}
	workers := omnitemplate.PoolOfMachine(machine)
	if i := slices.IndexFunc(pools, func(p *pool) bool {
		if p.source.Kind == "MachineDeployment" {
			return format.MustEqualValue(p.source.Name, workers.Deployment)
		}
		return p.source.Kind == "MachineSet" && format.MustEqualValue(p.source.Name, workers.MachineSet)
	}); i >= 0 {
		return pools[i]
	}
	return f.addWorkers(o, workers, new(int32(1)), machine.Spec)
}

func (f *poolFinder) blueprintOf(spec clusterv1.MachineSpec) blueprint {
	b := blueprint{providerID: spec.ProviderID}
	f.fill(&b, spec.Bootstrap.ConfigRef)
	f.fill(&b, spec.InfrastructureRef)
	return b
}

// fill adds what the referenced object says.
func (f *poolFinder) fill(b *blueprint, ref clusterv1.ContractVersionedObjectReference) {
	o := f.byKey[key{ref.GroupKind(), f.cluster.cluster.Namespace, ref.Name}]
	if o == nil || o.faulty {
		f.incomplete = true
		return
	}
	switch value := o.value.(type) {
	case *bootstrapv1.OmniConfig:
		b.config = value.Spec
	case *bootstrapv1.OmniConfigTemplate:
		b.config = value.Spec.Template.Spec
	case *infrav1.OmniMachineTemplate:
		b.hosts = hostsOf(value.Spec.Template.Spec)
	case *infrav1.OpenCHAMIMachineTemplate:
		b.xnames = value.Spec.Template.Spec.NodeSelector.Xnames
		f.checkBareMetal(o, "spec.template.spec", value.Spec.Template.Spec)
	case *infrav1.OpenCHAMIMachine:
		f.checkBareMetal(o, "spec", value.Spec.OpenCHAMIMachineSettings)
	case *infrav1.OmniMachine:
		b.hosts = hostsOf(value.Spec.OmniMachineSettings)
		if value.Spec.ProviderID != "" {
			b.providerID = value.Spec.ProviderID
		}
	}
}

func hostsOf(settings infrav1.OmniMachineSettings) []infrav1.OmniHost {
	if settings.MachineID != "" {
		return []infrav1.OmniHost{{ID: settings.MachineID}}
	}
	return settings.Hosts
}
