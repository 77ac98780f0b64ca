package kubeconfigexport_test

import (
	"fmt"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/omni"
)

func (r *rig) must(err error) {
	r.t.Helper()
	r.Expect(err).NotTo(HaveOccurred())
}

func (r *rig) create(objects ...client.Object) {
	r.t.Helper()
	for _, obj := range objects {
		r.must(r.env.Client.Create(r.t.Context(), obj))
	}
}

func (r *rig) delete(obj client.Object) {
	r.t.Helper()
	r.must(r.env.Client.Delete(r.t.Context(), obj))
}

func (r *rig) refresh(obj client.Object) error {
	return r.env.Client.Get(r.t.Context(), client.ObjectKeyFromObject(obj), obj)
}

func (r *rig) tryPatch(obj client.Object, edit string, options ...client.PatchOption) error {
	r.t.Helper()
	data, err := yaml.YAMLToJSON([]byte(edit))
	r.must(err)
	return r.env.Client.Patch(r.t.Context(), obj, client.RawPatch(types.MergePatchType, data), options...)
}

func (r *rig) patch(obj client.Object, edit string) {
	r.t.Helper()
	r.must(r.tryPatch(obj, edit))
}

// skip moves the controller's clock on, and wakes it, as its timers keep real time.
func (r *rig) skip(d time.Duration) {
	r.t.Helper()
	r.patch(r.export, fmt.Sprintf("metadata: {annotations: {ahead: '%d'}}", r.clock.ahead.Add(int64(d))))
}

// await waits for a condition of the export's present generation to read "<status> <reason>: <message>" and hold the text.
func (r *rig) await(export *addonsv1.KubeconfigExport, conditionType, text string) {
	r.t.Helper()
	r.Eventually(func() (string, error) {
		err := r.refresh(export)
		c := conditions.Get(export, conditionType)
		if c == nil || c.ObservedGeneration != export.Generation {
			return "", err
		}
		if conditionType == clusterv1.ReadyCondition && export.Status.ObservedGeneration != export.Generation {
			return "", err
		}
		return fmt.Sprintf("%s %s: %s", c.Status, c.Reason, c.Message), err
	}).Should(ContainSubstring(text))
}

func (r *rig) awaitUnready(reason string) {
	r.t.Helper()
	r.await(r.export, clusterv1.ReadyCondition, "False "+reason)
}

func (r *rig) awaitReady() {
	r.t.Helper()
	r.await(r.export, clusterv1.ReadyCondition, "True "+addonsv1.TokenIssuedReason)
}

func (r *rig) awaitGone(obj client.Object) {
	r.t.Helper()
	r.Eventually(func() error { return r.refresh(obj) }).Should(MatchError(apierrors.IsNotFound, "NotFound"))
}

func (r *rig) target() *corev1.Secret {
	return &corev1.Secret{ObjectMeta: r.meta(r.export.Spec.TargetSecretRef.Name)}
}

func (r *rig) secret() *corev1.Secret {
	r.t.Helper()
	secret := r.target()
	r.must(r.refresh(secret))
	return secret
}

func (r *rig) readKubeconfig() (omni.Kubeconfig, error) {
	secret := r.target()
	if err := r.refresh(secret); err != nil {
		return omni.Kubeconfig{}, err
	}
	return omni.ParseKubeconfig(secret.Data[r.export.Spec.TargetSecretRef.KeyOr("kubeconfig")])
}

func (r *rig) kubeconfig() omni.Kubeconfig {
	r.t.Helper()
	kubeconfig, err := r.readKubeconfig()
	r.must(err)
	return kubeconfig
}

// tokens counts those that Omni was asked for. Two for the same request in one second are alike.
func (r *rig) tokens() int { return r.omni.Calls()["Kubeconfig"] }

// awaitReissue makes a change, and waits for it to have cost exactly one token and one write of the Secret.
func (r *rig) awaitReissue(change func()) omni.Kubeconfig {
	r.t.Helper()
	r.skip(time.Minute)
	before, tokens := r.secret(), r.tokens()
	change()
	r.Eventually(r.secret).ShouldNot(HaveField("ResourceVersion", before.ResourceVersion))
	r.awaitReady()
	r.Expect(r.tokens()).To(Equal(tokens + 1))
	r.Expect(r.secret().UID).To(Equal(before.UID), "it is renewed in place")
	return r.kubeconfig()
}
