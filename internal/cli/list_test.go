package cli_test

import (
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/OpenNebula/one/src/oca/go/src/goca"
	. "github.com/onsi/gomega"

	one "github.com/omnebula/omnebula/internal/opennebula"
	"github.com/omnebula/omnebula/internal/record"
	sim "github.com/omnebula/omnebula/internal/sandbox/opennebula"
)

func TestListReadsRecordsOfAnyContent(t *testing.T) {
	g := NewWithT(t)
	server := httptest.NewServer(sim.New(sim.Options{}))
	t.Cleanup(server.Close)
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "absent"))
	t.Setenv("ONE_XMLRPC", server.URL)
	t.Setenv("ONE_AUTH", sim.TenantAuth)
	t.Setenv("ONE_CA_BASE64", "")
	g.Expect(run(t, "list --opennebula", "")).To(HavePrefix("No clusters"))
	g.Expect(run(t, "list --opennebula -o json", "")).To(MatchJSON(`{"items": []}`))

	for name, body := range map[string]string{
		"a_prod": `{"formatVersion":1,"namespace":"a","name":"prod","state":"RUNNING","kubernetesVersion":"v1.34.3","management":"self","networks":["private"],
			"groups":[{"role":"control-plane","size":3},{"role":"workers","size":2},{"role":"workers","size":5}]}`,
		"b_odd":    `{"formatVersion":1,"namespace":"b","name":"o\u001b[2J\n\td\u202ed"}`,
		"c_future": `{"formatVersion":2,"name":{}}`,
		"d_notes":  "not JSON",
	} {
		text, err := one.Template{}.With("NAME", name).With("BODY", body).XML()
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(goca.NewDefaultClient(goca.OneConfig{Endpoint: server.URL, Token: sim.TenantAuth}).
			CallContext(t.Context(), "one.document.allocate", text, record.DocumentType)).NotTo(BeNil())
	}
	g.Expect(run(t, "list --opennebula", "")).To(And(
		MatchRegexp(`\na +prod +RUNNING +v1.34.3 +- +3 +7 +self +-\n`), MatchRegexp(`\nb +o\[2Jdd +-`),
		MatchRegexp(`c_future +UNREADABLE`), ContainSubstring("version 2"), MatchRegexp(`d_notes +UNREADABLE`)))
	g.Expect(run(t, "list --opennebula -o wide -n a", "")).To(And(MatchRegexp(`private +- +\d +tenant`), Not(ContainSubstring("2Jdd"))))
	g.Expect(run(t, "list --opennebula -o yaml", "")).To(And(ContainSubstring("state: RUNNING"), ContainSubstring("unreadable: ")))

	t.Setenv("ONE_AUTH", "tenant:hunter2")
	for line, want := range map[string]string{
		"list":                                "or ask OpenNebula with --opennebula",
		"list -o xml":                         "choose text, wide",
		"list --one-xmlrpc " + server.URL:     "need --opennebula",
		"list --opennebula --context a":       "either",
		"list --opennebula --one-xmlrpc oned": "set ONE_XMLRPC",
		"list --opennebula":                   "authenticated",
	} {
		_, err := run(t, line, "")
		g.Expect(err).To(MatchError(And(ContainSubstring(want), Not(ContainSubstring("hunter2")))), line)
	}
}
