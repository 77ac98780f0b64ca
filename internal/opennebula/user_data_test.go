package opennebula

import (
	"net/http/httptest"
	"testing"

	"github.com/OpenNebula/one/src/oca/go/src/goca"
	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/connection"
	sim "github.com/omnebula/omnebula/internal/sandbox/opennebula"
)

func TestBlankingKeepsTheFilesOfAnAdministratorsTemplate(t *testing.T) {
	g, cloud := NewWithT(t), sim.New(sim.Options{})
	server := httptest.NewServer(cloud)
	t.Cleanup(server.Close)
	made := func(auth, method string, args ...any) int {
		response, err := goca.NewClient(goca.OneConfig{Endpoint: server.URL, Token: auth}, server.Client()).CallContext(t.Context(), method, args...)
		g.Expect(err).NotTo(HaveOccurred())
		return response.BodyInt()
	}
	base := made(sim.AdminAuth, "one.template.allocate", `NAME=files
CPU=1
MEMORY=64
CONTEXT=[FILES="/srv/ca.pem",USER_DATA=c2VjcmV0]`)
	g.Expect(cloud.ShareTemplate(base)).To(Succeed())
	id := made(sim.TenantAuth, "one.template.instantiate", base, "vm", true, "", false)
	session, err := Open(connection.Settings{Endpoint: server.URL, Credential: sim.TenantAuth}, DefaultTiming, func(...string) {})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(session.Close)

	g.Expect(session.BlankUserData(t.Context(), id)).To(Succeed())
	vm, _ := cloud.VM(id)
	g.Expect(vm.Template.Vector("CONTEXT")).To(And(HaveKeyWithValue("USER_DATA", ""), HaveKeyWithValue("FILES", "/srv/ca.pem")))
}
