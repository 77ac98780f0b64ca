package e2e_test

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	operatorv1 "sigs.k8s.io/cluster-api-operator/api/v1alpha2"
	utilyaml "sigs.k8s.io/cluster-api/util/yaml"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/omnebula/omnebula"
	"github.com/omnebula/omnebula/internal/release"
	"github.com/omnebula/omnebula/test/e2e/framework"
)

const mirrorImage = "registry.example.com/omnebula/manager"

// patchLibrary is config/patches, with the values that a user fills in.
type patchLibrary struct{ namespace, proxy string }

func newPatchLibrary(namespace string) patchLibrary {
	// Go sends nothing for loopback through a proxy, so this one only has to be an address of our own.
	proxy := httptest.NewServer(http.NotFoundHandler())
	DeferCleanup(proxy.Close)
	return patchLibrary{namespace: namespace, proxy: proxy.URL}
}

// applyTo has kustomize add the whole library to a manifest's provider objects, with the image of the given version.
func (l patchLibrary) applyTo(manifest framework.Manifest, version string) framework.Manifest {
	GinkgoHelper()
	values := strings.NewReplacer("http://proxy.example.com:3128", l.proxy, "my-clusters", l.namespace, ":v0.1.0", ":"+version)
	names, err := fs.Glob(omnebula.Assets, "config/patches/*.yaml") // Sorted, so begin.yaml is first.
	Expect(err).NotTo(HaveOccurred())

	files := filesys.MakeFsInMemory()
	kustomization := "resources: [providers.yaml]\npatches:\n"
	for _, name := range names {
		text, err := omnebula.Assets.ReadFile(name)
		Expect(err).NotTo(HaveOccurred())
		Expect(files.WriteFile(path.Join("/", name), []byte(values.Replace(string(text))))).To(Succeed())
		kustomization += "- {path: " + name + ", target: {group: " + operatorv1.GroupVersion.Group + "}}\n"
	}
	Expect(files.WriteFile("/providers.yaml", []byte(manifest.YAML()))).To(Succeed())
	Expect(files.WriteFile("/kustomization.yaml", []byte(kustomization))).To(Succeed())

	resources, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(files, "/")
	Expect(err).NotTo(HaveOccurred())
	text, err := resources.AsYaml()
	Expect(err).NotTo(HaveOccurred())
	patched, err := utilyaml.ToUnstructured(text)
	Expect(err).NotTo(HaveOccurred())
	return patched
}

// expectOnTop checks that each patch shows in a Deployment, and that none has dropped something of the shipped one.
func (l patchLibrary) expectOnTop(shipped, patched *appsv1.Deployment) {
	GinkgoHelper()
	before, after := shipped.Spec.Template.Spec, patched.Spec.Template.Spec
	Expect(patched.Spec.Replicas).To(HaveValue(BeEquivalentTo(2)))
	Expect(after.Tolerations).To(Equal(append(slices.Clone(before.Tolerations), corev1.Toleration{
		Key: "dedicated", Operator: corev1.TolerationOpEqual, Value: "platform", Effect: corev1.TaintEffectNoSchedule,
	})))
	Expect(after.Volumes).To(ContainElements(before.Volumes))

	Expect(after.Containers).To(HaveLen(1))
	was, is := before.Containers[0], after.Containers[0]
	Expect(is.Args).To(ContainElement("--namespace=" + l.namespace))
	for _, arg := range was.Args {
		flag, _, _ := strings.Cut(arg, "=")
		Expect(is.Args).To(ContainElement(HavePrefix(flag)))
	}
	Expect(is.VolumeMounts).To(ContainElements(was.VolumeMounts))
	isPodUID := func(variable corev1.EnvVar) bool { return variable.Name == "POD_UID" }
	Expect(is.Env).To(ContainElements(slices.DeleteFunc(slices.Clone(was.Env), isPodUID)))
	Expect(is.Env).NotTo(ContainElement(Satisfy(isPodUID)))
	Expect(is.Env).To(ContainElements(
		corev1.EnvVar{Name: "HTTPS_PROXY", Value: l.proxy}, corev1.EnvVar{Name: "HTTP_PROXY", Value: l.proxy}, HaveField("Name", "NO_PROXY"),
	))
	Expect(is.Resources).To(BeComparableTo(corev1.ResourceRequirements{
		Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("200m"), corev1.ResourceMemory: resource.MustParse("256Mi")},
		Limits:   corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("1Gi")},
	}))
}

// expectOursOnly checks the patches that leave core out.
func (patchLibrary) expectOursOnly(p release.Provider, patched *appsv1.Deployment) {
	GinkgoHelper()
	pod := patched.Spec.Template.Spec
	if p.Name != release.Name {
		Expect(pod.Containers[0].Image).To(Equal(release.CoreImage + ":" + p.Version))
		Expect(pod.Volumes).NotTo(ContainElement(HaveField("Name", "private-ca")))
		return
	}
	Expect(pod.Containers[0].Image).To(Equal(mirrorImage + ":" + p.Version))
	Expect(pod.ImagePullSecrets).To(ConsistOf(HaveField("Name", "registry-credentials")))
	Expect(pod.Volumes).To(ContainElement(HaveField("Name", "private-ca")))
	Expect(pod.Containers[0].Env).To(ContainElement(corev1.EnvVar{Name: "SSL_CERT_DIR", Value: "/etc/private-ca"}))
}
