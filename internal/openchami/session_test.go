package openchami

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/progress"
	sim "github.com/omnebula/omnebula/internal/sandbox/openchami"
)

func troubleOf(s *Session) func() *progress.Wait {
	return func() *progress.Wait {
		_, err := s.Inventory()
		return progress.AsWait(err)
	}
}

// pollAgain returns an inventory that was read after the call began.
func pollAgain(g *WithT, s *Session) (inventory *Inventory) {
	asked := time.Now()
	g.Eventually(func() bool {
		var err error
		if inventory, err = s.Inventory(); err == nil && inventory.ReadAt.After(asked) {
			return true
		}
		s.PollWithin(0)
		return false
	}).Should(BeTrue())
	return inventory
}

func TestTenThousandNodesCostFourCallsAPoll(t *testing.T) {
	g := parallel(t)
	site, settings := simulated(t, 10_000)
	s, _ := polled(t, settings, onRequest)
	g.Eventually(s.Inventory).ShouldNot(BeNil())
	g.Expect(site.Calls()).To(HaveKeyWithValue("smd DELETE /groups/{label}", 1))
	g.Expect(site.Calls().Total()).To(Equal(4 + 1))

	inventory, _ := s.Inventory()
	g.Expect(inventory.Nodes).To(HaveLen(10_000))
	site.ResetCalls()
	for _, node := range inventory.Nodes[:500] {
		g.Expect(s.Installation()).NotTo(BeEmpty())
		found, _ := inventory.Node(node.XName)
		g.Expect(found.MACs()).To(HaveLen(2))
	}
	g.Expect(site.Calls()).To(BeEmpty())
	g.Expect(s.Node(t.Context(), inventory.Nodes[0].XName)).To(Equal(inventory.Nodes[0]))
	g.Expect(site.Calls().Total()).To(Equal(3))
}

func TestChangesAreToldByNode(t *testing.T) {
	for _, service := range []infrav1.OpenCHAMIBootServiceName{infrav1.OpenCHAMIBootService, infrav1.OpenCHAMIBSS} {
		t.Run(string(service), func(t *testing.T) {
			g, ctx := parallel(t), t.Context()
			site, settings := simulated(t, 6)
			if service == infrav1.OpenCHAMIBSS {
				settings.Boot = infrav1.OpenCHAMIBootEndpoint{Service: service, URL: infrav1.OpenCHAMIURL(site.URL())}
			}
			s, told := polled(t, settings, onRequest)
			nodes := pollAgain(g, s).Nodes
			pollAgain(g, s)
			g.Expect(told.all()).To(BeEmpty())

			site.SetEnabled(nodes[0].XName, false)
			g.Expect(s.CreateGroup(ctx, Group{Label: "claim", ExclusiveGroup: "set", Members: []string{nodes[1].XName}})).To(Succeed())
			g.Expect(s.Boot().Put(ctx, BootEntry{Name: "e", Owner: "us", MACs: nodes[2].MACs(), Kernel: "http://k"})).To(Succeed())
			inventory := pollAgain(g, s)
			g.Eventually(func() []string { return sorted(told.all()) }).Should(ConsistOf("claim", nodes[0].XName, nodes[1].XName, nodes[2].XName))
			holder, _ := inventory.Holder(nodes[1].XName, "set")
			g.Expect(holder.Label).To(Equal("claim"))
			g.Expect(Owned(inventory.BootEntries(nodes[2].XName), "us")).To(HaveLen(1))

			pollAgain(g, s)
			seen := len(told.all())
			g.Expect(s.SetTags(ctx, "claim", []string{"unwiped"})).To(Succeed())
			pollAgain(g, s)
			g.Eventually(func() []string { return told.all()[seen:] }).Should(ConsistOf("claim", nodes[1].XName))
		})
	}
}

func TestAnOutageHidesTheInventoryUntilItEnds(t *testing.T) {
	g := parallel(t)
	site, settings := simulated(t, 1)
	s, _ := polled(t, settings, brisk)
	for service, name := range map[sim.Service]string{sim.SMD: "SMD", sim.BootService: "boot-service"} {
		site.SetDown(service, true)
		g.Eventually(troubleOf(s)).Should(And(Not(BeNil()), HaveField("Reason", shared.UnreachableReason), HaveField("Message", HavePrefix(name))))
		site.SetDown(service, false)
		g.Eventually(s.Inventory).ShouldNot(BeNil())
	}
}

func TestAnAccountThatCannotReleaseIsNotUsed(t *testing.T) {
	g := parallel(t)
	var admin atomic.Bool
	s, _ := polled(t, served(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method == http.MethodDelete && admin.Load():
			answer(404, `{"detail":"no such group."}`)(w, r)
		case r.Method == http.MethodDelete:
			answer(403, "denied")(w, r)
		case strings.HasSuffix(r.URL.Path, "/Components"):
			answer(200, `{"Components":[]}`)(w, r)
		default:
			answer(200, `[]`)(w, r)
		}
	}), brisk)
	g.Eventually(troubleOf(s)).Should(And(HaveField("Reason", shared.AuthenticationFailedReason), HaveField("Message", ContainSubstring("never release"))))
	admin.Store(true)
	g.Eventually(s.Inventory).ShouldNot(BeNil())
}

func TestReadWritesNothing(t *testing.T) {
	g := parallel(t)
	site, settings := simulated(t, 3)
	g.Expect(readOnce(t.Context(), settings)).To(HaveField("Nodes", HaveLen(3)))
	g.Expect(site.Calls().Writes()).To(BeZero())
}

func TestALostCreationIsNotRepeatedUnasked(t *testing.T) {
	g, ctx := parallel(t), t.Context()
	site, settings := simulated(t, 1)
	store, node := unpolled(t, settings).Boot(), Node{XName: first}
	g.Expect(store.Find(ctx, node)).To(BeEmpty())
	g.Expect(site.LoseReplies(string(sim.BootService)+" POST /bootconfigurations", 1)).To(Succeed())
	g.Expect(store.Put(ctx, BootEntry{Name: "e", Owner: "us", Hosts: []string{first}, Kernel: "http://k"})).To(failWith(Unanswered, "boot-service"))
	g.Expect(store.Find(ctx, node)).To(ConsistOf(HaveField("Owner", "us")))
}
