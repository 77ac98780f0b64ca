package helm

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/chart/charttest"
)

func (r *rig) giveToOther(obj client.Object) {
	r.patch(obj, `{"metadata": {"annotations": {"meta.helm.sh/release-name": "other"}}}`)
}

// gadgets returns a CRD of the rig's own, to be read, and its manifest.
func (r *rig) gadgets() (*apiextensionsv1.CustomResourceDefinition, string) {
	group := r.Namespace + ".example.com"
	return &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: "gadgets." + group}},
		fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: gadgets.%s}, spec: {
  group: %[1]s, names: {kind: Gadget, plural: gadgets}, scope: Namespaced,
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`, group)
}

func (r *rig) expectAlive(obj client.Object) {
	r.t.Helper()
	r.Expect(env.Client.Get(r.t.Context(), client.ObjectKeyFromObject(obj), obj)).To(Succeed())
	r.Expect(obj.GetDeletionTimestamp()).To(BeNil())
}

func TestAnUninstallSparesWhatIsNoLongerItsOwn(t *testing.T) {
	t.Parallel()
	r := newRig(t, demo.With("templates/hook.yaml",
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: hook, annotations: {helm.sh/hook: pre-delete, helm.sh/hook-delete-policy: hook-succeeded}}}"))
	r.values("extra: [given, remade, kept]")
	r.Expect(r.sync()).To(Succeed())
	r.giveToOther(r.configMap("given"))
	r.patch(r.configMap("kept"), `{"metadata": {"annotations": {"helm.sh/resource-policy": "keep"}}}`)
	r.Expect(env.Client.Delete(t.Context(), r.configMap("remade"))).To(Succeed())
	r.Expect(env.Client.Create(t.Context(), r.configMap("remade"))).To(Succeed())

	r.Expect(r.Uninstall(t.Context())).To(Succeed())
	r.Expect(append(r.names(), r.revisions()...)).To(ConsistOf("given", "remade", "kept"))
}

func TestAnUpgradeNeitherTakesNorDeletesAnotherReleasesObject(t *testing.T) {
	t.Parallel()
	r := newRig(t, demo)
	r.values("extra: [given, one]")
	r.Expect(r.sync()).To(Succeed())
	given := r.configMap("given")
	r.giveToOther(given)

	r.values("extra: [given]")
	r.Expect(r.sync()).To(waitsWith(addonsv1.UpgradeFailedReason, "cannot begin", "/given now belongs to release"))
	r.Expect(r.revisions()).To(Equal([]string{"1 deployed"}))

	r.values("invalid: x")
	r.Expect(r.sync()).To(waitsWith(addonsv1.UpgradeFailedReason, "cannot be rolled back", "/given now belongs to release"))

	r.values("")
	r.Expect(r.sync()).To(Succeed())
	r.Expect(r.names()).To(ConsistOf("app", "given"))
	r.expectAlive(given)
	r.Expect(given.Annotations).To(HaveKeyWithValue(releaseNameAnnotation, "other"))
}

func TestNoCRDIsDeletedOrTaken(t *testing.T) {
	t.Parallel()
	r := newRig(t, demo)
	crd, manifest := r.gadgets()
	templated, inFolder := demo.With("templates/crd.yaml", manifest), charttest.ConfigMapChart("demo", "2.0.0").With("crds/crd.yaml", manifest)
	for _, source := range []charttest.Chart{templated, inFolder, templated} {
		r.use(source)
		r.Expect(r.sync()).To(Succeed())
		r.expectAlive(crd)
	}
	r.Expect(r.Uninstall(t.Context())).To(Succeed())
	r.expectAlive(crd)

	r.giveToOther(crd)
	r.use(inFolder)
	r.Options.CRDs = addonsv1.CRDPolicyUpdate
	r.Expect(r.sync()).To(waitsWith(addonsv1.InstallFailedReason, "belongs to release", "options.crds"))
	r.Options.CRDs = addonsv1.CRDPolicyCreate
	r.Expect(r.sync()).To(Succeed())
}

func TestTheReleasesNamespaceIsNeverDeleted(t *testing.T) {
	t.Parallel()
	r := newRig(t, demo.With("templates/namespace.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: {{ .Release.Namespace }}}}"))
	r.Options.Wait = false
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: r.Namespace}}
	r.patch(namespace, fmt.Sprintf(`{"metadata": {"labels": {%q: "Helm"}, "annotations": {%q: "app", %q: %q}}}`,
		managedByLabel, releaseNameAnnotation, releaseNamespaceAnnotation, r.Namespace))
	r.Expect(r.sync()).To(Succeed())
	r.Expect(r.Uninstall(t.Context())).To(Succeed())
	r.expectAlive(namespace)

	r.Expect(r.sync()).To(Succeed())
	r.use(charttest.ConfigMapChart("demo", "2.0.0"))
	r.Expect(r.sync()).To(Succeed())
	r.expectAlive(namespace)
}

func TestAReleaseCanBeUpgradedAwayFromAKindThatHasGone(t *testing.T) {
	t.Parallel()
	r := newRig(t, demo)
	crd, manifest := r.gadgets()
	gadget := fmt.Sprintf("{apiVersion: %s.example.com/v1, kind: Gadget, metadata: {name: g}}", r.Namespace)
	source := charttest.Chart{Name: "demo", Version: "1.0.0", Files: map[string]string{"templates/gadget.yaml": gadget}}
	r.use(source.With("crds/crd.yaml", manifest))
	r.Expect(r.sync()).To(Succeed())
	r.Expect(env.Client.Delete(t.Context(), crd)).To(Succeed())
	r.Eventually(func() error {
		_, err := r.Cluster.Discovery.ServerResourcesForGroupVersion(r.Namespace + ".example.com/v1")
		return err
	}).WithTimeout(2 * time.Minute).ShouldNot(Succeed())
	r.Eventually(func() error { return env.Client.Get(t.Context(), client.ObjectKeyFromObject(crd), crd) }).WithTimeout(2 * time.Minute).ShouldNot(Succeed())

	// The same manifest again must not pass for deployed without its object.
	r.Options.CRDs = addonsv1.CRDPolicySkip
	r.Expect(r.sync()).To(waitsWith(addonsv1.UpgradeFailedReason, "cannot begin", "no matches"))

	r.use(charttest.ConfigMapChart("demo", "2.0.0"))
	r.Expect(r.sync()).To(Succeed())
	r.Expect(r.revisions()).To(Equal([]string{"1 superseded", "2 deployed"}))
}

func TestAFailedRollbackHidesTheFormerValues(t *testing.T) {
	t.Parallel()
	r := newRig(t, demo.With("templates/hook.yaml",
		"{apiVersion: v1, kind: Service, metadata: {name: hook, annotations: {helm.sh/hook: pre-rollback}}, spec: {type: {{ .Values.password }}}}"))
	r.values("password: hunter2")
	r.Expect(r.sync()).To(Succeed())
	r.values("invalid: x")
	err := r.sync()
	r.Expect(err).To(waitsWith(addonsv1.UpgradeFailedReason, "so did the rollback", `"(hidden)"`))
	r.Expect(err.Error()).NotTo(ContainSubstring("hunter2"))
}
