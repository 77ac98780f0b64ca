package adopt

import (
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
)

const (
	// adoptedHash stands where core puts the hash of a MachineSet's template. Any unique value will do.
	adoptedHash = "adopted"
	maxHosts    = 128
)

func (s *set) firstVM() *vm {
	for _, m := range s.members {
		if m.vm != nil {
			return m.vm
		}
	}
	return nil
}

// machineTemplate describes more VMs like the set's first. Of registered machines it lists only the members:
// which others may be installed over is for the user to say.
func (p *planner) machineTemplate(s *set) client.Object {
	if model := s.firstVM(); model != nil {
		template := &infrav1.OpenNebulaMachineTemplate{}
		template.Spec.Template.Spec = model.settings
		return p.describe(template, infrav1.GroupVersion, s.name, nil)
	}
	template := &infrav1.OmniMachineTemplate{}
	settings := &template.Spec.Template.Spec
	for _, m := range s.members[:min(len(s.members), maxHosts)] {
		settings.Hosts = append(settings.Hosts, infrav1.OmniHost{ID: m.id, HostSettings: bootstrapv1.HostSettings{Install: m.config.Install}})
	}
	if len(s.members) == 0 {
		settings.Selector = s.name
		p.note("set %s is empty; say in OmniMachineTemplate %s which machines it may take", s.omniName, s.name)
	}
	return p.describe(template, infrav1.GroupVersion, s.name, nil)
}

func (p *planner) controlPlaneMachines(s *set) []client.Object {
	return p.machines(s, map[string]string{
		clusterv1.ClusterNameLabel: p.Name, clusterv1.MachineControlPlaneLabel: "", clusterv1.MachineControlPlaneNameLabel: p.Name,
	})
}

// workers returns a set's Machines, and a MachineSet and a MachineDeployment that core finds to be up to date.
func (p *planner) workers(s *set, infrastructure client.Object) []client.Object {
	config := &bootstrapv1.OmniConfigTemplate{}
	config.Spec.Template.Spec = s.configOfNewMembers()
	p.describe(config, bootstrapv1.GroupVersion, s.name, nil)

	replicas := new(int32(len(s.members)))
	template := func(labels map[string]string) clusterv1.MachineTemplateSpec {
		return clusterv1.MachineTemplateSpec{
			ObjectMeta: clusterv1.ObjectMeta{Labels: labels},
			Spec:       clusterv1.MachineSpec{ClusterName: p.Name, InfrastructureRef: refTo(infrastructure), Bootstrap: clusterv1.Bootstrap{ConfigRef: refTo(config)}},
		}
	}
	ofDeployment := map[string]string{clusterv1.ClusterNameLabel: p.Name, clusterv1.MachineDeploymentNameLabel: s.name}
	deployment := &clusterv1.MachineDeployment{Spec: clusterv1.MachineDeploymentSpec{
		ClusterName: p.Name, Replicas: replicas, Selector: metav1.LabelSelector{MatchLabels: ofDeployment}, Template: template(ofDeployment),
	}}
	ofSet := with(ofDeployment, clusterv1.MachineDeploymentUniqueLabel, adoptedHash)
	machineSet := &clusterv1.MachineSet{Spec: clusterv1.MachineSetSpec{
		ClusterName: p.Name, Replicas: replicas, Selector: metav1.LabelSelector{MatchLabels: ofSet}, Template: template(ofSet),
	}}
	p.describe(deployment, clusterv1.GroupVersion, s.name, map[string]string{clusterv1.ClusterNameLabel: p.Name})
	p.describe(machineSet, clusterv1.GroupVersion, s.name+"-"+adoptedHash, ofSet)
	machineSet.Annotations = map[string]string{clusterv1.PausedAnnotation: shared.AdoptionPause}
	// Omni's upgrade waits for every node, so broken workers must be replaceable during one.
	deployment.Annotations = with(machineSet.Annotations, clusterv1.MachineSetSkipPreflightChecksAnnotation, string(clusterv1.MachineSetPreflightCheckControlPlaneIsStable))

	// Core cannot delete a set without its deployment, so a half-applied file must not hold one.
	return append(p.machines(s, with(ofSet, clusterv1.MachineSetNameLabel, machineSet.Name)), config, deployment, machineSet)
}

func with(entries map[string]string, key, value string) map[string]string {
	entries = maps.Clone(entries)
	entries[key] = value
	return entries
}

func (p *planner) machines(s *set, labels map[string]string) []client.Object {
	var objects []client.Object
	for _, m := range s.members {
		config := p.describe(&bootstrapv1.OmniConfig{Spec: m.config}, bootstrapv1.GroupVersion, m.name, labels)
		infrastructure := p.describe(p.infrastructureMachine(m), infrav1.GroupVersion, m.name, labels)
		machine := &clusterv1.Machine{Spec: clusterv1.MachineSpec{
			ClusterName: p.Name, InfrastructureRef: refTo(infrastructure), Bootstrap: clusterv1.Bootstrap{ConfigRef: refTo(config)},
		}}
		objects = append(objects, config, infrastructure, p.describe(machine, clusterv1.GroupVersion, m.name, labels))
	}
	return objects
}

func (p *planner) infrastructureMachine(m *member) client.Object {
	if m.vm != nil {
		return &infrav1.OpenNebulaMachine{Spec: infrav1.OpenNebulaMachineSpec{
			OpenNebulaMachineSettings: m.vm.settings, ProviderID: m.providerID, Adopt: &m.vm.adoption,
		}}
	}
	return &infrav1.OmniMachine{Spec: infrav1.OmniMachineSpec{
		OmniMachineSettings: infrav1.OmniMachineSettings{ConnectionRef: &shared.LocalReference{Name: p.Name}, MachineID: m.id},
		ProviderID:          m.providerID,
	}}
}
