package clusterstate

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/record"
)

// Describe says all that is shown of a cluster. Xnames has the nodes that OpenCHAMIMachines have claimed, by their names.
func Describe(o record.Observation, xnames map[string]string) *Detail {
	history, _ := HistoryOf(o.Cluster)
	a := record.Assess(o, history.State())
	d := &Detail{
		Summary: summarize(o, a, history), Infrastructure: record.Printable(o.Cluster.Spec.InfrastructureRef.Kind),
		Groups: []Group{}, Machines: []Machine{}, History: history.events(),
		Recovering: metav1.HasAnnotation(o.Cluster.ObjectMeta, controlplanev1.RecoverAnnotation),
	}
	if endpoint := o.Cluster.Spec.ControlPlaneEndpoint; endpoint.IsValid() {
		d.Endpoint = record.Printable("https://" + endpoint.String())
	}
	if o.ControlPlane != nil {
		d.OmniCluster = o.ControlPlane.Spec.OmniClusterName
		for _, stray := range o.ControlPlane.Status.Strays {
			d.Strays = append(d.Strays, Stray{OmniID: record.Printable(stray.ID), ControlPlane: stray.ControlPlane, Connected: stray.Connected, Leaving: stray.Leaving})
		}
	}
	if o.Infrastructure != nil {
		d.addNetworks(o.Infrastructure)
	}
	grouped := 0
	for _, pool := range a.Pools {
		d.Groups = append(d.Groups, groupOf(pool, a.StateOf(pool), d.Summary))
		d.addMachines(pool.Members, pool.Name, xnames)
		grouped += len(pool.Members)
	}
	d.addMachines(a.Members[grouped:], "", xnames)
	return d
}

func (d *Detail) addNetworks(infra *infrav1.OpenNebulaCluster) {
	name := func(network *infrav1.OpenNebulaClusterNetwork) string {
		if network == nil {
			return ""
		}
		return record.Printable(record.NetworkName(network.OpenNebulaReference))
	}
	d.PublicNetwork, d.PrivateNetwork = name(infra.Spec.Networks.Public), name(infra.Spec.Networks.Private)
	if infra.Spec.Router == nil {
		return
	}
	d.Router = &Router{}
	if router := infra.Status.Router; router != nil {
		d.Router = &Router{
			ID: &router.ID, Ready: router.RunningReplicas > 0,
			PublicIP: record.Printable(router.PublicIP), PrivateIP: record.Printable(router.PrivateIP),
		}
	}
}

func groupOf(pool record.Pool, state record.State, cluster Summary) Group {
	g := Group{
		Name: record.Printable(pool.Name), Role: pool.Role, Object: pool.Object, Flavour: record.Printable(pool.Class), State: state,
		Version:  cmp.Or(record.Printable(pool.Version), cluster.Kubernetes.Wanted),
		HeldBack: pool.HeldBack, Autoscaled: pool.Autoscaled, Count: Count{Wanted: pool.Size},
	}
	if pool.Role == record.ControlPlane {
		g.Flavour = cluster.Flavour
	}
	for _, m := range pool.Members {
		g.add(m)
	}
	return g
}

func (d *Detail) addMachines(members []record.Member, group string, xnames map[string]string) {
	first := len(d.Machines)
	for _, m := range members {
		machine := Machine{
			Name: m.Name, Group: record.Printable(group), Role: m.Role(), Phase: cmp.Or(m.Status.Phase, string(clusterv1.MachinePhasePending)),
			Ready: m.Ready(), Leaving: !m.DeletionTimestamp.IsZero(), Version: record.Printable(kubeletOf(m)), Node: m.Status.NodeRef.Name, Address: record.Printable(addressOf(m)),
			VMID: vmIDOf(m), OmniID: record.Printable(m.OmniID()), Created: m.CreationTimestamp.UTC(), Problem: blockerOf(m.Problem()),
		}
		switch ref := m.Spec.InfrastructureRef; {
		case ref.Kind == "OpenCHAMIMachine":
			machine.Host = record.Printable(xnames[ref.Name])
		case infrav1.IsOmniMachine(ref):
			machine.Host = cmp.Or(record.Printable(addressOfType(m, clusterv1.MachineHostName)), machine.Node)
		}
		d.Machines = append(d.Machines, machine)
	}
	slices.SortFunc(d.Machines[first:], func(a, b Machine) int { return cmp.Compare(a.Name, b.Name) })
}

// vmIDOf prefers the VM's own object, since the Machine gets a providerID only once the VM runs.
func vmIDOf(m record.Member) *int {
	providerID := m.Spec.ProviderID
	if m.VM != nil {
		providerID = cmp.Or(m.VM.Spec.ProviderID, providerID)
	}
	number, isVM := strings.CutPrefix(providerID, "one://")
	if id, err := strconv.Atoi(number); isVM && err == nil {
		return &id
	}
	return nil
}

func addressOf(m record.Member) string {
	return cmp.Or(addressOfType(m, clusterv1.MachineInternalIP), addressOfType(m, clusterv1.MachineExternalIP))
}

func addressOfType(m record.Member, wanted clusterv1.MachineAddressType) string {
	for _, address := range m.Status.Addresses {
		if address.Type == wanted {
			return address.Address
		}
	}
	return ""
}
