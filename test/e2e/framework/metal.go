package framework

import (
	"context"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/omnebula/omnebula/internal/sandbox"
)

// MetalOf returns the bare-metal node that a Machine's providerID names, even if the Machine is gone by now.
func (s *Sandbox) MetalOf(ctx context.Context, machine *clusterv1.Machine) sandbox.MetalNode {
	GinkgoHelper()
	node, found := metalOf(s.Status(ctx), machine)
	Expect(found).To(BeTrue(), "no node has the providerID %q of Machine %s", machine.Spec.ProviderID, machine.Name)
	return node
}

func metalOf(status sandbox.Status, machine *clusterv1.Machine) (sandbox.MetalNode, bool) {
	for _, node := range status.Nodes {
		if strings.HasPrefix(machine.Spec.ProviderID, "openchami://"+node.Xname+"/") {
			return node, true
		}
	}
	return sandbox.MetalNode{}, false
}
