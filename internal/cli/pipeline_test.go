package cli_test

import (
	"bytes"
	"encoding/base64"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/cli"
	omnisim "github.com/omnebula/omnebula/internal/sandbox/omni"
)

const pipelineCluster = `apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: prod}
spec: {controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: OmniControlPlane, name: prod}}
---
apiVersion: controlplane.cluster.x-k8s.io/v1alpha1
kind: OmniControlPlane
metadata: {name: prod}
spec:
  connectionRef: {name: omni}
  version: v1.34.3
  talos: {version: v1.12.6}
  machineTemplate: {spec: {infrastructureRef: {apiGroup: example.com, kind: Template, name: vm}}}
---
{apiVersion: example.com/v1, kind: Template, metadata: {name: vm}}
`

func TestPipelineExitCodes(t *testing.T) {
	server, err := omnisim.Start(t.Context(), omnisim.Options{})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(server.Close)
	t.Setenv("OMNI_ENDPOINT", server.Endpoint())
	t.Setenv("OMNI_CA_BASE64", base64.StdEncoding.EncodeToString(server.CA()))

	invalid := strings.Replace(pipelineCluster, "v1.34.3", "1.34.3", 1)
	two := pipelineCluster + "---\n" + strings.ReplaceAll(pipelineCluster, "prod", "test")
	for _, c := range []struct {
		args, stdin string
		noKey       bool
		code        int
		output      string
	}{
		{args: "validate -f -", stdin: "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}", output: "Valid: checked 1 object"},
		{args: "validate -f -", stdin: invalid, code: 1, output: "<stdin>:11: OmniControlPlane prod: spec.version"},
		{args: "validate -f -", stdin: "a: [", code: 1, output: "invalid YAML"},
		{args: "validate -f -", code: 2, output: "there are no manifests"},
		{args: "validate -f absent.yaml", code: 2, output: "absent.yaml: no such file"},
		{args: "validate prod.yaml", code: 2, output: "with -f"},
		{args: "render -f - -n team", stdin: pipelineCluster, output: "name: team_prod"},
		{args: "render -f -", stdin: invalid, code: 1, output: "Found 1 error."},
		{args: "render -f -", stdin: two, code: 2, output: "choose default/prod or default/test"},
		{args: "render -f - --cluster test", stdin: two, output: "name: default_test"},
		{args: "render -f - --cluster other", stdin: two, code: 2, output: "no Cluster other with"},
		{args: "diff -f -", stdin: pipelineCluster, code: 1, output: "create Cluster default_prod"},
		{args: "diff -f - -o json", stdin: pipelineCluster, code: 1, output: `"action": "add"`},
		{args: "diff -f -", stdin: pipelineCluster, noKey: true, code: 2, output: "set OMNI_SERVICE_ACCOUNT_KEY"},
		{args: "diff -f -", stdin: invalid, code: 2, output: "Omni was not asked"},
		{args: "diff --bogus", code: 2, output: "unknown flag"},
	} {
		t.Run(c.args, func(t *testing.T) {
			if t.Setenv("OMNI_SERVICE_ACCOUNT_KEY", server.ServiceAccountKey()+"\r\n"); c.noKey {
				t.Setenv("OMNI_SERVICE_ACCOUNT_KEY", "")
			}
			var output bytes.Buffer
			root := cli.New()
			root.SetArgs(strings.Fields(c.args))
			root.SetIn(strings.NewReader(c.stdin))
			root.SetOut(&output)
			root.SetErr(&output)
			code := cli.ExitCode(root.ExecuteContext(t.Context()))
			g := NewWithT(t)
			g.Expect(output.String()).To(ContainSubstring(c.output))
			g.Expect(code).To(Equal(c.code))
		})
	}
}
