package serviceplan

import (
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Instance is all that one instance consists of.
type Instance struct {
	// Services has dependencies before their dependents.
	Services []*Service
	secrets  *secrets
}

// Redact hides the instance's passwords, and what was made of them, in a message from a cluster or from Helm.
func (i *Instance) Redact(message string) string { return i.secrets.redact(message) }

// Service is one part of an instance.
type Service struct {
	Name      string
	DependsOn []string
	Internal  bool
	// Dependencies are shared by a cluster's instances, and are the same for all instances of the plan.
	Dependencies []Release
	// Supplemental is applied before Resource.
	Supplemental []*unstructured.Unstructured
	// Resource is set for an operator's service, and Release for a chart's.
	Resource *unstructured.Unstructured
	Release  *Release
	// Endpoints are sorted by name. An internal service has none.
	Endpoints []Endpoint

	evaluator evaluator
}

// Objects returns the service's objects in the order in which to apply them. All name the instance's namespace;
// only a cluster can tell whether their kinds have one.
func (s *Service) Objects() []*unstructured.Unstructured {
	if s.Resource == nil {
		return nil
	}
	return append(slices.Clone(s.Supplemental), s.Resource)
}

// Render fills in the plan. The same values and site always give the same instance. No error holds a secret.
func (p *Plan) Render(values *Values, site Site) (*Instance, error) {
	if values.plan != p {
		return nil, errors.New("the values were resolved for another plan")
	}
	instance := &Instance{secrets: &secrets{}}
	for _, password := range values.record.stored.Passwords {
		text, _ := password.(string)
		instance.secrets.add(text)
	}
	for _, name := range sortedKeys(site.Secrets) {
		if !utf8.ValidString(site.Secrets[name]) {
			return nil, fmt.Errorf("$secret.%s is not UTF-8", name)
		}
		instance.secrets.add(site.Secrets[name])
	}
	total := 0
	for _, s := range p.services {
		e := evaluator{service: s, values: values, site: site, secrets: instance.secrets, total: total}
		e.system = p.system(s, site, values.record.stored.Seed)
		rendered, err := e.render()
		if err != nil {
			return nil, fmt.Errorf("service %s: %s", s.spec.Name, instance.Redact(err.Error()))
		}
		instance.Services, total = append(instance.Services, rendered), e.total
	}
	if err := instance.checkNames(); err != nil {
		return nil, err
	}
	return instance, nil
}

// Preview renders a new instance that needs no Secret: all that is confidential is masked, and other random values
// are samples. The error is that of Render.
func (p *Plan) Preview(parameters map[string]apiextensionsv1.JSON, site Site) (*Instance, field.ErrorList, error) {
	order := Order{Values: parameters, InstanceID: func(name string) (string, bool) { return "id-of-" + name, true }}
	values, problems := p.resolve(order, Record{storedRecord{Seed: make([]byte, seedBytes)}}, true)
	if len(problems) > 0 {
		return nil, problems, nil
	}
	instance, err := p.Render(values, site)
	return instance, nil, err
}

func (e *evaluator) render() (*Service, error) {
	s := e.service
	rendered := &Service{Name: s.spec.Name, DependsOn: slices.Clone(s.spec.DependsOn), Internal: s.spec.Internal}
	var err error
	if rendered.Dependencies, err = each(s.dependencies, e.release); err != nil {
		return nil, err
	}
	if rendered.Supplemental, err = each(s.supplemental, e.object); err != nil {
		return nil, err
	}
	if s.resource != nil {
		if rendered.Resource, err = e.object(s.resource); err != nil {
			return nil, err
		}
	}
	if s.release != nil {
		release, err := e.release(*s.release)
		if err != nil {
			return nil, err
		}
		rendered.Release = &release
	}
	if !s.spec.Internal {
		if rendered.Endpoints, err = each(s.endpoints, e.endpoint); err != nil {
			return nil, err
		}
	}
	rendered.evaluator = *e
	return rendered, nil
}

func each[From, To any](all []From, render func(From) (To, error)) ([]To, error) {
	var results []To
	for _, one := range all {
		result, err := render(one)
		if err != nil {
			return nil, err
		}
		results = append(results, result)
	}
	return results, nil
}

// checkNames keeps a tenant from naming one object like another, which would then be replaced.
func (i *Instance) checkNames() error {
	seen := map[string]bool{}
	for _, s := range i.Services {
		for _, object := range s.Objects() {
			key := object.GroupVersionKind().GroupKind().String() + " " + object.GetName()
			if seen[key] {
				return fmt.Errorf("service %s: the instance would have two of %s", s.Name, key)
			}
			seen[key] = true
		}
	}
	return nil
}
