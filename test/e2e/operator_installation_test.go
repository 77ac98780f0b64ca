package e2e_test

import (
	"context"
	"encoding/base64"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	operatorv1 "sigs.k8s.io/cluster-api-operator/api/v1alpha2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/internal/release"
	"github.com/omnebula/omnebula/test/e2e/framework"
)

var fromConfigMap = release.Fetch{Form: release.FetchSelector}

// installation changes the providers of the shared sandbox as a platform team would, and restores them at the end.
type installation struct {
	// providers are core and then ours, as the sandbox installed them.
	providers []release.Provider
	shipped   map[string]*appsv1.Deployment
	library   patchLibrary
	registry  *framework.Registry
}

func takeOverInstallation(ctx context.Context, namespace string) *installation {
	GinkgoHelper()
	core, err := release.Core(ctx)
	Expect(err).NotTo(HaveOccurred())
	i := &installation{
		providers: append([]release.Provider{core}, ourProviders(release.DefaultVersion)...),
		shipped:   map[string]*appsv1.Deployment{},
		library:   newPatchLibrary(namespace),
		registry:  framework.StartRegistry(),
	}
	for _, p := range i.providers {
		i.shipped[p.Label()] = box.WaitInstalled(ctx, providerObject(p, fromConfigMap))
		box.Sync(ctx, i.settings(p, i.registry.Password))
	}
	DeferCleanup(i.restore)
	return i
}

func ourProviders(version string) []release.Provider {
	GinkgoHelper()
	providers, err := release.Providers(release.Options{Version: version})
	Expect(err).NotTo(HaveOccurred())
	return providers
}

func providerObject(p release.Provider, fetch release.Fetch) operatorv1.GenericProvider {
	GinkgoHelper()
	object, err := p.OperatorProvider(fetch)
	Expect(err).NotTo(HaveOccurred())
	return object
}

// settings are a provider's configSecret, and the ConfigMap that private-ca.yaml asks for.
func (i *installation) settings(p release.Provider, registryPassword string) framework.Manifest {
	GinkgoHelper()
	namespace := i.shipped[p.Label()].Namespace
	ca, err := base64.StdEncoding.DecodeString(box.Env.Variables["OMNI_CA_BASE64"])
	Expect(err).NotTo(HaveOccurred())
	return framework.ManifestOf(
		&corev1.Secret{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}, ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "variables"},
			StringData: map[string]string{"CAPI_DIAGNOSTICS_ADDRESS": "127.0.0.1:8444", "OCI_USERNAME": i.registry.Username, "OCI_PASSWORD": registryPassword},
		},
		&corev1.ConfigMap{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"}, ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "private-ca"},
			Data: map[string]string{"ca.crt": string(ca)},
		},
	)
}

// customised is a provider's objects with a configSecret and a spec.manager, and as yet without patches.
func customised(p release.Provider, fetch release.Fetch) framework.Manifest {
	GinkgoHelper()
	objects, err := release.OperatorObjects([]release.Provider{p}, fetch)
	Expect(err).NotTo(HaveOccurred())
	provider := objects[len(objects)-1].(operatorv1.GenericProvider)
	spec := provider.GetSpec()
	spec.ConfigSecret = &operatorv1.SecretReference{Name: "variables"}
	if spec.Manager == nil {
		spec.Manager = &operatorv1.ManagerSpec{MaxConcurrentReconciles: 7} // Core has no such flag.
	}
	spec.Manager.Verbosity, spec.Manager.SyncPeriod = 2, &metav1.Duration{Duration: 7 * time.Minute}
	provider.SetSpec(spec)
	return framework.ManifestOf(objects...)
}

func (i *installation) sync(ctx context.Context, p release.Provider, fetch release.Fetch) {
	GinkgoHelper()
	box.Sync(ctx, i.library.applyTo(customised(p, fetch), p.Version))
}

// waitCustomised waits until the provider's version runs with all that sync asks for.
func (i *installation) waitCustomised(ctx context.Context, p release.Provider) {
	GinkgoHelper()
	deployment := box.WaitInstalled(ctx, providerObject(p, fromConfigMap))
	i.library.expectOnTop(i.shipped[p.Label()], deployment)
	i.library.expectOursOnly(p, deployment)
	args := deployment.Spec.Template.Spec.Containers[0].Args
	Expect(args).To(ContainElements("--diagnostics-address=127.0.0.1:8444", "--v=2", "--sync-period=420s"))
	if p.Name == release.Name {
		Expect(args).To(ContainElement("--max-concurrent-reconciles=7"))
	}
}

// uninstall deletes provider objects in reverse, as the operator keeps core until the others have gone.
func uninstall(ctx context.Context, providers []release.Provider) {
	GinkgoHelper()
	for n := len(providers) - 1; n >= 0; n-- {
		object := providerObject(providers[n], fromConfigMap)
		Expect(client.IgnoreNotFound(box.Client.Delete(ctx, object))).To(Succeed())
		Eventually(ctx, box.Exists).WithArguments(object).Should(BeFalse(), "%s still exists", providers[n].Label())
		Expect(box.Deployments(ctx, object.GetNamespace())).To(BeEmpty())
	}
}

// restore starts from nothing, because the operator leaves behind the fields that a removed patch had added.
func (i *installation) restore(ctx context.Context) {
	uninstall(ctx, i.providers)
	objects, err := release.OperatorObjects(i.providers, fromConfigMap)
	Expect(err).NotTo(HaveOccurred())
	box.Sync(ctx, framework.ManifestOf(objects...))
	for _, p := range i.providers {
		Expect(box.WaitInstalled(ctx, providerObject(p, fromConfigMap)).Spec).To(BeComparableTo(i.shipped[p.Label()].Spec))
		Expect(box.Delete(ctx, i.settings(p, ""))).To(Succeed())
	}
}
