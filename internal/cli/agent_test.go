package cli_test

import (
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/statedir"
)

func TestNothingElseActsOnAClusterWithASeedVM(t *testing.T) {
	const cluster = "{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: prod}}"
	g, root := NewWithT(t), t.TempDir()
	t.Setenv(statedir.Variable, root)
	t.Setenv("KUBECONFIG", filepath.Join(root, "none"))
	refusal := func(line string) error {
		_, err := run(t, line, cluster)
		return err
	}
	g.Expect(refusal("up -f - --abort --keep-seed")).To(MatchError(ContainSubstring("--keep-seed goes with --seed vm")))

	folder, err := statedir.Root(root).Cluster("default", "prod")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(statedir.Format[struct{}]{Kind: "SeedVM", Version: 1}.Write(folder.Path("seed-vm.json"), struct{}{})).To(Succeed())
	g.Expect(refusal("up -f - --abort --seed local")).To(MatchError(ContainSubstring("begun with --seed vm")))
	g.Expect(refusal("up -f - --abort")).To(MatchError(ContainSubstring("--yes")))
	g.Expect(refusal("delete cluster prod --yes")).To(MatchError(ContainSubstring("still has a seed VM")))
}

func TestTheAgentRunsOnlyInASeedVM(t *testing.T) {
	t.Setenv("ONEGATE_ENDPOINT", "")
	_, err := run(t, "agent --dir "+t.TempDir(), "")
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("this is no seed VM")))
}
