package console

import (
	"encoding/json"
	"net/http"
	"os"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/yaml"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/console/issuertest"
	"github.com/omnebula/omnebula/internal/lifecycle"
	"github.com/omnebula/omnebula/internal/secretrole/rolestest"
)

const givenPassword = "a password of my own choice"

// publish makes a version of the example plan.
func publish(t *testing.T, author, version string, state addonsv1.PlanLifecycle, tenants ...string) {
	t.Helper()
	g, plan := NewWithT(t), &addonsv1.ServicePlan{}
	text, err := os.ReadFile("../../examples/plans/postgres.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(yaml.Unmarshal(text, plan)).To(Succeed())
	plan.Namespace, plan.Name = author, "postgres-"+version
	plan.Spec.Version, plan.Spec.Lifecycle, plan.Spec.Tenants.Namespaces = version, state, tenants
	g.Expect(env.Client.Create(t.Context(), plan)).To(Succeed())
}

func createInstance(t *testing.T, namespace, name string) *addonsv1.ServiceInstance {
	t.Helper()
	instance := &addonsv1.ServiceInstance{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	instance.Spec.Plan.Offering = "postgres"
	NewWithT(t).Expect(env.Client.Create(t.Context(), instance)).To(Succeed())
	return instance
}

// openShop signs in a tenant who may order two of an author's four plans.
func openShop(t *testing.T) (v *visitor, namespace, author string) {
	t.Helper()
	namespace, user := newTenant(t, "alice")
	author = env.Namespace(t)
	publish(t, author, "1", addonsv1.PlanActive, namespace)
	publish(t, author, "2", addonsv1.PlanPreferred, namespace)
	publish(t, author, "old", addonsv1.PlanDeprecated, namespace)
	publish(t, author, "others", addonsv1.PlanActive, "another-tenant")
	rolestest.BindCatalog(t, env, author, issuertest.Prefix+namespace)
	return startShared(t, func(o *Options) { o.CatalogNamespaces = []string{author, "not-readable"} }).signIn(user), namespace, author
}

func TestTheCatalogDescribesWhatMayBeOrdered(t *testing.T) {
	g := NewWithT(t)
	v, namespace, _ := openShop(t)
	offers := get[List[lifecycle.Offer]](v, "/namespaces/"+namespace+"/catalog").Items
	g.Expect(offers).To(HaveExactElements(And(HaveField("Version", "2"), HaveField("Preferred", true)), HaveField("Version", "1")))
	g.Expect(offers[0].Parameters).To(ContainElements(
		And(HaveField("Key", "instances"), HaveField("Default", HaveValue(Equal("2"))), HaveField("Max", HaveValue(Equal(5.0)))),
		And(HaveField("Key", "memory"), HaveField("Options", HaveLen(4))),
		And(HaveField("Key", "password"), HaveField("Type", "Password"), HaveField("Required", false))))
	g.Expect(get[List[lifecycle.Offer]](startLocal(t).owner(), "/namespaces/"+namespace+"/catalog").Items).To(Equal(offers))
}

func TestAMistakenOrderNamesItsFieldAndTheValidValues(t *testing.T) {
	g := NewWithT(t)
	v, namespace, author := openShop(t)
	createInstance(t, namespace, "taken")
	type order = lifecycle.OrderRequest
	for _, c := range []struct {
		edit  func(*order)
		field string
		valid []string
	}{
		{func(o *order) { o.Name = "My DB" }, "name", nil},
		{func(o *order) { o.PlanNamespace += "/postgres" }, "planNamespace", nil},
		{func(o *order) { o.Offering = "postgress" }, "offering", []string{"postgres"}},
		{func(o *order) { o.Version = "others" }, "version", []string{"1", "2"}},
		{func(o *order) { o.Parameters["memory"] = json.RawMessage(`"3Gi"`) }, "parameters.memory", []string{"1Gi", "2Gi", "4Gi", "8Gi"}},
		{func(o *order) { o.Parameters["instances"] = json.RawMessage(`6`) }, "parameters.instances", nil},
		{func(o *order) { o.Parameters["size"] = json.RawMessage(`1`) }, "parameters.size", nil},
		{func(o *order) { o.Parameters["password"] = json.RawMessage(`"hunter2"`) }, "parameters.password", nil},
		{func(o *order) { o.Passwords["password"] = "hunter2" }, "passwords.password", nil},
	} {
		request := order{Name: "db", PlanNamespace: author, Offering: "postgres", Parameters: map[string]json.RawMessage{}, Passwords: map[string]string{}}
		c.edit(&request)
		g.Expect(v.call("POST /namespaces/"+namespace+"/services", request).problem(http.StatusUnprocessableEntity)).To(And(
			HaveField("Field", c.field), HaveField("Valid", Equal(c.valid)), HaveField("Detail", Not(ContainSubstring("hunter2")))))
	}
	v.call("POST /namespaces/"+namespace+"/services", order{Name: "taken", PlanNamespace: author, Offering: "postgres"}).problem(http.StatusConflict)
	g.Expect(get[List[lifecycle.Instance]](v, "/services").Items).To(HaveLen(1))
}

func TestATenantOrdersAService(t *testing.T) {
	g := NewWithT(t)
	v, namespace, author := openShop(t)
	route, request := "POST /namespaces/"+namespace+"/services", lifecycle.OrderRequest{
		Name: "db", PlanNamespace: author, Offering: "postgres",
		Parameters: map[string]json.RawMessage{"instances": json.RawMessage(`3`)}, Passwords: map[string]string{"password": givenPassword},
	}
	dry := v.call(route+"?dryRun=true", request)
	g.Expect(decoded[Change](dry)).To(And(HaveField("Applied", false), HaveField("Manifests", ContainSubstring("name: db-inputs"))))
	g.Expect(dry.body).NotTo(ContainSubstring(givenPassword))
	g.Expect(get[List[lifecycle.Instance]](v, "/services").Items).To(BeEmpty())

	stream := v.follow("/events/services")
	g.Expect(decoded[Change](v.call(route+"?fingerprint="+decoded[Change](dry).Fingerprint, request)).Applied).To(BeTrue())
	stream.until(`"state":"PROVISIONING"`)
	instance, inputs := &addonsv1.ServiceInstance{}, &corev1.Secret{}
	g.Expect(env.Client.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: "db"}, instance)).To(Succeed())
	g.Expect(instance.Spec.Plan).To(Equal(addonsv1.OfferingReference{Namespace: author, Offering: "postgres", Version: "2"}))
	g.Expect(string(instance.Spec.Parameters["instances"].Raw)).To(Equal("3"))
	source := instance.Spec.Passwords[0].SecretRef
	g.Expect(env.Client.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: source.Name}, inputs)).To(Succeed())
	g.Expect(string(inputs.Data[source.Key])).To(Equal(givenPassword))
	g.Expect(inputs.OwnerReferences).To(ConsistOf(HaveField("UID", instance.UID)))

	// No garbage collector runs here, so the Secret is left. A new order must not take it over.
	g.Expect(env.Client.Delete(t.Context(), instance)).To(Succeed())
	g.Expect(v.call(route, request).problem(http.StatusConflict).Detail).To(ContainSubstring("db-inputs"))
	g.Expect(get[List[lifecycle.Instance]](v, "/services").Items).To(BeEmpty())
}

