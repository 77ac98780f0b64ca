package cli_test

import (
	"os"
	"testing"

	. "github.com/onsi/gomega"
)

func TestUpRefusesBeforeItMakesAnything(t *testing.T) {
	state := t.TempDir()
	t.Setenv("OMNEBULA_STATE", state)
	const cluster = "{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: a, namespace: prod}, spec: {paused: true}}"
	for _, c := range []struct{ args, stdin, cause string }{
		{args: "cluster.yaml", cause: "with -f"},
		{args: "-f - --seed kind", cause: "local, kubeconfig or vm"},
		{args: "-f - --kubeconfig out", cause: "--write-kubeconfig"},
		{args: "-f - --timeout -1s", cause: "negative"},
		{args: "-f -", stdin: "a: [", cause: "invalid YAML"},
		{args: "-f - --abort", cause: "no Cluster"},
		{args: "-f - -n test", stdin: cluster, cause: "is in namespace prod"},
		{args: "-f -", stdin: cluster, cause: "spec.paused"},
	} {
		g := NewWithT(t)
		_, err := run(t, "up "+c.args, c.stdin)
		g.Expect(err).To(MatchError(ContainSubstring(c.cause)))
		g.Expect(os.ReadDir(state)).To(BeEmpty())
	}
	NewWithT(t).Expect(run(t, "up -f - --abort", cluster)).To(ContainSubstring("nothing to abort"))
}
