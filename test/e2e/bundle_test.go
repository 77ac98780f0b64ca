package e2e_test

import (
	"context"
	"io"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/internal/bundle"
	"github.com/omnebula/omnebula/internal/bundle/bundletest"
	"github.com/omnebula/omnebula/internal/localcluster"
	"github.com/omnebula/omnebula/internal/programs"
	"github.com/omnebula/omnebula/internal/release"
	"github.com/omnebula/omnebula/internal/sandbox"
	"github.com/omnebula/omnebula/test/e2e/framework"
)

// writeBundle packs the real manifests of core, the operator and our providers, and the sandbox's stand-in for
// cert-manager. Its images are random bytes, since a sandbox runs programs in their place.
func writeBundle(ctx context.Context, path string) []release.Provider {
	GinkgoHelper()
	sources := bundletest.NewSources(GinkgoTB(), release.DefaultVersion)
	core, err := release.Core(ctx)
	Expect(err).NotTo(HaveOccurred())
	providers, err := release.Providers(release.Options{})
	Expect(err).NotTo(HaveOccurred())
	providers = append(providers, core)
	Expect(release.WriteRepository(sources.Dist, providers)).To(Succeed())
	sources.Core = filepath.Join(sources.Dist, core.Label(), core.Version)
	operator, err := release.Operator(ctx)
	Expect(err).NotTo(HaveOccurred())
	sources.Serve(bundle.OperatorURL, operator)
	const certManagerVersion = "v1.0.0"
	sources.Serve(bundle.CertManagerURL, localcluster.CertManager(certManagerVersion))
	for _, image := range localcluster.CertManagerImages(certManagerVersion) {
		sources.Publish(image, sources.RandomImage())
	}
	Expect(bundle.Create(ctx, path, sources.Contents, io.Discard)).NotTo(BeZero())
	return providers
}

// expectImagesFrom checks that the cluster has that many Deployments, each with an image that the registry holds.
func expectImagesFrom(ctx context.Context, registry *bundletest.Registry, c client.Client, count int) {
	GinkgoHelper()
	var deployments appsv1.DeploymentList
	Expect(c.List(ctx, &deployments)).To(Succeed())
	Expect(deployments.Items).To(HaveLen(count))
	for _, deployment := range deployments.Items {
		image := deployment.Spec.Template.Spec.Containers[0].Image
		Expect(image).To(HavePrefix(registry.Host + "/omnebula/"))
		Expect(registry.Get(image)).NotTo(BeNil())
	}
}

var _ = Describe("A bundle", func() {
	It("installs the operator, and through it the providers, from a registry with a private CA and a password", func(ctx SpecContext) {
		registry, dir := bundletest.NewRegistry(GinkgoTB()), GinkgoT().TempDir()
		providers := writeBundle(ctx, filepath.Join(dir, "omnebula.tar"))

		omnebula, err := programs.Find(programs.Omnebula)
		Expect(err).NotTo(HaveOccurred())
		Expect(os.WriteFile(filepath.Join(dir, "ca.pem"), []byte(registry.CA), 0o600)).To(Succeed())
		printed, err := framework.Command{Program: omnebula, Dir: dir, Stdin: bundletest.Password, Args: []string{
			"bundle", "push", "omnebula.tar", registry.Host + "/omnebula", "--ca-file=ca.pem", "--username=" + bundletest.User, "--password-stdin",
			"--config-secret=capi-operator-system/registry", "--manifests=install",
		}}.Run(ctx)
		Expect(err).NotTo(HaveOccurred())

		gapped := framework.StartSandbox(ctx, sandbox.Options{Empty: true})
		kubectl := func(stdin string, args ...string) {
			GinkgoHelper()
			Expect(gapped.Kubectl(ctx, stdin, args...)).Error().NotTo(HaveOccurred())
		}
		kubectl("", "apply", "--server-side", "-f", filepath.Join(dir, "install", "operator.yaml"))
		kubectl("", "-n", "capi-operator-system", "wait", "--for=condition=Available", "deployment", "--all", "--timeout="+framework.Patience.String())
		kubectl("", "-n", "capi-operator-system", "create", "secret", "generic", "registry",
			"--from-literal=OCI_USERNAME="+bundletest.User, "--from-literal=OCI_PASSWORD="+bundletest.Password)
		kubectl(printed, "apply", "--server-side", "-f", "-")
		kubectl("", "wait", "--for=condition=Ready", "--all-namespaces", "--all", "--timeout="+framework.Patience.String(),
			"coreproviders,infrastructureproviders,bootstrapproviders,controlplaneproviders,addonproviders")
		expectImagesFrom(ctx, registry, gapped.Client, len(providers)+1)
	})

	It("is the only source that up needs for a cluster that manages itself", Label("pivot"), func(ctx SpecContext) {
		registry, u := bundletest.NewRegistry(GinkgoTB()), initAsNewcomer(ctx, "gapped")
		providers := writeBundle(ctx, filepath.Join(u.dir, "omnebula.tar"))
		Expect(os.WriteFile(filepath.Join(u.dir, "ca.pem"), []byte(registry.CA), 0o600)).To(Succeed())
		u.environ = append(u.environ, "OMNEBULA_MIRROR=", "OMNEBULA_CERT_MANAGER=", "OMNEBULA_REGISTRY_PASSWORD="+bundletest.Password)

		Expect(u.up(ctx, "--bundle=omnebula.tar", "--registry="+registry.Host+"/omnebula", "--registry-ca-file=ca.pem",
			"--registry-username="+bundletest.User)).To(ContainSubstring("is up, and manages itself"))

		const operatorAndCertManager = 4
		expectImagesFrom(ctx, registry, box.Through(filepath.Join(u.dir, "kubeconfig")).Client, len(providers)+operatorAndCertManager)
		Expect(u.run(ctx, "delete", "cluster", "gapped", "--kubeconfig", "kubeconfig", "--bundle=omnebula.tar",
			"--yes", "--timeout", upPatience.String())).Error().NotTo(HaveOccurred())
		u.expectNothing(ctx)
	})
})
