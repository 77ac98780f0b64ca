// Package preview shows what an instance of a ServicePlan would consist of, from files and with no cluster.
package preview

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/manifest"
	"github.com/omnebula/omnebula/internal/serviceplan"
)

// Options complete what the files say.
type Options struct {
	// Namespace is that of objects which name none.
	Namespace string
	// Parameters are laid over those of the ServiceInstance, as text.
	Parameters map[string]string
}

type candidate struct {
	document manifest.Document
	object   *addonsv1.ServicePlan
	plan     *serviceplan.Plan
}

// files is what the documents hold.
type files struct {
	plans    []candidate
	order    addonsv1.ServiceInstance
	ordered  []manifest.Document
	problems manifest.Problems
}

// Render renders the documents' ServiceInstance, or else an instance of their ServicePlan. The instance is nil if a
// problem is an error. The error says that the documents do not tell what to render.
func Render(ctx context.Context, documents []manifest.Document, options Options) (*serviceplan.Instance, manifest.Problems, error) {
	f := read(ctx, documents, options.Namespace)
	if len(f.problems.Errors()) > 0 {
		return nil, f.problems, nil
	}
	chosen, err := f.choose()
	if err != nil {
		return nil, f.problems, err
	}
	parameters := f.order.Spec.Parameters
	if parameters == nil {
		parameters = map[string]apiextensionsv1.JSON{}
	}
	for key, text := range options.Parameters {
		// A string always has a JSON form.
		raw, _ := json.Marshal(text)
		parameters[key] = apiextensionsv1.JSON{Raw: raw}
	}
	id := cmp.Or(f.order.Spec.InstanceID, "instance-id")
	instance, refused, err := chosen.plan.Preview(parameters, serviceplan.Site{
		ID: id, Namespace: id, ClusterName: "cluster",
		Name: cmp.Or(f.order.Name, "instance"), TenantNamespace: cmp.Or(f.order.Namespace, options.Namespace),
	})
	for _, finding := range findings(refused, false) {
		at := manifest.Position{File: "--set"}
		if _, set := options.Parameters[strings.TrimSuffix(strings.TrimPrefix(finding.Path, "spec.parameters["), "]")]; !set && len(f.ordered) > 0 {
			at = f.ordered[0].At(finding.Path)
		}
		f.problems = append(f.problems, finding.At(at))
	}
	if err != nil {
		f.problems = append(f.problems, chosen.document.Position.Errorf("%v", err))
	}
	return instance, f.problems, nil
}

func read(ctx context.Context, documents []manifest.Document, namespace string) *files {
	f := &files{}
	for _, document := range documents {
		var found []Finding
		switch document.GroupVersionKind() {
		case addonsv1.GroupVersion.WithKind(addonsv1.ServicePlanKind):
			next := candidate{document: document}
			next.object, next.plan, found = ReadPlan(ctx, document.JSON)
			next.object.Namespace = cmp.Or(next.object.Namespace, namespace)
			f.plans = append(f.plans, next)
		case addonsv1.GroupVersion.WithKind(addonsv1.ServiceInstanceKind):
			found = admit(ctx, addonsv1.ServiceInstanceKind, document.JSON, &f.order)
			f.order.Namespace = cmp.Or(f.order.Namespace, namespace)
			f.ordered = append(f.ordered, document)
		default:
			for _, kind := range []string{addonsv1.ServicePlanKind, addonsv1.ServiceInstanceKind} {
				if strings.EqualFold(document.Kind, kind) {
					found = []Finding{{Path: "apiVersion", Message: fmt.Sprintf("expected apiVersion %s and kind %s", addonsv1.GroupVersion, kind)}}
				}
			}
		}
		for _, finding := range found {
			f.problems = append(f.problems, finding.At(document.At(finding.Path)))
		}
	}
	return f
}

func (f *files) choose() (candidate, error) {
	plans, wanted := f.plans, f.order.Spec.Plan
	switch {
	case len(plans) == 0:
		return candidate{}, fmt.Errorf("the files have no object of apiVersion %s and kind ServicePlan; `omnebula plan import` makes one of an Omnistrate spec", addonsv1.GroupVersion)
	case len(f.ordered) > 1:
		return candidate{}, fmt.Errorf("the files have %d ServiceInstances; give one", len(f.ordered))
	case len(f.ordered) == 1:
		plans = slices.DeleteFunc(plans, func(c candidate) bool {
			spec := c.object.Spec
			return c.object.Namespace != f.order.PlanNamespace() || spec.Offering != wanted.Offering || spec.Version != cmp.Or(wanted.Version, spec.Version)
		})
	}
	if len(plans) == 0 {
		return candidate{}, fmt.Errorf("the files have no ServicePlan for %s in the namespace %s",
			strings.TrimSpace(wanted.Offering+" "+wanted.Version), f.order.PlanNamespace())
	}
	if len(plans) > 1 {
		plans = slices.DeleteFunc(plans, func(c candidate) bool { return c.object.Spec.Lifecycle != addonsv1.PlanPreferred })
	}
	if len(plans) != 1 {
		return candidate{}, errors.New("several ServicePlans fit; give one, or a ServiceInstance that names an offering and a version")
	}
	return plans[0], nil
}
