package offline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/serviceplan"
)

func (m *Manifests) checkInstance(o *object, instance *addonsv1.ServiceInstance, plans map[offering][]planVersion) {
	passwords := m.readPasswords(o, instance.Spec.Passwords)
	plan := m.choosePlan(o, instance, plans)
	if plan.compiled == nil {
		return
	}
	// Whether a selector admits the namespace depends on labels that need not be here.
	tenants, namespace := plan.spec.Tenants, o.key.namespace
	if namespace != plan.source.key.namespace && tenants.NamespaceSelector == nil && !slices.Contains(tenants.Namespaces, namespace) {
		m.errorf(o, "spec.plan", "spec.plan: the ServicePlan at %s does not admit the namespace %s; add that to its spec.tenants", plan.source.Position, namespace)
	}
	if plan.spec.Lifecycle == addonsv1.PlanDeprecated {
		m.warningf(o, "spec.plan.version", "spec.plan.version: version %s is deprecated, and takes no new instances", plan.spec.Version)
	}
	if m.checkOrder(o, instance, plan.compiled, passwords) {
		m.checkRendering(o, instance, plan)
	}
}

// choosePlan returns the version that a new instance would get, or the zero value.
func (m *Manifests) choosePlan(o *object, instance *addonsv1.ServiceInstance, plans map[offering][]planVersion) planVersion {
	of, wanted := offering{instance.PlanNamespace(), instance.Spec.Plan.Offering}, instance.Spec.Plan.Version
	var others []string
	for _, plan := range plans[of] {
		if plan.spec.Version == "" || plan.spec.Version == wanted || (wanted == "" && plan.spec.Lifecycle == addonsv1.PlanPreferred) {
			return plan
		}
		others = append(others, plan.spec.Version)
	}
	what := fmt.Sprintf("the manifests have no ServicePlan of the %s", of)
	switch {
	case len(others) > 0 && wanted == "":
		what += fmt.Sprintf(" that is Preferred (they have the versions %s)", strings.Join(others, ", "))
	case len(others) > 0:
		what += fmt.Sprintf(" with the version %s (they have %s)", wanted, strings.Join(others, ", "))
	}
	// Tenants seldom have the plans of another namespace in their own manifests.
	m.reportAbsent(o, "spec.plan", len(others) == 0 && of.namespace != o.key.namespace, what+", so the parameters are not checked")
	return planVersion{}
}

// password is an entry of spec.passwords.
type password struct {
	path, value string
	known       bool
}

func (m *Manifests) readPasswords(o *object, sources []addonsv1.PasswordSource) map[string]password {
	passwords := map[string]password{}
	for i, source := range sources {
		p := password{path: fmt.Sprintf("spec.passwords[%d]", i)}
		p.value, p.known = m.addonValue(o, p.path+".secretRef", secretKind, source.SecretRef.Name, source.SecretRef.KeyOr(corev1.BasicAuthPasswordKey))
		passwords[source.Parameter] = p
	}
	return passwords
}

// checkOrder reports whether the plan accepts the instance's values, as far as they are known.
func (m *Manifests) checkOrder(o *object, instance *addonsv1.ServiceInstance, plan *serviceplan.Plan, passwords map[string]password) (accepted bool) {
	order := serviceplan.Order{Values: instance.Spec.Parameters, Passwords: map[string]string{}, InstanceID: func(name string) (string, bool) {
		m.requireForAddon(o, "spec.parameters", addonKind(addonsv1.ServiceInstanceKind), name)
		return sampleID, true
	}}
	// The plan reports a password under its parameter, which the file does not have.
	moved, unknown := map[string]string{}, map[string]bool{}
	for name, p := range passwords {
		order.Passwords[name] = p.value
		if _, inSpecToo := order.Values[name]; inSpecToo {
			continue
		}
		path := specPath.Child("parameters").Key(name).String()
		moved[path] = p.path
		unknown[path] = !p.known && slices.ContainsFunc(plan.Parameters(), func(declared addonsv1.APIParameter) bool {
			return declared.Key == name && declared.Type.Confidential()
		})
	}
	_, problems := plan.Resolve(order, serviceplan.NewRecord())
	accepted = true
	for _, problem := range problems {
		if !unknown[problem.Field] {
			problem.Field, accepted = cmp.Or(moved[problem.Field], problem.Field), false
			m.errorf(o, problem.Field, "%s", describeProblem(problem))
		}
	}
	return accepted
}

// sampleID stands for one that is chosen when an instance is placed.
const sampleID = "instance-0123456789"

// checkRendering finds values that their parameter allows and their place in the plan does not, such as a name.
func (m *Manifests) checkRendering(o *object, instance *addonsv1.ServiceInstance, plan planVersion) {
	site := serviceplan.Site{ID: sampleID, Namespace: sampleID, Name: instance.Name, TenantNamespace: o.key.namespace, ClusterName: "cluster"}
	if _, _, err := plan.compiled.Preview(instance.Spec.Parameters, site); err != nil {
		m.errorf(o, "spec.parameters", "the ServicePlan at %s cannot be rendered with these parameters: %v", plan.source.Position, err)
	}
}
