package integration_test

import (
	"fmt"
	"os"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/localcluster"
)

func TestProtection(t *testing.T) {
	r := newRig(t)
	manifest, err := os.ReadFile("../../config/controlplane/protection.yaml")
	r.must(err)
	policies, err := localcluster.ParseManifest(manifest)
	r.must(err)
	r.must(env.Cluster.ApplyObjects(t.Context(), policies...))

	deployment := func(name, cluster string) client.Object {
		return r.object(fmt.Sprintf(`{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineDeployment, metadata: {name: %s}, spec: {clusterName: %[2]s,
			selector: {}, template: {spec: {clusterName: %[2]s, bootstrap: {dataSecretName: x}, infrastructureRef: {apiGroup: example.com, kind: T, name: t}}}}}`, name, cluster))
	}
	pool, spare, others := deployment("pool", "prod"), deployment("spare", "prod"), deployment("others", "other")
	otherControlPlane := r.object("{apiVersion: controlplane.cluster.x-k8s.io/v1alpha1, kind: OmniControlPlane, metadata: {name: other}, spec: {" +
		"connectionRef: {name: omni}, talos: {version: v1.12.6}, version: v1.34.3, machineTemplate: {spec: {infrastructureRef: {apiGroup: example.com, kind: T, name: t}}}}}")
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: r.namespace}}
	r.cluster.Spec.Paused = new(true)
	r.create(r.cluster, r.controlPlane, otherControlPlane, pool, spare, others)

	tryDelete := func(obj client.Object) error { return env.Client.Delete(t.Context(), obj, client.DryRunAll) }
	expect := func(outcome OmegaMatcher, objects ...client.Object) {
		t.Helper()
		for _, obj := range objects {
			r.Eventually(tryDelete).WithArguments(obj).Should(outcome, "deleting %T %s", obj, obj.GetName())
		}
	}
	label := func(obj client.Object, value string) {
		r.patch(obj, "metadata: {labels: {%s: %s}}", controlplanev1.ProtectedLabel, value)
	}
	denied := MatchError(ContainSubstring("kubectl label --namespace " + r.namespace + " cluster prod " + controlplanev1.ProtectedLabel + "-"))
	guarded := []client.Object{r.cluster, r.controlPlane, pool, spare, namespace}

	label(r.cluster, "'true'")
	expect(denied, guarded...)
	expect(Succeed(), others, otherControlPlane)
	r.Expect(env.Client.DeleteAllOf(t.Context(), pool, client.InNamespace(r.namespace), client.MatchingFields{"metadata.name": "pool"})).To(denied)
	r.patch(r.controlPlane, "spec: {replicas: 3}")

	label(spare, "'false'")
	expect(Succeed(), spare)
	label(spare, "null")

	for _, lifted := range []string{"'false'", "null"} {
		label(r.cluster, lifted)
		expect(Succeed(), guarded...)
		label(r.cluster, "''")
		expect(denied, guarded...)
	}

	for _, moved := range []client.Object{pool, r.controlPlane, r.cluster} {
		r.patch(moved, "metadata: {annotations: {clusterctl.cluster.x-k8s.io/delete-for-move: ''}}")
		r.delete(moved)
	}
}
