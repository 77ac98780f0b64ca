package e2e_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/tools/clientcmd"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/omnebula/omnebula/internal/programs"
	"github.com/omnebula/omnebula/internal/release"
	"github.com/omnebula/omnebula/test/e2e/framework"
)

var _ = Describe("The catalog pipeline", Ordered, func() {
	const (
		profileFile, clusterFile = "profiles/standard.yaml", "clusters/web.yaml"
		differences              = "Cluster "
	)
	var (
		repository *catalogRepository
		cluster    *framework.Cluster
		runners    = map[string]ciRunner{"GitLab": (*catalogRepository).gitLab, "GitHub": (*catalogRepository).gitHub}
	)
	machinesOf := func(ctx context.Context, group string) (names []string) {
		for _, machine := range cluster.Machines(ctx) {
			if machine.Labels[clusterv1.ClusterTopologyMachineDeploymentNameLabel] == group {
				names = append(names, machine.Name)
			}
		}
		return names
	}
	expectNoDifference := func(ctx context.Context) {
		GinkgoHelper()
		for system, run := range runners {
			Expect(run(repository, ctx, mergeRequest)).To(And(ContainSubstring("1 Omni template"), Not(ContainSubstring(differences))), system)
		}
	}

	BeforeAll(func(ctx SpecContext) {
		cluster = box.Cluster(box.NewNamespace(ctx, "catalog"), "web")
		repository = newCatalogRepository(ctx, cluster.Namespace)
	})

	It("shows a new cluster in a merge request, and only validates a fork's", func(ctx SpecContext) {
		for system, run := range runners {
			Expect(run(repository, ctx, mergeRequest)).To(ContainSubstring("1 new: for node group apps"), system)
			Expect(run(repository, ctx, forkRequest)).To(And(ContainSubstring("Valid"), Not(ContainSubstring(differences))), system)
		}
		Expect(box.Exists(ctx, cluster.Object())).To(BeFalse())
	})

	It("lets the doctor check the cluster's files against the back ends", func(ctx SpecContext) {
		DeferCleanup(repository.edit(clusterFile, "value: private", "value: privat"))
		const script = `sh install-tools.sh; tools/omnebula profile build -f profiles | tools/omnebula doctor -f - -f connections -f clusters`
		report, err := runCIScript(ctx, repository.checkout(), script, box.Env.Variables)
		Expect(err).To(MatchError(ContainSubstring("exit status 1")))
		Expect(report).To(And(MatchRegexp(`fail .*privat\b`), ContainSubstring("OpenNebulaMachineTemplate default/web-batch-")))
	})

	It("makes the cluster on a merge, with an administrator's rights, and then finds no difference", func(ctx SpecContext) {
		Expect(repository.gitLab(ctx, merge)).To(ContainSubstring("serviceplan.addons.cluster.x-k8s.io/workspace-1 serverside-applied\n"))
		cluster.WaitAvailable(ctx, framework.Size{ControlPlane: 1, Workers: 2})
		expectNoDifference(ctx)
	})

	It("lets a tenant read the kubeconfig and change the cluster, and not read a credential", func(ctx SpecContext) {
		asTenant := func(args ...string) (string, error) {
			return box.Kubectl(ctx, "", append(args, "--namespace", cluster.Namespace, "--as=alice", "--as-group=oidc:team-a")...)
		}
		Eventually(ctx, func() (string, error) { return asTenant("get", "secret", "web-kubeconfig") }).Should(ContainSubstring("web-kubeconfig"))
		Expect(asTenant("get", "secret", "omni")).Error().To(MatchError(ContainSubstring("Forbidden")))
		const scale = `[{"op": "replace", "path": "/spec/topology/workers/machineDeployments/0/replicas", "value": 3}]`
		Expect(asTenant("patch", "cluster", "web", "--type=json", "--patch", scale, "--dry-run=server")).To(ContainSubstring("patched"))
		Expect(asTenant("patch", "cluster", "web", "--type=merge", `--patch={"spec": {"paused": true}}`, "--dry-run=server")).
			Error().To(MatchError(ContainSubstring("a tenant cannot")))
	})

	It("says which machines an upgrade would replace", func(ctx SpecContext) {
		DeferCleanup(repository.edit(clusterFile, "v1.34.3", "v1.35.0"))
		Expect(repository.gitHub(ctx, mergeRequest)).To(And(
			MatchRegexp(`reconfigure +%s .*Kubernetes 1.34.3 -> 1.35.0`, machinesOf(ctx, "")[0]),
			MatchRegexp(`replace +%s .*not "v1.35.0"`, machinesOf(ctx, "apps")[0]),
			MatchRegexp(`replace +%s .*not "v1.35.0"`, machinesOf(ctx, "batch")[0])))
	})

	It("foretells what an edit to a flavour and a count does", func(ctx SpecContext) {
		controlPlane, apps, batch := machinesOf(ctx, "")[0], machinesOf(ctx, "apps")[0], machinesOf(ctx, "batch")[0]
		repository.edit(profileFile, "memory: 8Gi", "memory: 6Gi")
		repository.edit(clusterFile, "class: small, replicas: 1", "class: small, replicas: 2")
		for system, run := range runners {
			Expect(run(repository, ctx, mergeRequest)).To(And(
				MatchRegexp(`replace +%s .*OpenNebulaMachineTemplate changes in memory\n`, batch), ContainSubstring("1 new: for node group apps"),
				Not(ContainSubstring(apps)), Not(ContainSubstring(controlPlane))), system)
		}

		Expect(repository.gitHub(ctx, merge)).To(ContainSubstring("cluster.cluster.x-k8s.io/web serverside-applied\n"))
		Eventually(ctx, machinesOf).WithArguments("batch").ShouldNot(ContainElement(batch))
		cluster.WaitAvailable(ctx, framework.Size{ControlPlane: 1, Workers: 3})
		Expect(machinesOf(ctx, "apps")).To(ContainElement(apps))
		Expect(machinesOf(ctx, "")).To(ConsistOf(controlPlane))
		expectNoDifference(ctx)
	})

	DescribeTable("fails", func(ctx SpecContext, event ciEvent, file, old, replacement, cause string) {
		DeferCleanup(repository.edit(file, old, replacement))
		for system, run := range runners {
			_, err := run(repository, ctx, event)
			Expect(err).To(MatchError(MatchRegexp(cause)), system)
		}
	},
		Entry("on a mistyped flavour", forkRequest, clusterFile, "class: medium", "class: meduim", `clusters/web.yaml:18: .*meduim.*small, medium`),
		Entry("on a faulty profile", merge, profileFile, "memory: 4Gi", "memory: lots", `profiles/standard.yaml:\d+: `),
		Entry("on a change that the cluster would refuse", mergeRequest, profileFile, "v1.12.6", "v1.14.0", "would refuse"),
		Entry("on an archive with another checksum", mergeRequest, "tools.env", "SHA256=", "SHA256="+strings.Repeat("0", 64)+" #", "did NOT match"),
	)

	It("deletes no cluster whose file is gone", func(ctx SpecContext) {
		Expect(os.WriteFile(filepath.Join(repository.dir, clusterFile), nil, 0o644)).To(Succeed())
		for system, run := range runners {
			Expect(run(repository, ctx, merge)).To(ContainSubstring("serverside-applied"), system)
		}
		Expect(box.Kubectl(ctx, "", "get", "cluster", "web", "--namespace", cluster.Namespace, "--output=jsonpath={.metadata.deletionTimestamp}")).To(BeEmpty())

		cluster.Delete(ctx)
		_, err := box.Kubectl(ctx, "", "delete", "serviceplans,opennebulaconnections,omniconnections", "--all", "--namespace", cluster.Namespace)
		Expect(err).NotTo(HaveOccurred())
		box.ExpectNothingLeft(ctx)
	})
})

