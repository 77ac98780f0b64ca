package opennebula

import (
	"maps"
	"slices"
)

type owned interface{ meta() *object }

// pool holds the objects of one kind. IDs are never used twice.
type pool[T owned] struct {
	kind   kind
	byID   map[int]T
	nextID int
}

func newPool[T owned](k kind) pool[T] {
	return pool[T]{kind: k, byID: map[int]T{}}
}

func (p *pool[T]) add(item T) int {
	id := p.nextID
	p.nextID++
	item.meta().id = id
	p.byID[id] = item
	return id
}

// all returns the objects, oldest first.
func (p *pool[T]) all() []T {
	items := make([]T, 0, len(p.byID))
	for _, id := range slices.Sorted(maps.Keys(p.byID)) {
		items = append(items, p.byID[id])
	}
	return items
}

// get returns an object on which the caller has that right.
func (p *pool[T]) get(id int, caller *user, r right) (item T, err error) {
	item, ok := p.byID[id]
	if !ok {
		return item, missing(p.kind, id)
	}
	return item, item.meta().authorize(p.kind, caller, r)
}

// named finds an object among one owner's. Names mean nothing across owners.
func (p *pool[T]) named(name string, ownerID int) (item T, ok bool) {
	for _, candidate := range p.byID {
		if o := candidate.meta(); o.name == name && o.owner.id == ownerID {
			return candidate, true
		}
	}
	return item, false
}

func (p *pool[T]) checkNewName(name string, owner *user) error {
	if other, taken := p.named(name, owner.id); taken {
		return invalid("NAME is already taken by %s %d.", p.kind.title, other.meta().id)
	}
	return checkName(name)
}

// Whose objects a list asks for. A value from 0 up is a user's ID.
const (
	primaryGroup  = -4
	mine          = -3
	everyone      = -2
	mineAndGroups = -1
)

// list applies the parameters that all pool calls begin with: whose objects, and a range of IDs or a page.
// The newest come first.
func (p *pool[T]) list(req *request, keep func(T) bool) ([]T, error) {
	who, start, end := req.number(1), req.number(2), req.number(3)
	if who < primaryGroup {
		return nil, refuse(codeAPI, "Incorrect filter_flag")
	}
	paged := end < -1
	items := slices.DeleteFunc(p.all(), func(item T) bool {
		o := item.meta()
		inRange := paged || start == -1 || o.id >= start && (end == -1 || o.id <= end)
		return !inRange || !o.listedFor(req.caller, who) || keep != nil && !keep(item)
	})
	slices.Reverse(items)
	if paged {
		start = min(max(start, 0), len(items))
		items = items[start:min(start-end, len(items))]
	}
	return items, nil
}

func (o *object) listedFor(caller *user, who int) bool {
	if !o.allows(caller, view) {
		return false
	}
	switch who {
	case everyone:
		return true
	case mine:
		return o.owner == caller
	case primaryGroup, mineAndGroups:
		return o.owner.group == caller.group
	default:
		return o.owner.id == who
	}
}

func poolXML[T any](name string, items []T, render func(T) string) string {
	rendered := make([]string, len(items))
	for i, item := range items {
		rendered[i] = render(item)
	}
	return element(name, rendered...)
}
