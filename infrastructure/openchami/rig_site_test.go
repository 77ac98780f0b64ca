package openchami

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/nodepool"
	sim "github.com/omnebula/omnebula/internal/sandbox/openchami"
	"github.com/omnebula/omnebula/internal/sandbox/openchami/openchamitest"
)

// The simulator's names for calls.
const (
	listGroups  = "smd GET /groups"
	createGroup = "smd POST /groups"
	resetSystem = "redfish POST /Systems/{id}/Actions/ComputerSystem.Reset"
	patchSystem = "redfish PATCH /Systems/{id}"
	createEntry = string(sim.BootService) + " POST /bootconfigurations"
)

// site is a simulated OpenCHAMI, with what its administrators can do.
type site struct {
	*sim.Server
	g     *WithT
	t     *testing.T
	stack sim.Stack
}

func newSite(t *testing.T, stack sim.Stack, nodes []sim.Node) *site {
	return &site{Server: openchamitest.Start(t, sim.Options{Nodes: nodes, Stack: stack}), g: NewWithT(t), t: t, stack: stack}
}

// busyNodes are on, running the site's own system.
func busyNodes(n int) []sim.Node {
	nodes := sim.Inventory(n)
	for i := range nodes {
		nodes[i].On = true
	}
	return nodes
}

var firstNode = sim.Inventory(1)[0]

func (s *site) at(path string) infrav1.OpenCHAMIURL { return infrav1.OpenCHAMIURL(s.URL() + path) }

func (s *site) connectionSpec() infrav1.OpenCHAMIConnectionSpec {
	spec := infrav1.OpenCHAMIConnectionSpec{
		Boot:     infrav1.OpenCHAMIBootEndpoint{Service: infrav1.OpenCHAMIBootService, URL: s.at(sim.BootServicePath)},
		Metadata: infrav1.OpenCHAMIMetadataEndpoint{Service: infrav1.OpenCHAMIMetadataService, URL: s.at(sim.MetadataPath)},
		BMC:      infrav1.OpenCHAMIBMCAccess{CA: string(s.CA())},
	}
	if s.stack == sim.BSS {
		spec.Boot = infrav1.OpenCHAMIBootEndpoint{Service: infrav1.OpenCHAMIBSS, URL: s.at(sim.BSSPath)}
		spec.Metadata = infrav1.OpenCHAMIMetadataEndpoint{Service: infrav1.OpenCHAMICloudInit, URL: s.at(sim.CloudInitPath)}
	}
	spec.Endpoint, spec.CA, spec.SecretRef.Name = s.URL(), string(s.CA()), "token"
	return spec
}

func poweredBy(method infrav1.PowerMethod) func(*rig) {
	return func(r *rig) {
		r.conn.Spec.Power.Method = method
		if method == infrav1.PowerControl {
			r.conn.Spec.Power.URL = r.site.at(sim.PowerPath)
		}
	}
}

// admin makes a call as the site's staff would.
func (s *site) admin(method, path, body string) {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.URL()+path, strings.NewReader(body))
	s.g.Expect(err).NotTo(HaveOccurred())
	request.Header.Set("Authorization", "Bearer "+s.Token())
	request.Header.Set("Content-Type", "application/json")
	response, err := s.Client().Do(request)
	s.g.Expect(err).NotTo(HaveOccurred())
	s.g.Expect(response.Body.Close()).To(Succeed())
	s.g.Expect(response.StatusCode).To(BeNumerically("<", 300))
}

func claimPath(xname string) string { return sim.SMDPath + "/groups/" + nodepool.Label(xname) }

func (s *site) claims() []sim.Group {
	return slices.DeleteFunc(s.Groups(), func(g sim.Group) bool { return g.ExclusiveGroup == "" })
}

func (s *site) entriesOf(xname string) []sim.BootEntry {
	return slices.DeleteFunc(s.BootEntries(), func(e sim.BootEntry) bool { return e.Name != nodepool.Label(xname) })
}

// switched lists the changes of a node's power.
func (s *site) switched(xname string) []sim.EventKind {
	var kinds []sim.EventKind
	for _, e := range s.Events(xname) {
		if e.Kind == sim.PoweredOn || e.Kind == sim.PoweredOff || e.Kind == sim.Restarted {
			kinds = append(kinds, e.Kind)
		}
	}
	return kinds
}

func (s *site) expectSwitched(xname string, kinds ...sim.EventKind) {
	s.t.Helper()
	s.g.Expect(s.switched(xname)).To(HaveExactElements(kinds))
}

// holdAt keeps the calls of a method from being served until the returned function is called.
func (s *site) holdAt(held string) (arrived *atomic.Int32, proceed func()) {
	arrived, gate := &atomic.Int32{}, make(chan struct{})
	s.Before(func(method string, _ *http.Request) {
		if method == held {
			arrived.Add(1)
			<-gate
		}
	})
	proceed = sync.OnceFunc(func() { close(gate) })
	s.t.Cleanup(proceed)
	return arrived, proceed
}