// newCatalogRepository does what docs/catalog.md and docs/roles.md tell an administrator to do.
func newCatalogRepository(ctx context.Context, namespace string) *catalogRepository {
	checkout, err := programs.Checkout()
	Expect(err).NotTo(HaveOccurred())
	site, roles := box.Env.Variables, filepath.Join(checkout, "examples", "roles")
	for _, args := range [][]string{
		{"apply", "--kustomize", roles},
		{"apply", "--namespace", namespace, "--filename", filepath.Join(roles, "namespace.yaml")},
		{"create", "secret", "generic", "opennebula", "--namespace", namespace, "--from-literal=auth=" + site["ONE_AUTH"]},
		{"create", "secret", "generic", "omni", "--namespace", namespace, "--from-literal=serviceAccountKey=" + site["OMNI_SERVICE_ACCOUNT_KEY"]},
	} {
		_, err := box.Kubectl(ctx, "", args...)
		Expect(err).NotTo(HaveOccurred())
	}

	r := &catalogRepository{dir: GinkgoT().TempDir(), kubeconfig: administratorKubeconfig(), secrets: map[string]string{
		"OMNI_ENDPOINT": site["OMNI_ENDPOINT"], "OMNI_SERVICE_ACCOUNT_KEY": site["OMNI_SERVICE_ACCOUNT_KEY"],
	}}
	Expect(os.CopyFS(r.dir, os.DirFS(filepath.Join(checkout, "examples", "catalog")))).To(Succeed())
	for _, file := range []string{".gitlab-ci.yml", ".github/workflows/check.yml", ".github/workflows/apply.yml"} {
		r.edit(file, "NAMESPACE: platform", "NAMESPACE: "+namespace)
	}
	r.edit("connections/connections.yaml", "https://one.example.com/RPC2", fmt.Sprintf("%s\n  ca: %q", site["ONE_XMLRPC"], site["ONE_CA_BASE64"]))
	r.edit("connections/connections.yaml", "https://omni.example.com", fmt.Sprintf("%s\n  ca: %q", site["OMNI_ENDPOINT"], site["OMNI_CA_BASE64"]))
	r.edit("profiles/standard.yaml", "https://factory.talos.dev", site["IMAGE_FACTORY_URL"])
	r.edit("profiles/standard.yaml", "Service Virtual Router", site["OPENNEBULA_ROUTER_IMAGE_URL"])
	Expect(os.WriteFile(filepath.Join(r.dir, "tools.env"), []byte(serveTools()), 0o644)).To(Succeed())
	return r
}

