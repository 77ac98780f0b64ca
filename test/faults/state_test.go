package faults_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/siderolabs/omni/client/api/omni/specs"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	chamisim "github.com/omnebula/omnebula/internal/sandbox/openchami"
	onesim "github.com/omnebula/omnebula/internal/sandbox/opennebula"
)

// state describes the cluster in Kubernetes and in its back ends, in lines that two runs should agree on.
func (c *cluster) state() []string {
	lines := append(c.leftInBackEnds(), c.history()...)
	if c.workload != nil {
		lines = append(lines, c.inWorkload()...)
	}
	for _, object := range c.ownObjects() {
		lines = append(lines, describeObject(&object)...)
	}
	for i, line := range lines {
		lines[i] = masked(line)
	}
	slices.Sort(lines)
	return lines
}

// history shows what was made or restarted in vain, of which no other trace may be left.
func (c *cluster) history() (lines []string) {
	for name := range c.machinesSeen.Range {
		lines = append(lines, fmt.Sprint("there has been a Machine ", name))
	}
	if c.one != nil {
		lines = append(lines, fmt.Sprintf("there have been %d VMs", c.one.CreatedVMs()))
	}
	for _, info := range c.inventory().Clusters {
		for _, event := range info.Upgrades {
			if event.Machine != "" {
				lines = append(lines, fmt.Sprint("a machine has had ", event.Kind, " ", event.Version))
			}
		}
	}
	return lines
}

// leftInBackEnds describes all that the back ends hold for the cluster.
func (c *cluster) leftInBackEnds() []string {
	lines := c.inOmni()
	for _, held := range c.holdings() {
		lines = append(lines, "held for "+held.machine)
	}
	if c.one != nil {
		lines = append(lines, c.inOpenNebula()...)
	}
	if c.site != nil {
		lines = append(lines, c.inOpenCHAMI()...)
	}
	return lines
}

func (c *cluster) inOmni() (lines []string) {
	inventory := c.inventory()
	for _, info := range inventory.Clusters {
		if info.Name != foreignName {
			lines = append(lines, fmt.Sprintf("Omni cluster %s: %s, Talos %s, Kubernetes %s, %d members", info.Name, info.Phase, info.TalosVersion, info.KubernetesVersion, len(info.EtcdMembers)))
		}
	}
	for _, machine := range inventory.Machines {
		if machine.Cluster != "" || !slices.Contains(c.hosts, machine.ID) {
			lines = append(lines, fmt.Sprintf("Omni machine in %q: %s, connected %t, locked %t", machine.Set, machine.Stage, machine.Connected, machine.Locked))
		}
	}
	for _, host := range c.hosts {
		if !slices.Contains(inventory.Links, host) {
			lines = append(lines, "a registered host is missing from Omni")
		}
	}
	namespace := omnires.NewCluster("").Metadata().Namespace()
	for _, kind := range []resource.Type{omnires.ClusterType, omnires.MachineSetType, omnires.MachineSetNodeType, omnires.ConfigPatchType, omnires.ExtensionsConfigurationType} {
		list, _ := c.omni.State().List(context.Background(), resource.NewMetadata(namespace, kind, "", resource.VersionUndefined)) // It is in memory.
		for _, res := range list.Items {
			// Omni makes these itself, for the machines that were there at the upgrade. Any member may outlast a shrinking.
			if m := res.Metadata(); m.ID() != foreignName && !strings.HasSuffix(m.ID(), "-kubernetes-upgrade") {
				lines = append(lines, fmt.Sprint(kind, " ", m.ID(), " ", m.Phase(), m.Labels().Raw(), m.Annotations().Keys(), " ", specOf(res)))
			}
		}
	}
	return lines
}

var certificates, numbers = regexp.MustCompile(`(?s)-----BEGIN.*-----END`), regexp.MustCompile(`\d+`)

// wording keeps of a text what does not depend on the run's IDs, addresses, ports and keys.
func wording(text string) string {
	return numbers.ReplaceAllString(masked(certificates.ReplaceAllString(text, "PEM")), "N")
}

func specOf(res resource.Resource) string {
	text, err := json.Marshal(res.Spec())
	if patch, isPatch := res.(*omnires.ConfigPatch); isPatch {
		var buffer specs.Buffer
		if buffer, err = patch.TypedSpec().Value.GetUncompressedData(); err == nil {
			defer buffer.Free()
			text = buffer.Data()
		}
	}
	return fmt.Sprint(wording(string(text)), err)
}

