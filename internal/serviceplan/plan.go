// Package serviceplan turns a ServicePlan and a tenant's order into objects, chart values and endpoints, and judges
// what the operator reports. It does no I/O.
//
// Compile parses every template before any value is known. Values are then put into the parsed tree, once, and are never
// read as YAML or as expressions. A value of type any is free-form data, as it comes from JSON.
package serviceplan

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/phrase"
)

// Plan is a checked ServicePlan. It is safe for concurrent use.
type Plan struct {
	spec       *addonsv1.ServicePlanSpec
	cell       map[string]any
	parameters []*parameter
	// services has dependencies before their dependents.
	services []*service
	warnings field.ErrorList
}

// Warnings returns what is allowed, but probably not what the author wants.
func (p *Plan) Warnings() field.ErrorList { return p.warnings }

// service is a PlanService with its expressions parsed.
type service struct {
	spec *addonsv1.PlanService
	path *field.Path
	// parameters is what $var.<key> means here.
	parameters map[string]*parameter

	dependencies []release
	supplemental []*object
	resource     *object
	release      *release
	endpoints    []endpoint
	conditions   []condition
	outputs      []output

	// exampleSystem is $sys of no instance, against which references are checked.
	exampleSystem    map[string]any
	appliesNodeGroup bool
}

// compiler collects all that is wrong with a plan, so that one run shows everything to correct.
type compiler struct {
	*Plan
	problems      field.ErrorList
	expandedBytes int
}

// Compile checks a plan beyond its schema. It returns a Plan or problems, whose paths begin with "spec".
func Compile(spec *addonsv1.ServicePlanSpec) (*Plan, field.ErrorList) {
	root := field.NewPath("spec")
	if data, err := json.Marshal(spec); err != nil {
		return nil, field.ErrorList{invalid(root, "%v", err)}
	} else if len(data) > maxPlanBytes {
		return nil, field.ErrorList{invalid(root, "the plan is larger than %d MiB", maxPlanBytes>>20)}
	}
	c := &compiler{Plan: &Plan{spec: spec.DeepCopy()}}
	c.placement(root)
	if c.orderServices(root.Child("services")); len(c.problems) > 0 {
		return nil, c.problems
	}
	c.bindParameters()
	for _, s := range c.services {
		c.service(s)
	}
	c.checkReleases()
	if len(c.problems) > 0 {
		return nil, c.problems
	}
	return c.Plan, nil
}

func (c *compiler) service(s *service) {
	if operator := s.spec.OperatorCRDConfiguration; operator != nil {
		path := s.path.Child("operatorCRDConfiguration")
		c.sharedReleases(s, path.Child("helmChartDependencies"))
		c.objects(s, path)
		c.conditions(s, path.Child("readinessConditions"))
		c.outputs(s, path.Child("outputParameters"))
	}
	if s.spec.HelmChartConfiguration != nil {
		c.ownRelease(s, s.path.Child("helmChartConfiguration"))
	}
	c.endpoints(s, s.path.Child("endpointConfiguration"))
	if !s.appliesNodeGroup && !reflect.ValueOf(c.nodeGroup(s)).IsZero() {
		c.warn(s.path, "nothing uses $sys.compute, so the node group has no effect on this service")
	}
}

// orderServices puts dependencies first, and otherwise keeps the author's order.
func (c *compiler) orderServices(path *field.Path) {
	byName := map[string]*service{}
	for i := range c.spec.Services {
		spec := &c.spec.Services[i]
		if byName[spec.Name] != nil {
			c.fail(path.Index(i).Child("name"), "another service is named %s", spec.Name)
		}
		byName[spec.Name] = &service{spec: spec, path: path.Index(i), parameters: map[string]*parameter{}}
	}
	seen := map[*service]bool{}
	var visit func(s *service, chain []string)
	visit = func(s *service, chain []string) {
		if seen[s] {
			return
		}
		seen[s], chain = true, append(chain, s.spec.Name)
		for i, name := range s.spec.DependsOn {
			if at := s.path.Child("dependsOn").Index(i); byName[name] == nil {
				c.fail(at, "there is no service %s; the plan has %s", name, listKeys(byName))
			} else if start := slices.Index(chain, name); start >= 0 {
				c.fail(at, "the services depend on each other in a circle: %s, %s", strings.Join(chain[start:], ", "), name)
			} else {
				visit(byName[name], chain)
			}
		}
		c.services = append(c.services, s)
	}
	for _, spec := range c.spec.Services {
		visit(byName[spec.Name], nil)
	}
}

// expand counts what the plan takes once it is parsed.
func (c *compiler) expand(path *field.Path, size int) {
	if c.expandedBytes += size; c.expandedBytes > maxExpandedBytes {
		c.fail(path, "the plan expands to more than %d MiB", maxExpandedBytes>>20)
	}
}

// exhausted reports whether the plan is refused and not worth reading further.
func (c *compiler) exhausted() bool {
	return c.expandedBytes > maxExpandedBytes || len(c.problems) >= maxProblems
}

func (c *compiler) fail(path *field.Path, format string, args ...any) {
	c.problems = note(c.problems, invalid(path, format, args...))
}

func (c *compiler) warn(path *field.Path, format string, args ...any) {
	c.warnings = note(c.warnings, invalid(path, format, args...))
}

func note(list field.ErrorList, problem *field.Error) field.ErrorList {
	same := func(other *field.Error) bool { return other.Field == problem.Field && other.Detail == problem.Detail }
	if len(list) >= maxProblems || slices.ContainsFunc(list, same) {
		return list
	}
	return append(list, problem)
}

// invalid leaves the value out, since it may be a whole template or a password.
func invalid(path *field.Path, format string, args ...any) *field.Error {
	return field.Invalid(path, field.OmitValueType{}, fmt.Sprintf(format, args...))
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func listKeys[V any](m map[string]V) string { return list(sortedKeys(m)) }

// list joins names for a message.
func list(names []string) string {
	const most = 20
	if len(names) == 0 {
		return "none"
	}
	return phrase.List(names, most)
}
