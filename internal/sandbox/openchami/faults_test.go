package openchami_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/sandbox/openchami"
)

const (
	groups         = openchami.SMDPath + "/groups"
	configurations = openchami.BootServicePath + "/bootconfigurations"
)

// claim asks for the first node.
func claim(label string) string {
	return fmt.Sprintf(`{"label":%q,"exclusiveGroup":"capi","members":{"ids":[%q]}}`, label, first)
}

func TestOneOfManyClaimsWins(t *testing.T) {
	r := newRig(t, openchami.Options{Nodes: openchami.Inventory(1)})
	statuses := make([]int, 16)
	var rivals sync.WaitGroup
	for i := range statuses {
		rivals.Go(func() {
			got, _ := r.try("POST", groups, claim(fmt.Sprint("m", i)))
			statuses[i] = got.status
		})
	}
	rivals.Wait()
	r.Expect(statuses).To(And(ContainElement(http.StatusCreated), HaveEach(BeElementOf(http.StatusCreated, http.StatusConflict))))
	r.Expect(r.Groups()).To(HaveLen(2), "the pool and one claim")
}

func TestLostReplyLeavesADuplicate(t *testing.T) {
	r := newRig(t, openchami.Options{Nodes: openchami.Inventory(2)})
	const method, entry = "boot-service POST /bootconfigurations", `{"metadata":{"name":"m"},"spec":{"hosts":["` + first + `"],"kernel":"/k"}}`
	before := r.Dump()
	r.Expect(r.LoseReplies("POST /bootconfigurations", 1)).To(MatchError(ContainSubstring(method)))
	r.Expect(r.LoseReplies(method, 1)).To(Succeed())
	r.Expect(r.try("POST", configurations, entry)).Error().To(HaveOccurred())
	r.want(http.StatusCreated, "POST", configurations, entry)
	r.Expect(r.Calls()).To(Equal(openchami.Calls{method: 2}))
	r.Expect(r.Dump()).NotTo(Equal(before))

	for _, e := range r.BootEntries() {
		if e.Name == "m" {
			r.want(http.StatusOK, "DELETE", configurations+"/"+e.UID, "")
		}
	}
	written, deleted := openchami.Event{Kind: openchami.EntryWritten, Detail: "m"}, openchami.Event{Kind: openchami.EntryDeleted, Detail: "m"}
	r.Expect(r.Events(first)).To(HaveExactElements(written, written, deleted, deleted))
	r.Expect(r.Events(second)).To(BeEmpty())
	r.Expect(r.Dump()).To(Equal(before))
}

func TestRediscoveryEmptiesClaims(t *testing.T) {
	r := newRig(t, openchami.Options{Nodes: openchami.Inventory(2)})
	uuid := func() string {
		return decode[struct{ UUID string }](r, r.want(http.StatusOK, "GET", openchami.SMDPath+"/Inventory/ComponentEndpoints/"+first, "")).UUID
	}
	r.want(http.StatusCreated, "POST", groups, claim("m"))
	before := uuid()
	r.Rediscover()
	r.Expect(r.Groups()).To(HaveExactElements(HaveField("Members.IDs", HaveLen(2)), And(HaveField("Label", "m"), HaveField("Members.IDs", BeEmpty()))))
	r.Expect(uuid()).NotTo(BeElementOf(before, r.Host(first).UUID))
	r.Expect(r.Dump().Components).To(HaveEach(HaveField("Arch", "")))
	r.want(http.StatusCreated, "POST", groups, claim("rival"))
}

func TestCopiesLagByTheInterval(t *testing.T) {
	clock := newClock()
	nodes := openchami.Inventory(2)
	r := newRig(t, openchami.Options{Nodes: nodes[:1], SyncInterval: 5 * time.Minute, Now: clock.now})
	r.AddNodes(nodes[1])
	r.Expect(r.Script(second)).To(HaveSuffix("halt\n"))
	clock.advance(5 * time.Minute)
	r.Expect(r.Script(second)).To(ContainSubstring(openchami.SiteKernel))
}

func TestGatewayAndOutages(t *testing.T) {
	r := newRig(t, openchami.Options{})
	r.SetDown(openchami.SMD, true)
	r.want(http.StatusServiceUnavailable, "GET", groups, "")
	r.want(http.StatusOK, "GET", configurations, "")
	r.SetDown(openchami.SMD, false)

	old := r.Token()
	r.ExpireTokens()
	r.Expect(r.want(http.StatusUnauthorized, "GET", groups, "", "Authorization", "Bearer "+old)).To(Equal("token is expired\n"))
	r.want(http.StatusUnauthorized, "GET", groups, "", "Authorization", "Bearer guess")
	r.want(http.StatusOK, "GET", groups, "")

	byAddress, err := r.Client().Get(strings.Replace(r.URL(), "localhost", "127.0.0.1", 1) + configurations)
	if err == nil {
		_ = byAddress.Body.Close()
		t.Error("the gateway answered without its name")
	}
}

func TestTenThousandNodesAreDistinct(t *testing.T) {
	const count = 10_000
	nodes := openchami.Inventory(count)
	r := newRig(t, openchami.Options{Nodes: nodes})
	macs := map[string]bool{}
	for _, nic := range decode[[]struct{ MACAddress string }](r, r.want(http.StatusOK, "GET", openchami.SMDPath+"/Inventory/EthernetInterfaces", "")) {
		macs[nic.MACAddress] = true
	}
	r.Expect(macs).To(HaveLen(2 * count))
	r.Expect(r.Dump().Components).To(HaveLen(count))
	last := nodes[count-1].Xname
	r.Expect(r.Script(last)).To(ContainSubstring("Booting " + last))
}
