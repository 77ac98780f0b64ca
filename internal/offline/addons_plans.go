package offline

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation/field"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/serviceplan"
)

// offering is what the ServicePlans of a namespace with one spec.offering have in common.
type offering struct{ namespace, name string }

func (o offering) String() string { return fmt.Sprintf("offering %s/%s", o.namespace, o.name) }

// planVersion is one ServicePlan.
type planVersion struct {
	source *object
	spec   *addonsv1.ServicePlanSpec
	// compiled is nil if the plan has a fault, so that none follows from it in an instance.
	compiled *serviceplan.Plan
}

func (m *Manifests) checkPlans() map[offering][]planVersion {
	plans := map[offering][]planVersion{}
	for _, o := range m.objects {
		if o.key.kind != addonKind(addonsv1.ServicePlanKind) {
			continue
		}
		of := offering{o.key.namespace, textOf(o.fields["spec"], "offering")}
		version := planVersion{source: o, spec: &addonsv1.ServicePlanSpec{}}
		if plan, ok := o.value.(*addonsv1.ServicePlan); ok && !o.faulty {
			version.spec, version.compiled = &plan.Spec, m.compilePlan(o, &plan.Spec)
			m.checkPlanReferences(o, &plan.Spec)
			m.checkAgainstSiblings(version, plans[of])
		}
		plans[of] = append(plans[of], version)
	}
	return plans
}

func (m *Manifests) compilePlan(o *object, spec *addonsv1.ServicePlanSpec) *serviceplan.Plan {
	compiled, problems := serviceplan.Compile(spec)
	for _, problem := range problems {
		m.errorf(o, problem.Field, "%s", describeProblem(problem))
	}
	if compiled != nil {
		for _, warning := range compiled.Warnings() {
			m.warningf(o, warning.Field, "%s", describeProblem(warning))
		}
	}
	m.checkSelector(o, specPath.Child("tenants", "namespaceSelector"), spec.Tenants.NamespaceSelector)
	return compiled
}

func describeProblem(problem *field.Error) string {
	return problem.Field + ": " + cmp.Or(problem.Detail, problem.Type.String())
}

func (m *Manifests) checkPlanReferences(o *object, spec *addonsv1.ServicePlanSpec) {
	for i, secret := range spec.Secrets {
		m.addonValue(o, fmt.Sprintf("spec.secrets[%d].secretRef", i), secretKind, secret.SecretRef.Name, secret.SecretRef.KeyOr(secret.Name))
	}
	for i, service := range spec.Services {
		if own := service.HelmChartConfiguration; own != nil {
			m.checkChart(o, fmt.Sprintf("spec.services[%d].helmChartConfiguration.chart", i), own.Chart)
		}
		if operator := service.OperatorCRDConfiguration; operator != nil {
			for j, shared := range operator.HelmChartDependencies {
				m.checkChart(o, fmt.Sprintf("spec.services[%d].operatorCRDConfiguration.helmChartDependencies[%d].chart", i, j), shared.Chart)
			}
		}
	}
}

func (m *Manifests) checkAgainstSiblings(plan planVersion, earlier []planVersion) {
	for _, other := range earlier {
		switch {
		case other.spec.Version == plan.spec.Version:
			m.errorf(plan.source, "spec.version", "spec.version: version %s of %s is already defined at %s", plan.spec.Version, plan.spec.Offering, other.source.Position)
		case other.spec.Lifecycle == addonsv1.PlanPreferred && plan.spec.Lifecycle == addonsv1.PlanPreferred:
			m.errorf(plan.source, "spec.lifecycle", "spec.lifecycle: only one version can be Preferred, and %s at %s already is", other.spec.Version, other.source.Position)
		}
	}
}
