package openchami

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const (
	bootParametersPath = "/bootparameters"
	// ownerArgument carries the ownership mark as the last kernel argument, since BSS has no labels.
	ownerArgument = "omnebula.owner="
)

var markedParams = regexp.MustCompile(`(?:^| )` + regexp.QuoteMeta(ownerArgument) + `(\S+)`)

type bootParameters struct {
	Hosts     []string        `json:"hosts,omitempty"`
	MACs      []string        `json:"macs,omitempty"`
	Kernel    string          `json:"kernel,omitempty"`
	Initrd    string          `json:"initrd,omitempty"`
	Params    string          `json:"params,omitempty"`
	CloudInit json.RawMessage `json:"cloud-init,omitempty"`
}

// bss keeps entries in the Boot Script Service. On PostgreSQL it has a place per MAC and another per xname;
// on etcd only the latter, to which it maps MACs.
type bss struct{ api service }

func (b bss) all(ctx context.Context) ([]BootEntry, error) {
	parameters, err := list[[]bootParameters](ctx, b.api, bootParametersPath)
	return bssEntries(parameters), err
}

func (b bss) Find(ctx context.Context, node Node) ([]BootEntry, error) {
	macs := node.MACs()
	query := url.Values{"name": {node.XName}, "mac": macs}
	parameters, err := list[[]bootParameters](ctx, b.api, bootParametersPath+"?"+query.Encode())
	// BSS lists nodes with equal parameters together. Only this node's part may ever be written or deleted.
	for i, p := range parameters {
		parameters[i].Hosts = slices.DeleteFunc(p.Hosts, func(host string) bool { return host != node.XName })
		parameters[i].MACs = slices.DeleteFunc(p.MACs, func(mac string) bool { return !slices.Contains(macs, canonicalMAC(mac)) })
	}
	return bssEntries(parameters), ignoreNotFound(err)
}

// bssEntries joins the places that hold the same parameters, in an order that does not depend on BSS's.
func bssEntries(parameters []bootParameters) []BootEntry {
	var entries []BootEntry
	index := map[[4]string]int{}
	for _, p := range parameters {
		if len(p.Hosts)+len(p.MACs) == 0 {
			continue
		}
		content := [4]string{p.Kernel, p.Initrd, p.Params, string(p.CloudInit)}
		i, seen := index[content]
		if !seen {
			i, index[content] = len(entries), len(entries)
			entry := BootEntry{Kernel: p.Kernel, Initrd: p.Initrd, Params: p.Params, CloudInit: p.CloudInit}
			if mark := markedParams.FindStringSubmatch(p.Params); mark != nil {
				entry.Owner, entry.Params = mark[1], strings.Replace(p.Params, mark[0], "", 1)
			}
			entries = append(entries, entry)
		}
		entries[i].Hosts = append(entries[i].Hosts, p.Hosts...)
		entries[i].MACs = append(entries[i].MACs, canonicalMACs(p.MACs)...)
	}
	for i := range entries {
		e := &entries[i]
		e.Hosts, e.MACs = sorted(e.Hosts), sorted(e.MACs)
		e.ID = slices.Concat(e.MACs, e.Hosts)[0]
	}
	slices.SortFunc(entries, func(a, b BootEntry) int { return cmp.Compare(a.ID, b.ID) })
	return entries
}

// Put writes by MAC where it can. BSS heeds one kind of selector per request, and nodes ask by MAC.
func (b bss) Put(ctx context.Context, entry BootEntry) error {
	if err := entry.checkSelector(); err != nil {
		return err
	}
	body := bootParameters{MACs: entry.MACs, Kernel: entry.Kernel, Initrd: entry.Initrd, Params: entry.Params, CloudInit: entry.CloudInit}
	if len(entry.MACs) == 0 {
		body.Hosts = entry.Hosts
	}
	if entry.Owner != "" {
		body.Params = strings.TrimPrefix(body.Params+" "+ownerArgument+entry.Owner, " ")
	}
	_, err := b.api.do(ctx, call{method: http.MethodPut, path: bootParametersPath, body: body})
	return err
}

// Delete looks before each place: BSS deletes whatever is there, and answers 400 if nothing is. Several MACs may lead
// to one place, and one that SMD has forgotten to none.
func (b bss) Delete(ctx context.Context, entry BootEntry) error {
	if err := entry.checkSelector(); err != nil {
		return err
	}
	// The bodies hold selectors only: with a kernel in one, BSS removes that kernel from every node.
	var places []bootParameters
	for _, mac := range entry.MACs {
		places = append(places, bootParameters{MACs: []string{mac}})
	}
	for _, host := range entry.Hosts {
		places = append(places, bootParameters{Hosts: []string{host}})
	}
	for _, place := range places {
		query := url.Values{"name": place.Hosts, "mac": place.MACs}
		present, err := list[[]bootParameters](ctx, b.api, bootParametersPath+"?"+query.Encode())
		if ignoreNotFound(err) != nil {
			return err
		}
		found := bssEntries(present)
		if len(found) == 0 || slices.ContainsFunc(found, func(other BootEntry) bool { return other.Owner != entry.Owner }) {
			continue
		}
		if _, err := b.api.do(ctx, call{method: http.MethodDelete, path: bootParametersPath, body: place}); err != nil {
			return err
		}
	}
	return nil
}

func (b bss) Script(ctx context.Context, mac string) (string, error) {
	return readScript(ctx, b.api, mac)
}

func (bss) Overwrites() bool { return true }
