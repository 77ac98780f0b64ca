package openchami

import (
	"context"
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	chami "github.com/omnebula/omnebula/internal/openchami"
	"github.com/omnebula/omnebula/internal/progress"
)

// rememberDisplaced stores the site's entries that are about to be overwritten, besides any stored earlier.
func (r *machineReconciler) rememberDisplaced(ctx context.Context, m *infrav1.OpenCHAMIMachine, entries []chami.BootEntry) error {
	if len(entries) == 0 {
		return nil
	}
	all, err := displacedEntries(m)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		// The site's latest version comes last, so that it is the one that stands after the release.
		all = append(slices.DeleteFunc(all, func(earlier chami.BootEntry) bool {
			return slices.Equal(earlier.Hosts, entry.Hosts) && slices.Equal(earlier.MACs, entry.MACs)
		}), entry)
	}
	text, err := json.Marshal(all)
	if err != nil {
		return err
	}
	return r.save(ctx, m, func() { metav1.SetMetaDataAnnotation(&m.ObjectMeta, infrav1.DisplacedEntriesAnnotation, string(text)) })
}

func displacedEntries(m *infrav1.OpenCHAMIMachine) ([]chami.BootEntry, error) {
	text, found := m.Annotations[infrav1.DisplacedEntriesAnnotation]
	if !found {
		return nil, nil
	}
	var entries []chami.BootEntry
	if err := json.Unmarshal([]byte(text), &entries); err != nil {
		return nil, progress.Waitf(infrav1.InvalidSettingsReason, "the annotation %s is damaged (%v); correct or remove it", infrav1.DisplacedEntriesAnnotation, err)
	}
	return entries, nil
}

// restoreDisplaced puts the site's entries back, except where the site has written a new one since.
func (l lease) restoreDisplaced(ctx context.Context, displaced, present []chami.BootEntry) error {
	for _, entry := range displaced {
		overlaps := func(other chami.BootEntry) bool {
			names := slices.Concat(other.Hosts, other.MACs)
			return slices.ContainsFunc(slices.Concat(entry.Hosts, entry.MACs), func(name string) bool { return slices.Contains(names, name) })
		}
		if slices.ContainsFunc(present, overlaps) {
			continue
		}
		if err := l.change(ctx, func() error { return l.wrote("cannot restore the site's boot entry", l.session.Boot().Put(ctx, entry)) }); err != nil {
			return err
		}
	}
	return nil
}
