package openchami

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// BootEntry tells nodes what to boot. Its JSON form can be stored, to put a site's entry back later.
type BootEntry struct {
	// ID is empty for an entry that does not exist yet.
	ID string `json:"id,omitempty"`
	// Name is for people. It is not unique, and BSS has none.
	Name string `json:"name,omitempty"`
	// Owner is an ownership mark, or empty for an entry of the site.
	Owner  string   `json:"owner,omitempty"`
	Hosts  []string `json:"hosts,omitempty"`
	MACs   []string `json:"macs,omitempty"`
	Kernel string   `json:"kernel,omitempty"`
	Initrd string   `json:"initrd,omitempty"`
	Params string   `json:"params,omitempty"`
	// CloudInit is what else a site keeps in a BSS entry.
	CloudInit json.RawMessage `json:"cloudInit,omitempty"`
}

// BootStore keeps boot entries, in boot-service or in BSS.
type BootStore interface {
	// Find returns everybody's entries that name the node by xname or MAC, oldest first.
	Find(ctx context.Context, node Node) ([]BootEntry, error)
	// Put creates an entry without an ID, and replaces one that has an ID. A creation that is repeated
	// after a lost reply can leave two entries.
	Put(ctx context.Context, entry BootEntry) error
	// Delete removes an entry that Find has just returned, if it still exists.
	Delete(ctx context.Context, entry BootEntry) error
	// Script returns the iPXE script that the interface would be given now. A failure to find the node is
	// a script too, so only its text proves what will boot.
	Script(ctx context.Context, mac string) (string, error)
	// Overwrites reports whether the store has one place per node, so that Put destroys what was there.
	Overwrites() bool
}

// bootLister is a store that the poller can read whole.
type bootLister interface {
	BootStore
	all(ctx context.Context) ([]BootEntry, error)
}

// Owned returns the entries with the mark. All but the first are duplicates.
func Owned(entries []BootEntry, owner string) []BootEntry {
	return slices.DeleteFunc(slices.Clone(entries), func(e BootEntry) bool { return owner == "" || e.Owner != owner })
}

func (e BootEntry) names(node Node) bool {
	return slices.Contains(e.Hosts, node.XName) ||
		slices.ContainsFunc(node.Interfaces, func(nic Interface) bool { return slices.Contains(e.MACs, nic.MAC) })
}

// checkSelector refuses an entry that names no node: both services would make it a default for others.
func (e BootEntry) checkSelector() error {
	if len(e.Hosts)+len(e.MACs) == 0 {
		return failure(Refused, "a boot entry must name its node")
	}
	return nil
}

func canonicalMACs(macs []string) []string {
	var canonical []string
	for _, mac := range macs {
		canonical = append(canonical, canonicalMAC(mac))
	}
	return canonical
}

// readScript asks as a node does, without a token.
func readScript(ctx context.Context, api service, mac string) (string, error) {
	body, err := api.do(ctx, call{method: http.MethodGet, path: "/bootscript?mac=" + url.QueryEscape(mac), public: true})
	if err == nil && !strings.HasPrefix(string(body), "#!ipxe") {
		return "", api.strange()
	}
	return string(body), err
}
