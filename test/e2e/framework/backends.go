package framework

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/omnebula/omnebula/internal/sandbox"
	"github.com/omnebula/omnebula/internal/sandbox/omni"
)

// Holdings names all that the back ends hold. Its zero value means that nothing is left.
type Holdings struct {
	VMs          []int
	Leases       int
	Routers      []string
	Reservations []string
	VMGroups     []string
	Templates    []string
	Documents    []string
	OmniClusters []string
	OmniPatches  []string
	OmniLinks    []string
}

// Holdings returns what the back ends hold, for all clusters.
func (s *Sandbox) Holdings(ctx context.Context) Holdings {
	GinkgoHelper()
	status := s.Status(ctx)
	holdings := Holdings{
		Leases: status.Leases, Routers: objectNames(status.Routers), Reservations: objectNames(status.Reservations),
		VMGroups: objectNames(status.VMGroups), Templates: objectNames(status.Templates), Documents: objectNames(status.Documents),
	}
	holdings.OmniLinks = append(holdings.OmniLinks, status.OmniLinks...)
	for _, vm := range status.VMs {
		holdings.VMs = append(holdings.VMs, vm.ID)
	}
	for _, cluster := range status.OmniClusters {
		holdings.OmniClusters = append(holdings.OmniClusters, cluster.Name)
	}
	for _, patch := range status.OmniPatches {
		holdings.OmniPatches = append(holdings.OmniPatches, patch.ID)
	}
	return holdings
}

func objectNames(objects []sandbox.Object) (names []string) {
	for _, object := range objects {
		names = append(names, object.Name)
	}
	return names
}

// Images returns the names of the images that were imported. They are not among the Holdings: clusters share them,
// so they may outlive one.
func (s *Sandbox) Images(ctx context.Context) []string {
	GinkgoHelper()
	return objectNames(s.Status(ctx).Images)
}

// ExpectNothingLeft checks that the back ends are empty. It does not wait: when the last finalizer has gone,
// nothing may remain.
func (s *Sandbox) ExpectNothingLeft(ctx context.Context) {
	GinkgoHelper()
	Expect(s.Holdings(ctx)).To(BeZero(), "the back ends hold leftovers")
}

// VMsNamed returns the VMs of that name that are not DONE, whether or not a Machine knows of them.
func (s *Sandbox) VMsNamed(ctx context.Context, name string) []sandbox.VM {
	GinkgoHelper()
	var vms []sandbox.VM
	for _, vm := range s.Status(ctx).VMs {
		if vm.Name == name {
			vms = append(vms, vm)
		}
	}
	return vms
}

// VMOf returns the VM that a Machine's providerID names.
func (s *Sandbox) VMOf(ctx context.Context, machine *clusterv1.Machine) sandbox.VM {
	GinkgoHelper()
	Expect(s.Exists(ctx, machine)).To(BeTrue(), "Machine %s is gone", machine.Name)
	vm := vmOf(s.Status(ctx), machine)
	Expect(vm).NotTo(BeZero(), "no VM has the providerID %q of Machine %s", machine.Spec.ProviderID, machine.Name)
	return vm
}

func vmOf(status sandbox.Status, machine *clusterv1.Machine) sandbox.VM {
	for _, vm := range status.VMs {
		if machine.Spec.ProviderID == fmt.Sprintf("one://%d", vm.ID) {
			return vm
		}
	}
	return sandbox.VM{}
}

// OmniName is the cluster's default name in Omni.
func (c *Cluster) OmniName() string { return c.Namespace + "_" + c.Name }

// InOmni returns the cluster as Omni has it, or the zero value.
func (c *Cluster) InOmni(ctx context.Context) omni.ClusterInfo {
	GinkgoHelper()
	return c.inOmni(c.sandbox.Status(ctx))
}

// OmniPatches returns the IDs of the cluster's config patches.
func (c *Cluster) OmniPatches(ctx context.Context) []string {
	GinkgoHelper()
	var ids []string
	for _, patch := range c.sandbox.Status(ctx).OmniPatches {
		if patch.Cluster == c.OmniName() {
			ids = append(ids, patch.ID)
		}
	}
	return ids
}

func (c *Cluster) inOmni(status sandbox.Status) omni.ClusterInfo {
	for _, cluster := range status.OmniClusters {
		if cluster.Name == c.OmniName() {
			return cluster
		}
	}
	return omni.ClusterInfo{}
}

func (c *Cluster) members(status sandbox.Status, role string) []string {
	var ids []string
	for _, machine := range status.OmniMachines {
		if machine.Cluster == c.OmniName() && machine.Role == role {
			ids = append(ids, machine.ID)
		}
	}
	return ids
}
