package e2e_test

import (
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "sigs.k8s.io/cluster-api/util/yaml"

	"github.com/omnebula/omnebula/internal/dist"
	"github.com/omnebula/omnebula/internal/programs"
	"github.com/omnebula/omnebula/internal/release"
)

var _ = Describe("The GitOps example", Ordered, func() {
	var distDir, repository string
	build := func(ctx SpecContext, path ...string) string {
		GinkgoHelper()
		manifest, err := box.Kubectl(ctx, "", "kustomize", filepath.Join(path...))
		Expect(err).NotTo(HaveOccurred())
		return manifest
	}

	BeforeAll(func(ctx SpecContext) {
		distDir, repository = writeDist(ctx, dist.Options{Version: release.DefaultVersion, Registry: "registry.example.com/omnebula"}), GinkgoT().TempDir()
		checkout, err := programs.Checkout()
		Expect(err).NotTo(HaveOccurred())
		Expect(os.CopyFS(repository, os.DirFS(filepath.Join(checkout, "examples")))).To(Succeed())
		Expect(os.Link(filepath.Join(distDir, dist.OperatorDir, release.OperatorFile),
			filepath.Join(repository, "gitops", "operator", release.OperatorFile))).To(Succeed())
	})

	It("has the release's provider objects, which the operator's CRDs and webhooks accept", func(ctx SpecContext) {
		manifest := build(ctx, repository, "gitops", "providers")
		Expect(manifest).To(BeComparableTo(build(ctx, distDir, dist.OperatorDir, string(release.FetchOCI))))
		// The sandbox has objects of these names. Unlike apply, replace mixes in none of their fields.
		Expect(box.Kubectl(ctx, manifest, "replace", "--dry-run=server", "--validate=strict", "--filename=-")).
			To(ContainSubstring("infrastructureprovider.operator.cluster.x-k8s.io/omnebula replaced (server dry run)"))
	})

	DescribeTable("points at folders that kustomize builds", func(ctx SpecContext, tool string, field ...string) {
		objects, err := utilyaml.ToUnstructured([]byte(build(ctx, repository, "gitops", tool)))
		Expect(err).NotTo(HaveOccurred())
		var manifests []string
		for _, object := range objects {
			path, _, err := unstructured.NestedString(object.Object, field...)
			Expect(err).NotTo(HaveOccurred())
			manifests = append(manifests, build(ctx, repository, path))
		}
		Expect(manifests).To(ConsistOf(ContainSubstring(release.OperatorImage), ContainSubstring("\nkind: CoreProvider\nmetadata:")))
	},
		Entry("for Flux", "flux", "spec", "path"),
		Entry("for Argo CD", "argocd", "spec", "source", "path"),
	)
})
