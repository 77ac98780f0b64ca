package serviceinstance

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/connection"
)

func TestAnOrderBecomesARunningService(t *testing.T) {
	r := newRig(t)
	r.publish("1")
	i := r.ready(r.order("shop", with("replicas", 3)))
	id := i.Spec.InstanceID

	r.Expect(r.spec(i)).To(Equal(map[string]any{"replicas": int64(3), "owner": "app", "note": "none", "passwordSecret": "credentials"}))
	r.Expect(read(r, r.east.Client, databaseOf(i)).GetLabels()).To(HaveKey(addonsv1.OwnerLabel))
	r.Expect([]string{i.Status.Version, i.Status.ClusterName, i.Status.Namespace}).To(Equal([]string{"1", "east", id}))
	r.Expect(i.Status.Parameters).To(Equal(map[string]apiextensionsv1.JSON{"replicas": asJSON(3), "owner": asJSON("app")}))
	r.Expect(i.Status.Endpoints).To(ConsistOf(addonsv1.InstanceEndpoint{
		Service: "db", Name: "writer", Host: "db." + id + ".db.example.com", Ports: []int32{5432}, Primary: true, NetworkingType: addonsv1.NetworkingPublic,
	}))
	r.Expect(i.Status.Outputs).To(ConsistOf(
		addonsv1.InstanceOutput{Service: "db", Name: "Address", Value: id + "." + id + ".svc"},
		And(HaveField("Name", "Last backup"), HaveField("Value", ""), HaveField("Missing", ContainSubstring("lastBackup"))),
	), "an output that is never written does not block Ready")

	password := r.password(i)
	r.Expect(i.Status.PasswordSecretName).To(Equal("shop-passwords"))
	r.Expect(read(r, env.Client, passwordsOf(i)).Data).To(Equal(map[string][]byte{"password": []byte(password)}))
	r.Expect(string(asJSON(i).Raw)).NotTo(ContainSubstring(password))
	r.Eventually(r.events).Should(ContainElements("Placed", "Available"))

	r.delete(env.Client, passwordsOf(i))
	r.Eventually(func() bool { return r.exists(env.Client, passwordsOf(i)) }).Should(BeTrue())
	r.Expect(read(r, env.Client, passwordsOf(i)).Data).To(HaveKeyWithValue("password", []byte(password)), "a lost Secret gets the same password")
}

func TestAwkwardValuesArriveAsTyped(t *testing.T) {
	r := newRig(t)
	r.publish("1")
	i := r.order("shop")
	for _, value := range []string{"no", "0123", "a #b", "{a: 1}", "", "x\n  engine: modern", "{{ $sys.id }}", "$var.password"} {
		r.edit(i, with("note", value))
		r.ready(i)
		r.Expect(r.spec(i)).To(Equal(map[string]any{"replicas": int64(1), "owner": "app", "note": value, "passwordSecret": "credentials"}))
	}
}

func TestARefusedEditChangesNothingAndTheServiceIsStillKept(t *testing.T) {
	r := newRig(t)
	r.publish("1")
	i := r.ready(r.order("shop", with("owner", "alice")))

	r.edit(i, with("owner", "bob"), with("replicas", 2))
	r.Expect(r.reason(i, addonsv1.NotModifiableReason)).To(And(ContainSubstring("spec.parameters[owner]"), ContainSubstring(`"alice"`)))
	r.await(i, clusterv1.AvailableCondition, clusterv1.AvailableReason)
	r.Expect(r.spec(i)).To(And(HaveKeyWithValue("owner", "alice"), HaveKeyWithValue("replicas", int64(1))))
	r.Eventually(r.events).Should(ContainElement(addonsv1.NotModifiableReason))

	r.patch(r.east.Client, databaseOf(i), `{"spec":{"owner":"mallory"}}`)
	r.Eventually(func() map[string]any { return r.spec(i) }).Should(HaveKeyWithValue("owner", "alice"))

	r.edit(i, with("owner", "alice"))
	r.Expect(r.spec(r.ready(i))).To(HaveKeyWithValue("replicas", int64(2)))
}

