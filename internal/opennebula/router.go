package opennebula

import (
	"context"
	"slices"
)

// Router is a virtual router. Its template holds the VRRP password, so it must not be logged.
type Router struct {
	ID       int      `xml:"ID"`
	VMs      []int    `xml:"VMS>ID"`
	Template Template `xml:"TEMPLATE"`
}

// RoutersLabelled asks for the routers that carry the label, oldest first.
func (s *Session) RoutersLabelled(ctx context.Context, label string) ([]Router, error) {
	var pool struct {
		Routers []Router `xml:"VROUTER"`
	}
	err := s.limited(ctx, func() error { return s.client.read(ctx, &pool, "one.vrouterpool.info", allVisible, anyID, anyID) })
	slices.SortFunc(pool.Routers, func(a, b Router) int { return a.ID - b.ID })
	return slices.DeleteFunc(pool.Routers, func(r Router) bool { return !r.Template.labelled(label) }), err
}

// CreateRouter makes a router, which takes its floating addresses at once and has no VMs yet.
func (s *Session) CreateRouter(ctx context.Context, attributes Template) error {
	return s.send(ctx, "one.vrouter.allocate", attributes, func(text string) []any { return []any{text} })
}

// CreateRouterVMs adds VMs to a router, all or none. Each attribute replaces all of the stored template's of that name.
func (s *Session) CreateRouterVMs(ctx context.Context, routerID, count, templateID int, attributes Template) error {
	const defaultName, onHold = "", false
	return s.send(ctx, "one.vrouter.instantiate", attributes, func(text string) []any {
		return []any{routerID, count, templateID, defaultName, onHold, text}
	})
}

// DeleteRouter frees the floating addresses at once, while the router's VMs are still being terminated.
func (s *Session) DeleteRouter(ctx context.Context, id int) error {
	return s.remove(ctx, "one.vrouter.delete", id)
}

// TemplatesLabelled asks for the VM templates that carry the label, oldest first.
func (s *Session) TemplatesLabelled(ctx context.Context, label string) ([]Object, error) {
	var pool struct {
		Templates []Object `xml:"VMTEMPLATE"`
	}
	err := s.limited(ctx, func() error { return s.client.read(ctx, &pool, "one.templatepool.info", allVisible, anyID, anyID) })
	slices.SortFunc(pool.Templates, func(a, b Object) int { return a.ID - b.ID })
	return slices.DeleteFunc(pool.Templates, func(o Object) bool { return !o.Template.labelled(label) }), err
}

// CreateTemplate stores a VM template.
func (s *Session) CreateTemplate(ctx context.Context, attributes Template) error {
	return s.send(ctx, "one.template.allocate", attributes, func(text string) []any { return []any{text} })
}

// DeleteTemplate removes a VM template, and leaves its images and VMs alone.
func (s *Session) DeleteTemplate(ctx context.Context, id int) error {
	const withImages = false
	return s.remove(ctx, "one.template.delete", id, withImages)
}

// reconfigurable are the sections, besides CONTEXT, that a replacing updateconf drops unless it is given them.
var reconfigurable = []string{"OS", "FEATURES", "INPUT", "GRAPHICS", "VIDEO", "RAW", "CPU_MODEL"}

// ReplaceContext gives a VM exactly these context variables, which is the only way to remove one.
func (s *Session) ReplaceContext(ctx context.Context, vm VMDetails, variables Template) error {
	const replace = 0
	kept := slices.DeleteFunc(slices.Clone(vm.Template), func(a Attribute) bool { return !slices.Contains(reconfigurable, a.Name) })
	return s.send(ctx, "one.vm.updateconf", kept.WithVectors("CONTEXT", variables), func(text string) []any { return []any{vm.ID, text, replace} })
}

func (t Template) labelled(label string) bool {
	return slices.Contains(SplitLabels(t.Get("LABELS")), label)
}

// send makes a call that has a template among its arguments.
func (s *Session) send(ctx context.Context, method string, attributes Template, arguments func(text string) []any) error {
	text, err := attributes.XML()
	if err != nil {
		return &Error{Kind: Refused, Message: err.Error()}
	}
	err = s.limited(ctx, func() error {
		_, err := s.client.call(ctx, method, arguments(text)...)
		return err
	})
	if kind := KindOf(err); kind == NotFound || kind == Forbidden {
		s.forgetNames()
	}
	return err
}

// remove makes a call that deletes an object. One that is gone already is no error.
func (s *Session) remove(ctx context.Context, method string, arguments ...any) error {
	err := s.limited(ctx, func() error {
		_, err := s.client.call(ctx, method, arguments...)
		return err
	})
	if KindOf(err) == NotFound {
		return nil
	}
	return err
}