func TestATenantFollowsAServiceAndDeletesIt(t *testing.T) {
	g := NewWithT(t)
	v, namespace, _ := openShop(t)
	path, instance := "/namespaces/"+namespace+"/services/db", createInstance(t, namespace, "db")
	stream := v.follow(path + "/events")
	instance.Status = addonsv1.ServiceInstanceStatus{
		Conditions: []metav1.Condition{{Type: "Available", Status: metav1.ConditionTrue, Reason: "Available", LastTransitionTime: metav1.Now()}},
		Endpoints:  []addonsv1.InstanceEndpoint{{Service: "postgres", Name: "primary", Host: "db.example.com", Ports: []int32{5432}}},
		Outputs:    []addonsv1.InstanceOutput{{Service: "postgres", Name: "Primary", Value: "db-1"}},
	}
	g.Expect(env.Client.Status().Update(t.Context(), instance)).To(Succeed())
	stream.until(`"state":"RUNNING"`)
	g.Expect(env.Client.Create(t.Context(), &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "placed"}, Reason: "Placed", Message: "one line\n\nand another",
		InvolvedObject: corev1.ObjectReference{Kind: addonsv1.ServiceInstanceKind, Namespace: namespace, Name: "db", UID: instance.UID},
	})).To(Succeed())
	g.Expect(parsed[lifecycle.InstanceDetail](t, stream.until("Placed"))).To(And(
		HaveField("Endpoints", ConsistOf(HaveField("Host", "db.example.com"))), HaveField("Outputs", ConsistOf(HaveField("Value", "db-1"))),
		HaveField("Events", ConsistOf(HaveField("Message", "one line\n\nand another")))))

	g.Expect(v.call("DELETE "+path, nil).problem(http.StatusConflict).Field).To(Equal("confirm"))
	v.call("DELETE "+path+"?confirm=other", nil).problem(http.StatusConflict)
	plan := decoded[Change](v.call("DELETE "+path+"?dryRun=true&confirm=db", nil))
	g.Expect(env.Client.Delete(t.Context(), instance)).To(Succeed())
	g.Expect(stream.ending().Status).To(Equal(http.StatusNotFound))

	createInstance(t, namespace, "db")
	g.Expect(v.call("DELETE "+path+"?fingerprint="+plan.Fingerprint, nil).problem(http.StatusConflict).Detail).To(ContainSubstring("has changed"))
	v.call("DELETE "+path+"?confirm=db", nil).expect(http.StatusOK)
	v.call("GET "+path, nil).problem(http.StatusNotFound)
}

func TestPasswordsAreShownOnRequestToThoseWhoMayReadThem(t *testing.T) {
	g := NewWithT(t)
	v, namespace, _ := openShop(t)
	for name, secret := range map[string]string{"db": "db-passwords", "forged": "omni"} {
		instance := createInstance(t, namespace, name)
		stored := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: secret}, StringData: map[string]string{"password": "generated"}}
		g.Expect(controllerutil.SetOwnerReference(instance, stored, env.Scheme)).To(Succeed())
		g.Expect(env.Client.Create(t.Context(), stored)).To(Succeed())
		instance.Status.PasswordSecretName = secret
		g.Expect(env.Client.Status().Update(t.Context(), instance)).To(Succeed())
	}
	path := "/namespaces/" + namespace + "/services/"
	g.Expect(v.call("GET "+path+"db", nil).body).To(And(ContainSubstring(`"hasSecrets":true`), Not(ContainSubstring("generated"))))
	g.Eventually(func() string { return v.call("GET "+path+"db/secrets", nil).body }).Should(MatchJSON(`{"items":[{"key":"password","value":"generated"}]}`))
	v.call("GET "+path+"forged/secrets", nil).problem(http.StatusForbidden)
}
