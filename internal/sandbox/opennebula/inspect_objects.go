package opennebula

import (
	"cmp"

	"github.com/omnebula/omnebula/internal/sandbox/opennebula/template"
)

// Object is a snapshot of something other than a VM. The methods that return some list those of ordinary users,
// oldest first, and so leave out the fixture.
type Object struct {
	ID    int
	Name  string
	Owner string
	// State is an image's: READY, USED, LOCKED or ERROR.
	State    string
	Template template.Template
	// VMs are the IDs of a router's VMs, a group's members or an image's users.
	VMs []int
	// IPs are a router's floating addresses, or a reservation's addresses.
	IPs []string
}

// Routers returns the virtual routers.
func (s *Simulator) Routers() []Object {
	return snapshots(s, routers, func(r *router, o *Object) {
		o.Template, o.VMs = r.attributes.Clone(), sortedIDs(r.vms)
		for _, l := range r.leases {
			o.addIP(l)
		}
	})
}

// Reservations returns the networks that were reserved from others.
func (s *Simulator) Reservations() []Object {
	return snapshots(s, networks, func(n *network, o *Object) {
		for _, key := range n.settings.Keys() {
			o.Template.Set(key, n.settings[key])
		}
		for _, r := range n.ranges {
			for index := range r.size {
				o.addIP(lease{r, index})
			}
		}
	})
}

// VMGroups returns the VM groups, with their roles as ROLE attributes.
func (s *Simulator) VMGroups() []Object {
	return snapshots(s, vmGroups, func(g *vmGroup, o *Object) {
		var roles template.Template
		for _, r := range g.roles {
			roles.Add("ROLE", r.settings)
		}
		o.Template, o.VMs = g.attributes.Clone(), g.members()
		o.Template.Merge(roles)
	})
}

// Images returns the images, with their source as PATH and their datastore as DATASTORE.
func (s *Simulator) Images() []Object {
	names := map[imageState]string{imageReady: "READY", imageUsed: "USED", imageLocked: "LOCKED", imageError: "ERROR"}
	return snapshots(s, images, func(img *image, o *Object) {
		o.Template, o.VMs, o.State = img.attributes.Clone(), sortedIDs(img.vms), names[img.shownState()]
		o.Template.Set("PATH", img.path)
		o.Template.Set("DATASTORE", img.datastore.name)
	})
}

// Templates returns the VM templates.
func (s *Simulator) Templates() []Object {
	return snapshots(s, templates, func(t *vmTemplate, o *Object) { o.Template = t.attributes.Clone() })
}

// Documents returns the documents of all types.
func (s *Simulator) Documents() []Object {
	return snapshots(s, documents, func(d *document, o *Object) { o.Template = d.attributes.Clone() })
}

func snapshots[T owned](s *Simulator, of in[T], describe func(T, *Object)) []Object {
	c := s.lock()
	defer s.mu.Unlock()
	var objects []Object
	for _, item := range of(c).all() {
		if meta := item.meta(); !meta.owner.admin() {
			o := Object{ID: meta.id, Name: meta.name, Owner: meta.owner.name}
			describe(item, &o)
			objects = append(objects, o)
		}
	}
	return objects
}

func (o *Object) addIP(l lease) {
	addresses := l.from.addresses(l.index)
	if ip := cmp.Or(addresses["IP"], addresses["IP6"]); ip != "" {
		o.IPs = append(o.IPs, ip)
	}
}