// contextOf names the variables that have a value, such as the bootstrap data and a router's backends.
func contextOf(vm onesim.VM) (names []string) {
	for name, value := range vm.Template.Vector("CONTEXT") {
		if value != "" {
			names = append(names, wording(name))
		}
	}
	slices.Sort(names)
	return names
}

func (c *cluster) inOpenNebula() (lines []string) {
	for _, vm := range c.one.VMs() {
		if vm.Name != foreignName {
			lines = append(lines, fmt.Sprintf("VM %s: %s, %d addresses, labels %s, context %v", vm.Name, vm.State, len(vm.IPs), vm.UserTemplate.Get("LABELS"), contextOf(vm)))
		}
	}
	for kind, objects := range map[string][]onesim.Object{
		"router": c.one.Routers(), "reservation": c.one.Reservations(), "VM group": c.one.VMGroups(),
		"template": c.one.Templates(), "document": c.one.Documents(), "image": c.one.Images(),
	} {
		for _, object := range objects {
			lines = append(lines, fmt.Sprintf("%s %s: %d VMs, %d addresses, labels %s", kind, object.Name, len(object.VMs), len(object.IPs), object.Template.Get("LABELS")))
		}
	}
	if leases := c.one.UsedLeases(); leases > 0 {
		lines = append(lines, fmt.Sprintf("%d leases", leases))
	}
	return lines
}

func (c *cluster) inOpenCHAMI() (lines []string) {
	dump := c.site.Dump()
	for _, group := range dump.Groups {
		if group.Label != chamisim.ComputeGroup && group.Description != foreignName {
			lines = append(lines, fmt.Sprintf("group %s %v %v", group.Label, group.Tags, group.Members.IDs))
		}
	}
	for _, entry := range dump.BootEntries {
		if entry.Kernel != chamisim.SiteKernel {
			lines = append(lines, "boot entry "+entry.Name+" "+wording(entry.Kernel))
		}
	}
	for _, host := range c.site.Hosts()[1:] { // The first is foreign.
		if host.On || host.OverrideEnabled != "Disabled" {
			lines = append(lines, fmt.Sprintf("node: on %t, override %s %s", host.On, host.Override, host.OverrideEnabled))
		}
	}
	return lines
}

// describeObject tells all of our own kinds, and of core's and Secrets only what providers write.
func describeObject(object *unstructured.Unstructured) []string {
	var owners []string
	for _, owner := range object.GetOwnerReferences() {
		owners = append(owners, owner.Kind)
	}
	lines := []string{
		fmt.Sprint("deleting ", object.GetDeletionTimestamp() != nil),
		fmt.Sprint("owners ", slices.Sorted(slices.Values(owners))),
		fmt.Sprint("finalizers ", slices.Sorted(slices.Values(object.GetFinalizers()))),
		fmt.Sprint("labels ", slices.Sorted(maps.Keys(object.GetLabels()))),
		fmt.Sprint("annotations ", slices.Sorted(maps.Keys(object.GetAnnotations()))),
	}
	if data, isSecret := object.Object["data"].(map[string]any); isSecret {
		lines = append(lines, fmt.Sprint("keys ", slices.Sorted(maps.Keys(data))))
	} else if object.GroupVersionKind().Group != clusterv1.GroupVersion.Group {
		lines = slices.Concat(lines, leaves("spec", object.Object["spec"]), leaves("status", object.Object["status"]))
	}
	for i, line := range lines {
		lines[i] = nameOf(object) + " " + line
	}
	return lines
}

// plainValue matches words and versions. Other text holds IDs, addresses and times, and only its presence is compared.
var plainValue = regexp.MustCompile(`^([A-Za-z]{1,25}|v?1\.\d+\.\d+)$`)

func leaves(path string, value any) (lines []string) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		if strings.HasSuffix(path, "conditions") {
			return []string{fmt.Sprint(path, " ", value["type"], "=", value["status"], " ", value["reason"])}
		}
		for key, child := range value {
			lines = append(lines, leaves(path+"."+key, child)...)
		}
	case []any:
		for _, item := range value {
			lines = append(lines, leaves(path, item)...)
		}
	default:
		_, isFlag := value.(bool)
		if text := fmt.Sprint(value); isFlag || strings.HasSuffix(path, "eplicas") || plainValue.MatchString(text) {
			path += "=" + text
		}
		lines = []string{path}
	}
	return lines
}
