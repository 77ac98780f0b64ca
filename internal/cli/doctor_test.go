package cli_test

import (
	"encoding/json"
	"net/http/httptest"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/cli"
	"github.com/omnebula/omnebula/internal/doctor"
	sim "github.com/omnebula/omnebula/internal/sandbox/opennebula"
)

func TestDoctorExitCodes(t *testing.T) {
	server := httptest.NewServer(sim.New(sim.Options{}))
	t.Cleanup(server.Close)
	absent := filepath.Join(t.TempDir(), "absent")
	t.Setenv("KUBECONFIG", absent)
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	t.Setenv("ONE_XMLRPC", server.URL)
	connection := `{apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1, kind: OpenNebulaConnection, metadata: {name: one},
  spec: {endpoint: "` + server.URL + `", secretRef: {name: one}}}`
	for _, c := range []struct {
		args, stdin, auth string
		code              int
		output            string
	}{
		{args: "-f - -n prod", stdin: connection, auth: sim.TenantAuth, output: "OpenNebulaConnection prod/one\n  pass"},
		{args: "-f -", stdin: connection, auth: "tenant:hunter2", code: 1, output: "fix: put a valid credential"},
		{args: "-f -", stdin: connection, code: 1, output: "set ONE_XMLRPC and ONE_AUTH"},
		{args: "-f -", stdin: "a: [", code: 2, output: "invalid YAML"},
		{args: "-f -", code: 2, output: "nothing to check"},
		{args: "-f " + absent, code: 2, output: absent},
		{args: "-f - --context a", code: 2, output: "either manifests"},
		{args: "prod.yaml", code: 2, output: "with -f"},
		{args: "", code: 2, output: "--kubeconfig"},
		{args: "--kubeconfig " + absent, code: 2, output: absent},
	} {
		g := NewWithT(t)
		t.Setenv("ONE_AUTH", c.auth)
		output, err := run(t, "doctor "+c.args, c.stdin)
		g.Expect(cli.ExitCode(err)).To(Equal(c.code), output)
		g.Expect(output).To(And(ContainSubstring(c.output), Not(ContainSubstring("hunter2")), Not(ContainSubstring("\x1b"))))
	}

	g := NewWithT(t)
	output, err := run(t, "doctor -f - -o json", connection)
	g.Expect(cli.ExitCode(err)).To(Equal(1))
	var report doctor.Report
	g.Expect(json.Unmarshal([]byte(output), &report)).To(Succeed())
	g.Expect(report.Results).To(ConsistOf(And(HaveField("Check", doctor.ConnectionCheck), HaveField("Status", doctor.Fail))))
}
