package serviceplan

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/serviceplan/expr"
)

// liveName is the member of $var that stands for the resource in the cluster.
const liveName = "_crd"

// place is where expressions are written, which decides what they may use.
type place struct {
	service *service
	path    *field.Path
	// label tells the place from others of the service, in messages and for random values without a seed.
	label string
	// shared is set where all instances get the same.
	shared bool
	// live allows $var._crd.
	live bool
	// public is set where the result is shown to people.
	public bool
}

// traits say what an expression's value depends on.
type traits struct {
	confidential bool
	// tenant is a parameter that the tenant gives, and modifiable one that can change, if any is used.
	tenant, modifiable *parameter
}

func isLive(r *expr.Reference) bool { return r.Root == expr.Var && r.Name() == liveName }

func (s *service) traits(parts ...expr.Expr) (t traits) {
	for _, part := range parts {
		for e := range expr.Walk(part) {
			switch e := e.(type) {
			case *expr.Call:
				t.confidential = t.confidential || functions[e.Name].confidential
			case *expr.Reference:
				p := s.parameter(e)
				t.confidential = t.confidential || e.Root == expr.Secret || p != nil && p.kind().Confidential()
				if p != nil && !p.internal {
					t.tenant = p
				}
				if p != nil && !p.fixed() {
					t.modifiable = p
				}
			}
		}
	}
	return t
}

// parameter returns the parameter that an expression refers to, if it is such a reference.
func (s *service) parameter(e expr.Expr) *parameter {
	if r, ok := e.(*expr.Reference); ok && r.Root == expr.Var {
		return s.parameters[r.Name()]
	}
	return nil
}

// check returns why an expression cannot be evaluated at a place, whatever the order.
func (c *compiler) check(at place, part expr.Expr) error {
	for e := range expr.Walk(part) {
		var err error
		switch e := e.(type) {
		case *expr.Call:
			err = checkCall(at, e)
		case *expr.Reference:
			err = c.checkReference(at, e)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", e, err)
		}
	}
	if at.public && at.service.traits(part).confidential {
		return fmt.Errorf("%s is confidential, and this value is shown to people", part)
	}
	return nil
}

var errNotShared = errors.New("all instances share this chart, so it can use only $secret, $sys.compute, $sys.storage and $sys.deploymentCell")

func checkCall(at place, call *expr.Call) error {
	f, known := functions[call.Name]
	switch {
	case !known:
		return fmt.Errorf("there is no such function; there are %s", listKeys(functions))
	case len(call.Args) < f.minArgs || len(call.Args) > f.maxArgs:
		return fmt.Errorf("write $func.%s(%s)", call.Name, f.usage)
	case f.random && at.shared:
		return errNotShared
	}
	// A call whose needed arguments are constants can be tried now.
	var args []any
	for _, arg := range call.Args[:f.minArgs] {
		literal, constant := arg.(expr.Literal)
		if !constant {
			return nil
		}
		args = append(args, literal.Value)
	}
	_, err := f.apply(args, newStream(nil))
	return err
}

func (c *compiler) checkReference(at place, r *expr.Reference) error {
	switch p := at.service.parameter(r); {
	case r.Root == expr.Sys:
		return c.checkSystem(at, r)
	case r.Root == expr.Secret:
		if len(r.Path) > 1 || !slices.ContainsFunc(c.spec.Secrets, func(s addonsv1.PlanSecret) bool { return s.Name == r.Name() }) {
			return errors.New("spec.secrets has no such entry")
		}
	case at.shared:
		return errNotShared
	case isLive(r):
		if !at.live {
			return errors.New("only readinessConditions and outputParameters can read the resource")
		}
	case p == nil:
		return fmt.Errorf("the service has no such parameter; it has %s", listKeys(at.service.parameters))
	case len(r.Path) > 1 && !p.freeForm():
		return fmt.Errorf("a %s has no members", p.kind())
	}
	return nil
}

func (c *compiler) checkSystem(at place, r *expr.Reference) error {
	s := at.service
	if s.exampleSystem == nil {
		s.exampleSystem = c.system(s, Site{}, nil)
	}
	s.appliesNodeGroup = s.appliesNodeGroup || r.Name() == "compute" && !at.shared
	_, miss := r.Path.Get(s.exampleSystem)
	switch source := sources[r.String()]; {
	case miss == nil && at.shared && !slices.Contains([]string{"compute", "storage", "deploymentCell"}, r.Name()):
		return errNotShared
	case miss == nil:
		return nil
	case source != "":
		return fmt.Errorf("it needs spec.%s", source)
	case r.Name() == "deploymentCell" && len(r.Path) > 1:
		return errors.New("it is not in spec.placement.deploymentCell")
	}
	return fmt.Errorf("there is no such system value; $sys%s has %s", miss.Found, list(miss.Choices()))
}
