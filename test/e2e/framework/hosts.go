package framework

import (
	"context"
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	utilyaml "sigs.k8s.io/cluster-api/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/sandbox"
)

// AddHosts registers free hosts in Omni. They stay until RemoveHosts.
func (s *Sandbox) AddHosts(ctx context.Context, hosts ...sandbox.Host) {
	GinkgoHelper()
	Expect(s.control.AddHosts(ctx, hosts...)).To(Succeed())
}

// RemoveHosts destroys hosts and unregisters them.
func (s *Sandbox) RemoveHosts(ctx context.Context, hosts ...sandbox.Host) {
	GinkgoHelper()
	Expect(s.control.RemoveHosts(ctx, hosts...)).To(Succeed())
}

// RenderFlavor renders the cluster from a template flavor into its Manifest.
func (c *Cluster) RenderFlavor(ctx context.Context, flavor string, size Size) {
	GinkgoHelper()
	text, err := c.sandbox.Clusterctl(ctx, nil, "generate", "cluster", c.Name, "--target-namespace", c.Namespace, "--flavor", flavor,
		"--control-plane-machine-count", strconv.Itoa(int(size.ControlPlane)), "--worker-machine-count", strconv.Itoa(int(size.Workers)))
	Expect(err).NotTo(HaveOccurred())
	c.Manifest, err = utilyaml.ToUnstructured([]byte(text))
	Expect(err).NotTo(HaveOccurred())
}

// OmniMachines returns the OmniMachines of the cluster's namespace that have the labels.
func (c *Cluster) OmniMachines(ctx context.Context, labels map[string]string) []infrav1.OmniMachine {
	GinkgoHelper()
	list := &infrav1.OmniMachineList{}
	Expect(c.sandbox.Client.List(ctx, list, client.InNamespace(c.Namespace), client.MatchingLabels(labels))).To(Succeed())
	return list.Items
}
