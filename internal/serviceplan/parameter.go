package serviceplan

import (
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
)

// parameter is one value of an instance. Several services may declare it, and it must then suit them all.
type parameter struct {
	// key is the tenant's name for it, or <service>.<key> if it is internal.
	key      string
	internal bool
	// declarations has first the one that gives the type.
	declarations []*declaration
}

func (p *parameter) kind() addonsv1.ParameterType { return p.declarations[0].Type }

func (p *parameter) anywhere(holds func(*declaration) bool) bool {
	return slices.ContainsFunc(p.declarations, holds)
}

func (p *parameter) fixed() bool {
	return p.anywhere(func(d *declaration) bool { return !d.Modifiable })
}
func (p *parameter) required() bool {
	return p.anywhere(func(d *declaration) bool { return d.Required })
}

// defaulting returns the first declaration that has a default, or else the first.
func (p *parameter) defaulting() *declaration {
	return p.declarations[max(0, slices.IndexFunc(p.declarations, func(d *declaration) bool { return d.fallback != nil }))]
}

// freeForm reports whether the tenant can give an object or a list.
func (p *parameter) freeForm() bool {
	return p.kind() == addonsv1.ParameterJSON || p.kind() == addonsv1.ParameterAny
}

// accept returns the value in its type, or the first rule that it breaks.
func (p *parameter) accept(given any) (any, error) {
	value, err := convert(p.kind(), given)
	for _, d := range p.declarations {
		if err == nil {
			err = d.check(value)
		}
	}
	return value, err
}

// Parameters returns what a tenant may give, sorted by key.
func (p *Plan) Parameters() []addonsv1.APIParameter {
	var parameters []addonsv1.APIParameter
	for _, parameter := range p.parameters {
		if !parameter.internal {
			merged := *parameter.declarations[0].DeepCopy()
			merged.DefaultValue = parameter.defaulting().DeepCopy().DefaultValue
			merged.Required, merged.Modifiable = parameter.required(), !parameter.fixed()
			parameters = append(parameters, merged)
		}
	}
	return parameters
}

// bindParameters decides what each service's $var.<key> means. Dependents come first, since they hand values on.
func (c *compiler) bindParameters() {
	byKey := map[string]*parameter{}
	for _, s := range slices.Backward(c.services) {
		for i := range s.spec.APIParameters {
			d := c.declaration(&s.spec.APIParameters[i], s.path.Child("apiParameters").Index(i))
			p := s.parameters[d.Key]
			if p == nil {
				p = c.ownParameter(s, d, byKey)
			}
			if p.declarations = append(p.declarations, d); p.kind() != d.Type {
				c.fail(d.path.Child("type"), "it shares its value with %s, whose type is %s", p.declarations[0].path, p.kind())
			}
			s.parameters[d.Key] = p
			c.handOn(s, d, p)
		}
	}
	for _, key := range sortedKeys(byKey) {
		c.parameters = append(c.parameters, byKey[key])
		if len(c.problems) == 0 {
			c.checkFallback(byKey[key])
		}
	}
}

func (c *compiler) ownParameter(s *service, d *declaration, byKey map[string]*parameter) *parameter {
	key := d.Key
	if s.spec.Internal {
		key = s.spec.Name + "." + key
	}
	if p := byKey[key]; p == nil {
		byKey[key] = &parameter{key: key, internal: s.spec.Internal}
	} else if first := p.declarations[0]; !reflect.DeepEqual(first.fallback, d.fallback) {
		c.fail(d.path.Child("defaultValue"), "it shares its value with %s, which has another default", first.path)
	}
	return byKey[key]
}

func (c *compiler) handOn(s *service, d *declaration, p *parameter) {
	for _, name := range sortedKeys(d.ParameterDependencyMap) {
		key, at := string(d.ParameterDependencyMap[name]), d.path.Child("parameterDependencyMap").Key(name)
		if !slices.Contains(s.spec.DependsOn, name) {
			c.fail(at, "%s is not in dependsOn", name)
			continue
		}
		target := c.services[slices.IndexFunc(c.services, func(s *service) bool { return s.spec.Name == name })]
		switch other := target.parameters[key]; {
		case !slices.ContainsFunc(target.spec.APIParameters, func(p addonsv1.APIParameter) bool { return p.Key == key }):
			c.fail(at, "the service %s has no parameter %s", name, key)
		case other != nil && other != p:
			c.fail(at, "the parameter %s of %s already gets the value of %s", key, name, other.key)
		default:
			target.parameters[key] = p
		}
	}
}

// checkFallback makes sure that an order which leaves the parameter out can succeed where it should.
func (c *compiler) checkFallback(p *parameter) {
	first := p.defaulting()
	at := func(child string) *field.Path { return first.path.Child(child) }
	switch {
	case first.fallback != nil:
		if _, err := p.accept(first.fallback); err != nil {
			c.fail(at("defaultValue"), "%v", err)
		}
	case p.kind() == addonsv1.ParameterPassword:
		if _, ok := p.generate(nil); ok {
			break
		} else if p.internal {
			c.fail(at("regex"), "no generated password fits, and tenants cannot give one to an internal service")
		} else {
			c.warn(at("regex"), "no generated password fits, so every tenant must give one")
		}
	case p.internal && p.required():
		c.fail(at("required"), "tenants cannot give it to an internal service; set defaultValue, or name it in a parameterDependencyMap")
	}
}