func (r *catalogRepository) edit(file, old, replacement string) (undo func() error) {
	GinkgoHelper()
	path := filepath.Join(r.dir, file)
	text, err := os.ReadFile(path)
	Expect(string(text), err).To(ContainSubstring(old))
	Expect(os.WriteFile(path, []byte(strings.Replace(string(text), old, replacement, 1)), 0o644)).To(Succeed())
	return func() error { return os.WriteFile(path, text, 0o644) }
}

func administratorKubeconfig() string {
	config, err := clientcmd.LoadFromFile(box.Kubeconfig())
	Expect(err).NotTo(HaveOccurred())
	for _, user := range config.AuthInfos {
		user.Impersonate, user.ImpersonateGroups = "pipeline", []string{"oidc:platform"}
	}
	text, err := clientcmd.Write(*config)
	Expect(err).NotTo(HaveOccurred())
	return string(text)
}

// serveTools returns a tools.env for an archive that is laid out as a release's, with links in place of the programs.
func serveTools() string {
	var archive bytes.Buffer
	compressed := gzip.NewWriter(&archive)
	files := tar.NewWriter(compressed)
	omnebula, err := programs.Find(programs.Omnebula)
	Expect(err).NotTo(HaveOccurred())
	for program, path := range map[string]string{"omnebula": omnebula, "kubectl": box.Env.Program("kubectl")} {
		name := release.ArchiveFolder(release.DefaultVersion, "linux", "amd64") + "/" + program
		Expect(files.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: path, Mode: 0o755})).To(Succeed())
	}
	Expect(files.Close()).To(Succeed())
	Expect(compressed.Close()).To(Succeed())
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(archive.Bytes()) }))
	DeferCleanup(server.Close)
	return fmt.Sprintf("OMNEBULA_URL=%s\nOMNEBULA_SHA256=%x\n", server.URL, sha256.Sum256(archive.Bytes()))
}
