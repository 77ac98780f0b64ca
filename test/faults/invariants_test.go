package faults_test

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/cosi-project/runtime/pkg/safe"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	"github.com/siderolabs/talos/pkg/machinery/constants"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/omnitemplate"
)

// checkInvariants runs after each write to a back end, and once a second.
func (r *run) checkInvariants() {
	r.mu.Lock()
	clusters := slices.Clone(r.clusters)
	r.mu.Unlock()
	for _, c := range clusters {
		for _, check := range []func() error{c.oneHostPerMachine, c.oneOwnerPerHost, c.foreignUnchanged, c.quorumSafe, c.membersUnharmed} {
			if err := check(); err != nil {
				r.violate("cluster %s: %v", c.name, err)
			}
		}
	}
	r.collectCredentials()
}

// holding is a VM or a host, and the machine for which the back end says that it is.
type holding struct{ host, machine string }

func (c *cluster) holdings() (held []holding) {
	if c.one != nil {
		for _, vm := range c.one.VMs() {
			if vm.Name != foreignName {
				held = append(held, holding{fmt.Sprint("VM ", vm.ID), vm.Name})
			}
		}
	}
	if c.site != nil {
		for _, group := range c.site.Groups() {
			if group.ExclusiveGroup != "" && group.Description != foreignName {
				held = append(held, holding{group.Label, group.Description})
			}
		}
	}
	labels, _ := safe.StateListAll[*omnires.MachineLabels](context.Background(), c.omni.State()) // It is in memory.
	for host := range labels.All() {
		if machine, _ := host.Metadata().Annotations().Get(omnitemplate.ReservedForAnnotation); machine != "" && machine != foreignName {
			held = append(held, holding{"host " + host.Metadata().ID(), machine})
		}
	}
	return held
}

func (c *cluster) oneHostPerMachine() error {
	hosts := map[string]string{}
	for _, held := range c.holdings() {
		if other, taken := hosts[held.machine]; taken {
			return fmt.Errorf("%s has both %s and %s", held.machine, other, held.host)
		}
		hosts[held.machine] = held.host
	}
	return nil
}

func (c *cluster) oneOwnerPerHost() error {
	owners := map[string]string{}
	for _, machine := range c.machines() {
		c.machinesSeen.Store(machine.Name, true)
		_, id, _ := strings.Cut(machine.Spec.ProviderID, "://")
		host, _, _ := strings.Cut(strings.TrimPrefix(id, "/"), "/")
		if host == "" || !machine.DeletionTimestamp.IsZero() {
			continue
		}
		if other, taken := owners[host]; taken {
			return fmt.Errorf("the Machines %s and %s both have %s", other, machine.Name, host)
		}
		owners[host] = machine.Name
	}
	return nil
}

func (c *cluster) quorumSafe() error {
	if history, _ := c.omni.ControlPlaneHistory(c.omniName()); history.QuorumLost || history.MaxChanging > 1 {
		return fmt.Errorf("etcd's quorum was at risk: %+v", history)
	}
	return nil
}

// membersUnharmed fails if a node is about to lose its data while its Machine and its control plane are wanted.
func (c *cluster) membersUnharmed() error {
	for _, machine := range c.machines() {
		if machine.Status.NodeRef.IsDefined() {
			c.joined.Store(machine.Name, true)
		}
		if _, joined := c.joined.Load(machine.Name); !joined || apiobject.IsDeleting(&machine) {
			continue
		}
		// The cache may trail a deletion, so the server is asked, and after the back ends.
		if harm := c.harmTo(&machine); harm != "" && isWanted(&machine) && isWanted(c.controlPlane()) {
			return fmt.Errorf("the node of Machine %s %s", machine.Name, harm)
		}
	}
	return nil
}

func (c *cluster) harmTo(machine *clusterv1.Machine) string {
	if id := machine.Annotations[controlplanev1.MemberHook]; id != "" {
		set := omnires.NewMachineSet("")
		node, err := c.omni.State().Get(context.Background(), omnires.NewMachineSetNode(id, set).Metadata())
		if err != nil || node.Metadata().Phase() != resource.PhaseRunning {
			return "was taken out of its machine set, which wipes it"
		}
	}
	xname := xnamePattern.FindString(machine.Spec.ProviderID)
	if c.site == nil || xname == "" {
		return ""
	}
	for _, entry := range c.site.Dump().BootEntries {
		if strings.Contains(entry.Params, constants.KernelParamWipe) && xnamePattern.FindString(fmt.Sprint(entry.Name, entry.Hosts)) == xname {
			return "is to boot into a wipe"
		}
	}
	return ""
}

func isWanted(object client.Object) bool {
	return management.Client.Get(context.Background(), client.ObjectKeyFromObject(object), object) == nil && !apiobject.IsDeleting(object)
}
