package release_test

import (
	"io/fs"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/cluster-api/cmd/clusterctl/client/config"
	"sigs.k8s.io/cluster-api/cmd/clusterctl/client/repository"

	"github.com/omnebula/omnebula"
	"github.com/omnebula/omnebula/internal/release"
)

// ofKind converts the objects of one kind to their Go type.
func ofKind[T any](g Gomega, objects []unstructured.Unstructured, kind string) []T {
	var typed []T
	for _, object := range objects {
		if object.GetKind() == kind {
			var value T
			g.Expect(runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(object.Object, &value, true)).To(Succeed())
			typed = append(typed, value)
		}
	}
	return typed
}

func TestClusterctlReadsEveryProviderFromTheRepository(t *testing.T) {
	g := NewWithT(t)
	providers, err := release.Providers(release.Options{Version: "v0.1.7", Image: "example.com/manager"})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(providers).To(HaveLen(4))
	dir := filepath.Join(t.TempDir(), "a folder #1")
	g.Expect(release.WriteRepository(dir, providers)).To(Succeed())
	clusterctl, err := config.New(t.Context(), filepath.Join(dir, release.ConfigFile))
	g.Expect(err).NotTo(HaveOccurred())

	for _, p := range providers {
		t.Run(p.Label(), func(t *testing.T) {
			g := NewWithT(t)
			entry, err := clusterctl.Providers().Get(release.Name, p.Type)
			g.Expect(err).NotTo(HaveOccurred())
			repo, err := repository.New(t.Context(), entry, clusterctl)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(repo.Metadata("v0.1.7").Get(t.Context())).To(HaveField("ReleaseSeries", ContainElement(HaveField("Contract", "v1beta2"))))
			components, err := repo.Components().Get(t.Context(), repository.ComponentsOptions{Version: "v0.1.7"})
			g.Expect(err).NotTo(HaveOccurred())

			role := strings.TrimSuffix(p.Label(), "-"+release.Name)
			g.Expect(components.Images()).To(ConsistOf("example.com/manager:v0.1.7"))
			g.Expect(ofKind[corev1.Namespace](g, components.Objs(), "Namespace")).To(ConsistOf(HaveField("Name", "omnebula-"+role+"-system")))
			deployments := ofKind[appsv1.Deployment](g, components.Objs(), "Deployment")
			g.Expect(deployments).To(HaveLen(1))
			g.Expect(deployments[0].Spec.Selector.MatchLabels).To(HaveKeyWithValue(clusterv1.ProviderNameLabel, p.Label()))
			g.Expect(deployments[0].Spec.Template.Spec.Containers).To(ConsistOf(And(
				HaveField("Name", "manager"), HaveField("Args", ContainElements("--provider="+role, "--diagnostics-address=:8443")))))
			expectBindingsToResolve(g, components.Objs(), deployments[0])
			expectEveryCRD(g, components.Objs(), strings.NewReplacer("-", "", "addon", "addons").Replace(role))
		})
	}
}

func expectBindingsToResolve(g Gomega, objects []unstructured.Unstructured, deployment appsv1.Deployment) {
	account := rbacv1.Subject{Kind: "ServiceAccount", Namespace: deployment.Namespace, Name: deployment.Spec.Template.Spec.ServiceAccountName}
	var roles, bound []string
	for _, role := range ofKind[rbacv1.ClusterRole](g, objects, "ClusterRole") {
		roles = append(roles, role.Name)
	}
	for _, binding := range ofKind[rbacv1.ClusterRoleBinding](g, objects, "ClusterRoleBinding") {
		g.Expect(binding.Subjects).To(ConsistOf(account))
		bound = append(bound, binding.RoleRef.Name)
	}
	g.Expect(bound).To(And(HaveLen(2), ConsistOf(roles)))
}

func expectEveryCRD(g Gomega, objects []unstructured.Unstructured, dir string) {
	files, err := fs.Glob(omnebula.Assets, "config/"+dir+"/crd/*.x-k8s.io_*.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(files).NotTo(BeEmpty())
	crds := ofKind[apiextensionsv1.CustomResourceDefinition](g, objects, "CustomResourceDefinition")
	g.Expect(crds).To(HaveLen(len(files)))
	for _, crd := range crds {
		// Core looks up every kind but the connections.
		if !strings.HasSuffix(crd.Spec.Names.Kind, "Connection") {
			g.Expect(crd.Labels).To(HaveKeyWithValue("cluster.x-k8s.io/v1beta2", "v1alpha1"), crd.Name)
		}
	}
}

func TestBadVersionsAreRefused(t *testing.T) {
	for version, want := range map[string]string{
		"0.1.0":       "does not look like v1.2.3",
		"v0.1":        "does not look like v1.2.3",
		"v0.1.0/../x": "does not look like v1.2.3",
		"v0.1.0+a":    "does not look like v1.2.3",
		"v9.9.0":      "no release series 9.9",
		"v0.1.0-RC1":  "must be lower-case",
		"v0.1.0-a-":   "no hyphen at its end",
	} {
		_, err := release.Providers(release.Options{Version: version})
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)), version)
	}
}

func TestCoreIsThePinnedReleaseWithClusterClass(t *testing.T) {
	g := NewWithT(t)
	pinned, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Version}}", "sigs.k8s.io/cluster-api").Output()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(release.CoreVersion).To(Equal(strings.TrimSpace(string(pinned))))

	core, err := release.Core(t.Context())
	g.Expect(err).NotTo(HaveOccurred())
	objects, err := core.Objects(t.Context(), release.CoreVariables())
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(ofKind[clusterctlv1.Provider](g, objects, "Provider")).To(ConsistOf(HaveField("Version", release.CoreVersion)))
	g.Expect(ofKind[appsv1.Deployment](g, objects, "Deployment")).To(ConsistOf(HaveField("Spec.Template.Spec.Containers", ConsistOf(And(
		HaveField("Image", release.CoreImage+":"+release.CoreVersion),
		HaveField("ImagePullPolicy", corev1.PullIfNotPresent),
		HaveField("Args", ContainElement(ContainSubstring("ClusterTopology=true"))),
	)))))
}
