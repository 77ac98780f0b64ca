package openchami

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/omnebula/omnebula/api/shared"
)

const (
	bootConfigurations = "/bootconfigurations"
	// ownerLabel holds the ownership mark on a boot configuration.
	ownerLabel = shared.KeyPrefix + "owner"
	// topPriority settles a tie with a site's entry that names the node equally well.
	topPriority = 100
)

// resourceMeta is the metadata of boot-service's and metadata-service's objects.
type resourceMeta struct {
	Name      string            `json:"name,omitempty"`
	UID       string            `json:"uid,omitempty"`
	Labels    map[string]string `json:"labels,omitempty"`
	CreatedAt time.Time         `json:"createdAt,omitzero"`
}

type bootConfiguration struct {
	Metadata resourceMeta `json:"metadata"`
	Spec     struct {
		Hosts    []string `json:"hosts,omitempty"`
		MACs     []string `json:"macs,omitempty"`
		Kernel   string   `json:"kernel"`
		Initrd   string   `json:"initrd,omitempty"`
		Params   string   `json:"params,omitempty"`
		Priority int      `json:"priority"`
	} `json:"spec"`
}

// bootService keeps entries in boot-service.
type bootService struct{ api service }

func (b bootService) all(ctx context.Context) ([]BootEntry, error) {
	configurations, err := list[[]bootConfiguration](ctx, b.api, bootConfigurations)
	slices.SortFunc(configurations, func(a, b bootConfiguration) int {
		return cmp.Or(a.Metadata.CreatedAt.Compare(b.Metadata.CreatedAt), cmp.Compare(a.Metadata.UID, b.Metadata.UID))
	})
	var entries []BootEntry
	for _, c := range configurations {
		entries = append(entries, BootEntry{
			ID: c.Metadata.UID, Name: c.Metadata.Name, Owner: c.Metadata.Labels[ownerLabel],
			Hosts: c.Spec.Hosts, MACs: canonicalMACs(c.Spec.MACs), Kernel: c.Spec.Kernel, Initrd: c.Spec.Initrd, Params: c.Spec.Params,
		})
	}
	return entries, err
}

// Find reads all entries, because boot-service ignores filters.
func (b bootService) Find(ctx context.Context, node Node) ([]BootEntry, error) {
	entries, err := b.all(ctx)
	return slices.DeleteFunc(entries, func(e BootEntry) bool { return !e.names(node) }), err
}

func (b bootService) Put(ctx context.Context, entry BootEntry) error {
	if err := entry.checkSelector(); err != nil {
		return err
	}
	body := bootConfiguration{Metadata: resourceMeta{Name: entry.Name}}
	if entry.Owner != "" {
		body.Metadata.Labels = map[string]string{ownerLabel: entry.Owner}
	}
	body.Spec.Hosts, body.Spec.MACs, body.Spec.Priority = entry.Hosts, entry.MACs, topPriority
	body.Spec.Kernel, body.Spec.Initrd, body.Spec.Params = entry.Kernel, entry.Initrd, entry.Params
	if entry.ID != "" {
		return b.api.change(ctx, bootConfigurations, entry.ID, call{method: http.MethodPut, body: body})
	}
	_, err := b.api.do(ctx, call{method: http.MethodPost, path: bootConfigurations, body: body})
	return err
}

func (b bootService) Delete(ctx context.Context, entry BootEntry) error {
	return ignoreNotFound(b.api.change(ctx, bootConfigurations, entry.ID, call{method: http.MethodDelete}))
}

func (b bootService) Script(ctx context.Context, mac string) (string, error) {
	return readScript(ctx, b.api, mac)
}

func (bootService) Overwrites() bool { return false }
