package integration_test

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	"github.com/omnebula/omnebula/internal/connection"
)

func TestWhatSettingsReferToFollowsAMove(t *testing.T) {
	r := runningRig(t)
	token, err := r.omni.NewJoinToken(t.Context(), "workers")
	r.must(err)
	content := map[string]string{
		"token": token, "patch": "machine: {nodeLabels: {a: b}}", "manifest": "{apiVersion: v1, kind: Namespace, metadata: {name: a}}",
	}
	secret := func(name string) client.Object { return &corev1.Secret{ObjectMeta: r.meta(name), StringData: content} }
	configMap := func(name string) client.Object { return &corev1.ConfigMap{ObjectMeta: r.meta(name), Data: content} }

	r.addWorker("w", vm, func(n node) { n.config.Spec.JoinTokenSecretRef.Name = "token" })
	r.patch(r.controlPlane, `spec: {manifests: [{name: a, mode: full, valueFrom: {secretKeyRef: {name: manifest, key: manifest}}},
		{name: b, mode: full, valueFrom: {configMapKeyRef: {name: manifest, key: manifest}}}]}`)
	r.create(r.object(fmt.Sprintf(`{apiVersion: %s, kind: OmniConfigTemplate, metadata: {name: empty-pool}, spec: {template: {spec: {
		joinTokenSecretRef: {name: pool-token}, patches: [{name: a, valueFrom: {secretKeyRef: {name: pool, key: patch}}},
		{name: b, valueFrom: {configMapKeyRef: {name: pool, key: patch}}}]}}}}`, bootstrapv1.GroupVersion)))

	unrelated := configMap("token")
	named := []client.Object{secret("token"), secret("manifest"), configMap("manifest"), secret("pool-token"), secret("pool"), configMap("pool")}
	r.create(unrelated)
	r.create(named...)
	for _, obj := range named {
		r.Eventually(func() (map[string]string, error) {
			err := r.refresh(obj)
			return obj.GetLabels(), err
		}).Should(HaveKey(connection.MoveLabel), "%T %s", obj, obj.GetName())
	}
	r.must(r.refresh(unrelated))
	r.Expect(unrelated.GetLabels()).NotTo(HaveKey(connection.MoveLabel))
}

func TestFailuresOfAnUpgradeQuoteNoSecret(t *testing.T) {
	r := rigAtKubernetes(t, "v1.34.3")
	r.create(&corev1.Secret{ObjectMeta: r.meta("own"), StringData: map[string]string{"patch": "machine: {nodeLabels: {a: hunter2}}"}})
	r.omni.FailPreChecks("bad value hunter2")
	r.omni.FailManifestSync("bad value hunter2")
	r.patch(r.controlPlane, "spec: {version: v1.35.0, patches: [{name: own, valueFrom: {secretKeyRef: {name: own, key: patch}}}]}")
	r.await(r.controlPlane, versionsUpToDate, "False PreChecksFailed", "may quote a Secret")
	r.Expect(fmt.Sprint(r.controlPlane.Status)).NotTo(ContainSubstring("hunter2"))

	r.omni.FailPreChecks("")
	r.awaitPass()
	r.await(r.controlPlane, versionsUpToDate, "False ManifestSyncFailed", "may quote a Secret")
	r.Expect(fmt.Sprint(r.controlPlane.Status)).NotTo(ContainSubstring("hunter2"))
}
