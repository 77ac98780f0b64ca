package opennebula

import (
	"fmt"
	"slices"
)

// Quota is one limit of a user or a group.
type Quota struct {
	// Section is VM, NETWORK, DATASTORE or IMAGE.
	Section string
	// ID is the network, datastore or image.
	ID int
	// Name is the counter, such as VMS, CPU, MEMORY, LEASES, IMAGES or SIZE.
	Name string
	// Limit is lifted by Unlimited.
	Limit int
}

func (q Quota) apply(limits map[counter]int) error {
	known := func(s quotaSection) bool { return s.name == q.Section && slices.Contains(s.counters, q.Name) }
	if !slices.ContainsFunc(quotaSections, known) {
		return fmt.Errorf("there is no %s quota in %s", q.Name, q.Section)
	}
	k := counter{q.Section, q.ID, q.Name}
	limits[k] = q.Limit
	if q.Limit < 0 {
		delete(limits, k)
	}
	return nil
}

// SetQuota sets one of a user's limits.
func (s *Simulator) SetQuota(userName string, q Quota) error {
	return s.withUser(userName, func(u *user) error { return q.apply(u.limits) })
}

// SetGroupQuota sets one of the limits that a user shares with the rest of the group.
func (s *Simulator) SetGroupQuota(userName string, q Quota) error {
	return s.withUser(userName, func(u *user) error { return q.apply(u.group.limits) })
}

// SetVMQuota limits how many VMs a user may have. Unlimited lifts the limit.
func (s *Simulator) SetVMQuota(userName string, limit int) error {
	return s.SetQuota(userName, Quota{Section: vmSection, Name: "VMS", Limit: limit})
}

// CreatableKinds returns what AllowCreate takes.
func CreatableKinds() []string {
	return []string{vmKind.tag, imageKind.tag, templateKind.tag, routerKind.tag, vmGroupKind.tag, securityGroupKind.tag, documentKind.tag}
}

// AllowCreate grants or withdraws a user's right to create one of CreatableKinds.
// Instantiating a template with extra attributes needs the right to create a TEMPLATE.
func (s *Simulator) AllowCreate(userName, kind string, allowed bool) error {
	if !slices.Contains(CreatableKinds(), kind) {
		return fmt.Errorf("%q is not one of %v", kind, CreatableKinds())
	}
	return s.withUser(userName, func(u *user) error {
		u.cannotCreate[kind] = !allowed
		return nil
	})
}

// SetPassword changes a user's password. Login tokens stay valid.
func (s *Simulator) SetPassword(userName, password string) error {
	return s.withUser(userName, func(u *user) error {
		u.password = password
		return nil
	})
}

// ExpireTokens ends the lifetime of all login tokens that a user has now.
func (s *Simulator) ExpireTokens(userName string) error {
	return s.withUser(userName, func(u *user) error {
		for token := range u.tokens {
			u.tokens[token] = s.cloud.now.Unix()
		}
		return nil
	})
}

func (s *Simulator) withUser(name string, change func(*user) error) error {
	c := s.lock()
	defer s.mu.Unlock()
	u := c.userNamed(name)
	if u == nil {
		return fmt.Errorf("there is no user %q", name)
	}
	return change(u)
}
