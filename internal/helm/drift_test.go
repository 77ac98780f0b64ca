package helm

import (
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
)

// reshaped holds objects that the server stores in another form, or that others fill in.
const reshaped = `# Only a comment.
---
apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Secret, metadata: {name: secret}, stringData: {a: b}}
- {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {type: NodePort, ports: [{port: 80}]}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: {{ .Release.Namespace }}, namespace: ignored}
aggregationRule: {clusterRoleSelectors: [{matchLabels: {a: b}}]}
rules: []
---
apiVersion: batch/v1
kind: Job
metadata: {name: once}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}
`

func newDriftRig(t *testing.T) *rig {
	t.Parallel()
	r := newRig(t, demo.With("templates/web.yaml", deployment).With("templates/reshaped.yaml", reshaped))
	r.Options.Wait = false
	r.values("extra: [one]")
	r.Expect(r.sync()).To(Succeed())
	return r
}

func TestWhatIsNotDriftCausesNoWrite(t *testing.T) {
	r := newDriftRig(t)
	r.expectIdle(Succeed())

	r.patch(r.configMap("app"), `{"metadata": {"labels": {"added": "x"}}, "data": {"added": "x"}}`)
	r.patch(&rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: r.Namespace}}, `{"rules": [{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}]}`)
	r.patch(&appsv1.Deployment{ObjectMeta: r.meta("web")}, `{"metadata": {"annotations": {"`+addonsv1.RepairDriftAnnotation+`": "false"}}, "spec": {"replicas": 7}}`)
	r.Expect(env.Client.Delete(t.Context(), &batchv1.Job{ObjectMeta: r.meta("once")}, client.PropagationPolicy(metav1.DeletePropagationBackground))).To(Succeed())
	r.expectIdle(Succeed())
}

func TestDriftIsRepairedWithoutARevision(t *testing.T) {
	r := newDriftRig(t)
	wanted, web := r.configMaps(), &appsv1.Deployment{ObjectMeta: r.meta("web")}
	r.Expect(env.Client.Delete(t.Context(), r.configMap("one"))).To(Succeed())
	r.patch(r.configMap("app"), `{"data": {"version": null, "values": "edited"}}`)
	r.patch(web, `{"spec": {"replicas": 7}}`)

	r.Options.RepairDrift = false
	r.expectIdle(Succeed())
	r.Options.RepairDrift = true
	r.writes.Store(0)
	r.Expect(r.sync()).To(Succeed())
	r.Expect(r.writes.Load()).To(BeEquivalentTo(3))
	r.Expect(r.configMaps()).To(Equal(wanted))
	r.Expect(env.Client.Get(t.Context(), client.ObjectKeyFromObject(web), web)).To(Succeed())
	r.Expect(web.Spec.Replicas).To(HaveValue(BeEquivalentTo(1)))
	r.Expect(r.revisions()).To(Equal([]string{"1 deployed"}))
	r.expectIdle(Succeed())
}

func TestDriftThatCannotBeRepairedIsReported(t *testing.T) {
	r := newDriftRig(t)
	secret := &corev1.Secret{ObjectMeta: r.meta("secret")}
	r.patch(secret, `{"immutable": true, "stringData": {"a": "edited"}}`)
	r.Expect(env.Client.Delete(t.Context(), r.configMap("one"))).To(Succeed())
	r.Expect(r.sync()).To(waitsWith(addonsv1.DriftNotRepairedReason, "/secret", "immutable"))
	r.Expect(r.names()).To(ContainElement("one"))

	r.patch(secret, `{"metadata": {"annotations": {"meta.helm.sh/release-name": "other"}}}`)
	r.expectIdle(waitsWith(addonsv1.DriftNotRepairedReason, "now belongs to release", "/other"))
}
