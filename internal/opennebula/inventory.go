package opennebula

import (
	"context"
	"crypto/sha256"
	"encoding/xml"
	"fmt"
	"slices"
	"time"
)

// Inventory is one complete list of the visible VMs that are not DONE. It never changes.
type Inventory struct {
	// Began is when the list was asked for. It reflects every call that was answered before then.
	Began time.Time
	identity

	byID    map[int]VM
	byLabel map[string][]VM
}

// identity is who gave a list.
type identity struct {
	// Installation identifies the OpenNebula and the user that the list came from.
	Installation string

	userID int
	// expiry is the end of the login token, or zero. askedAt is when OpenNebula said so.
	expiry, askedAt time.Time
}

// current reports whether the token's end can still be believed: a token can be given a new lifetime.
func (i identity) current(now time.Time) bool {
	return i.expiry.IsZero() || (now.Before(i.expiry) && now.Sub(i.askedAt) < tokenRecheck)
}

// NewInventory indexes a list of VMs.
func NewInventory(began time.Time, vms []VM) *Inventory {
	inventory := &Inventory{Began: began, byID: make(map[int]VM, len(vms)), byLabel: map[string][]VM{}}
	for _, vm := range slices.SortedFunc(slices.Values(vms), func(a, b VM) int { return a.ID - b.ID }) {
		inventory.byID[vm.ID] = vm
		for _, label := range slices.Compact(slices.Sorted(slices.Values(SplitLabels(vm.Labels)))) {
			inventory.byLabel[label] = append(inventory.byLabel[label], vm)
		}
	}
	return inventory
}

// VM returns the VM with this ID.
func (i *Inventory) VM(id int) (VM, bool) {
	vm, found := i.byID[id]
	return vm, found
}

// Labelled returns the VMs that carry the label, oldest first.
func (i *Inventory) Labelled(label string) []VM {
	return slices.Clone(i.byLabel[label])
}

// continues reports whether both lists hold one same VM, which shows that one installation gave them.
func (i *Inventory) continues(earlier *Inventory) bool {
	for id, vm := range i.byID {
		if old, found := earlier.byID[id]; found && old.CreatedAt == vm.CreatedAt && old.Labels == vm.Labels && vm.Labels != "" {
			return true
		}
	}
	return false
}

// changedLabels returns the labels of the VMs that differ between two lists.
func changedLabels(a, b *Inventory) []string {
	var labels []string
	for _, pair := range [][2]*Inventory{{a, b}, {b, a}} {
		for id, vm := range pair[0].byID {
			if other, found := pair[1].byID[id]; !found || !vm.looksLike(other) {
				labels = append(labels, SplitLabels(vm.Labels)...)
			}
		}
	}
	slices.Sort(labels)
	return slices.Compact(labels)
}

// list takes an inventory. Who answers is asked only if the list does not show it, so a list that has
// lost everything is always checked, and a steady one costs a single call.
func (c *client) list(ctx context.Context, earlier *Inventory) (*Inventory, error) {
	began := time.Now()
	var pool struct {
		XMLName xml.Name `xml:"VM_POOL"`
		VMs     []VM     `xml:"VM"`
	}
	if err := c.read(ctx, &pool, "one.vmpool.info", allVisible, anyID, anyID, notDone); err != nil {
		return nil, err
	}
	inventory := NewInventory(began, pool.VMs)
	if earlier != nil && inventory.continues(earlier) && earlier.current(began) {
		inventory.identity = earlier.identity
		return inventory, nil
	}
	var err error
	inventory.identity, err = c.identify(ctx)
	return inventory, err
}

// identify fingerprints the user's account. OpenNebula shows a tenant no ID of the installation, but it
// gives each account a random TOKEN_PASSWORD, which survives changes of password and address.
func (c *client) identify(ctx context.Context) (identity, error) {
	const self, decrypt = -1, false
	var user struct {
		XMLName xml.Name     `xml:"USER"`
		ID      int          `xml:"ID"`
		Seed    string       `xml:"TEMPLATE>TOKEN_PASSWORD"`
		Tokens  []loginToken `xml:"LOGIN_TOKEN"`
	}
	if err := c.read(ctx, &user, "one.user.info", self, decrypt); err != nil {
		return identity{}, err
	}
	sum := sha256.Sum256([]byte("omnebula installation\x00" + user.Seed))
	return identity{
		Installation: fmt.Sprintf("v1/%x/user-%d", sum[:8], user.ID), userID: user.ID,
		expiry: c.expiryAmong(user.Tokens), askedAt: time.Now(),
	}, nil
}