func TestABadOrderIsNotPlaced(t *testing.T) {
	r := newRig(t)
	r.publish("1")
	for name, c := range map[string]struct {
		edit         func(*instance)
		reason, says string
	}{
		"unknown-key":    {with("size", 1), addonsv1.InvalidParametersReason, "no such parameter"},
		"wrong-type":     {with("replicas", "many"), addonsv1.InvalidParametersReason, "spec.parameters[replicas]"},
		"plain-password": {with("password", "in-the-open"), addonsv1.InvalidParametersReason, "must come from a Secret"},
		"no-version":     {onVersion("7"), addonsv1.PlanNotFoundReason, "on offer: 1"},
		"no-offering":    {func(i *instance) { i.Spec.Plan.Offering = "cache" }, addonsv1.PlanNotFoundReason, "no offering cache"},
	} {
		i := r.order(name, c.edit)
		r.Eventually(func() string { return r.reason(i, c.reason) }).Should(And(ContainSubstring(c.says), Not(ContainSubstring("in-the-open"))))
		r.Expect(i.Spec.InstanceID).To(BeEmpty())
		r.Expect(r.exists(env.Client, recordOf(i))).To(BeFalse())
		r.delete(env.Client, i)
		r.gone(env.Client, i)
	}
}

func TestAPasswordComesFromTheTenantsSecret(t *testing.T) {
	r := newRig(t)
	r.publish("1")
	i := r.order("shop", passwordFrom("mine"))
	r.Expect(r.reason(i, addonsv1.SourceUnavailableReason)).To(ContainSubstring("mine"))

	mine := create(r, &corev1.Secret{ObjectMeta: named(r.tenant, "mine"), StringData: map[string]string{"password": "first-horse"}})
	r.Expect(r.password(r.ready(i))).To(Equal("first-horse"))
	r.Expect(r.exists(env.Client, passwordsOf(i))).To(BeFalse())
	r.Eventually(func() map[string]string { return read(r, env.Client, mine).Labels }).Should(HaveKey(connection.MoveLabel))

	r.patch(env.Client, mine, `{"stringData":{"password":"second-horse"}}`)
	r.Expect(r.reason(i, addonsv1.NotModifiableReason)).NotTo(ContainSubstring("horse"))
	r.delete(env.Client, mine)
	r.reason(i, addonsv1.SourceUnavailableReason)
	r.await(i, clusterv1.AvailableCondition, clusterv1.AvailableReason)
	r.Expect(r.password(i)).To(Equal("first-horse"))
}

func TestATenantsOwnSecretIsNotOverwritten(t *testing.T) {
	r := newRig(t)
	r.publish("1")
	theirs := create(r, &corev1.Secret{ObjectMeta: named(r.tenant, "shop-passwords"), StringData: map[string]string{"a": "b"}})
	i := r.order("shop")
	r.Expect(r.reason(i, addonsv1.NotOwnedReason)).To(ContainSubstring("shop-passwords"))
	r.Expect(read(r, env.Client, theirs).Data).To(Equal(map[string][]byte{"a": []byte("b")}))
}

func TestOnlyThePlansAuthorDecidesWhoRunsWhere(t *testing.T) {
	r := newRig(t)
	p := r.publish("1", func(p *plan) {
		p.Spec.Tenants = addonsv1.PlanTenants{}
		p.Spec.Placement.ClusterSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"for": "databases"}}
	})
	i := r.order("shop")
	r.reason(i, addonsv1.PlanNotFoundReason)
	r.patch(env.Client, p, fmt.Sprintf(`{"spec":{"tenants":{"namespaces":[%q]}}}`, r.tenant))
	r.reason(i, addonsv1.NoClusterReason)
	r.east.AddCluster(t, env.Client, r.author, "west", map[string]string{"for": "databases"})
	r.Expect(r.ready(i).Status.ClusterName).To(Equal("west"))

	r.Expect(env.Client.Status().Patch(r.ctx, i, client.RawPatch(types.MergePatchType, []byte(`{"status":{"clusterName":"east","namespace":"default"}}`)))).To(Succeed())
	r.Eventually(func() string { return r.ready(i).Status.ClusterName }).Should(Equal("west"), "status is never an input")

	twin := r.order("twin", func(twin *instance) { twin.Spec = i.Spec })
	r.reason(twin, addonsv1.CopiedManifestReason)
	r.delete(env.Client, twin)
	r.gone(env.Client, twin)
	r.Expect(read(r, r.east.Client, databaseOf(i)).GetDeletionTimestamp()).To(BeNil())

	r.patch(env.Client, p, `{"spec":{"tenants":null}}`)
	r.edit(i, with("replicas", 2))
	r.ready(i)
}
