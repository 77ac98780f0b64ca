package serviceinstance

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	storagev1 "k8s.io/api/storage/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/testoperator"
)

func readyWhen(path, value string) func(*plan) {
	return func(p *plan) {
		configuration(p).ReadinessConditions = map[string]apiextensionsv1.JSON{"$var._crd." + path: asJSON(value)}
	}
}

func withFile(file string) func(*plan) {
	return func(p *plan) { configuration(p).SupplementalFiles = append(configuration(p).SupplementalFiles, file) }
}

func withField(line string) func(*plan) {
	return func(p *plan) { configuration(p).Template += "  " + line + "\n" }
}

func TestAnInstanceSaysWhyItIsNotReady(t *testing.T) {
	r := newRig(t)
	cases := map[string]struct {
		edit   func(*plan)
		reason string
		says   []string
	}{
		"misspelt":      {readyWhen("status.phaze", "Running"), "PathNotInSchema", []string{"phaze"}},
		"never-written": {readyWhen("status.lastBackup", "today"), "NotReported", []string{"lastBackup", "address", "phase"}},
		"other-value":   {readyWhen("status.phase", "Healthy"), "ValueDiffers", []string{`"Running"`, `"Healthy"`}},
		"unknown-field": {withField("colour: red"), addonsv1.ObjectRefusedReason, []string{"colour"}},
		"echo":          {withField("engine: {{ $var.password }}"), addonsv1.ObjectRefusedReason, []string{"spec.engine", "(hidden)"}},
		"unknown-kind":  {withFile("{apiVersion: other.example.com/v1, kind: Queue, metadata: {name: q}}"), addonsv1.KindNotServedReason, []string{"Queue"}},
		"cluster-wide": {
			withFile("{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: from-a-plan}}"),
			addonsv1.ObjectRefusedReason, []string{"ClusterRole", "outside"},
		},
		"literal-class": {
			func(p *plan) { withField("storageClass: gp3")(p); readyWhen("status.phase", "Bound")(p) },
			addonsv1.StorageClassNotFoundReason, []string{"no StorageClass gp3", `"Bound"`},
		},
	}
	orders := map[string]*instance{}
	for name, c := range cases {
		r.publish(name, c.edit)
		orders[name] = r.order(name, onVersion(name))
	}
	for name, c := range cases {
		for _, text := range c.says {
			r.Eventually(func() string { return r.reason(orders[name], c.reason) }).Should(ContainSubstring(text), name)
		}
		password := read(r, env.Client, passwordsOf(orders[name])).Data["password"]
		r.Expect(string(asJSON(orders[name]).Raw)).NotTo(ContainSubstring(string(password)))
	}
	r.Expect(r.exists(r.east.Client, &rbacv1.ClusterRole{ObjectMeta: named("", "from-a-plan")})).To(BeFalse())
}

func TestAMissingStorageClassIsNamed(t *testing.T) {
	r := newRig(t)
	r.publish("1", withField("storageClass: {{ $sys.storage.className }}"), func(p *plan) { p.Spec.Placement.StorageClass = r.author })
	i := r.order("shop")
	r.Expect(r.reason(i, addonsv1.StorageClassNotFoundReason)).To(ContainSubstring("Cluster east has no StorageClass " + r.author))
	r.Expect(r.east.Client.Create(r.ctx, &storagev1.StorageClass{ObjectMeta: named("", r.author), Provisioner: "example.com/disk"})).To(Succeed())
	r.Expect(r.spec(r.ready(i))).To(HaveKeyWithValue("storageClass", r.author))
}

func TestDriftIsRepairedAndNothingElseIsWritten(t *testing.T) {
	r := newRig(t)
	r.publish("1", withFile("{apiVersion: v1, kind: Secret, metadata: {name: plain, namespace: kube-system}, stringData: {a: b}}"))
	i := r.ready(r.order("shop"))
	plain := &corev1.Secret{ObjectMeta: named(i.Spec.InstanceID, "plain")}
	r.Expect(r.exists(r.east.Client, &corev1.Secret{ObjectMeta: named("kube-system", "plain")})).To(BeFalse())
	versions := func() string {
		var all []string
		for _, obj := range []client.Object{i, recordOf(i), passwordsOf(i)} {
			all = append(all, read(r, env.Client, obj).GetResourceVersion())
		}
		return strings.Join(append(all, read(r, r.east.Client, databaseOf(i)).GetResourceVersion(), read(r, r.east.Client, plain).ResourceVersion), " ")
	}
	settled, password := versions(), r.password(i)

	// Each repair shows that a whole pass has run.
	credentials := &corev1.Secret{ObjectMeta: named(i.Spec.InstanceID, "credentials")}
	for range 3 {
		r.patch(r.east.Client, credentials, `{"stringData":{"password":"drifted"}}`)
		r.Eventually(func() string { return r.password(i) }).Should(Equal(password))
	}
	r.Expect(versions()).To(Equal(settled))

	r.delete(r.east.Client, plain)
	r.Eventually(func() bool { return r.exists(r.east.Client, plain) }).Should(BeTrue())

	r.patch(r.east.Client, databaseOf(i), `{"metadata":{"annotations":{"`+testoperator.HoldAnnotation+`":""}}}`)
	r.Expect(r.reason(i, "ValueDiffers")).To(ContainSubstring(testoperator.PhaseWaiting))
}

func TestWhatLacksTheMarkIsLeftAlone(t *testing.T) {
	r := newRig(t)
	r.publish("1")
	r.publish("2", withFile("{apiVersion: v1, kind: ConfigMap, metadata: {name: extra}, data: {by: plan}}"))
	i := r.ready(r.order("shop"))
	theirs := &corev1.ConfigMap{ObjectMeta: named(i.Spec.InstanceID, "extra"), Data: map[string]string{"by": "hand"}}
	r.Expect(r.east.Client.Create(r.ctx, theirs)).To(Succeed())

	r.edit(i, onVersion("2"))
	r.Expect(r.reason(i, addonsv1.NotOwnedReason)).To(ContainSubstring("ConfigMap extra"))
	r.edit(i, onVersion("1"))
	r.ready(i)
	r.Expect(read(r, r.east.Client, theirs).Data).To(HaveKeyWithValue("by", "hand"), "it is neither overwritten nor pruned")
}

func TestALostNamespaceIsNotMadeAgain(t *testing.T) {
	r := newRig(t)
	r.publish("1")
	i := r.ready(r.order("shop"))
	r.delete(r.east.Client, namespaceOf(i))
	r.finishNamespace(i)
	r.edit(i, with("replicas", 2))
	r.reason(i, addonsv1.NamespaceLostReason)
	r.Expect(r.exists(r.east.Client, namespaceOf(i))).To(BeFalse())
}
