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

// restorable cuts the displaced entries down to the places that hold nothing, or the entry with the mark.
// BSS may have a place per MAC and another for the xname, so one that is taken says nothing about the others.
// It may also have just one, so nothing is restored beside an entry that is newer than the displaced ones.
func restorable(displaced, found []chami.BootEntry, mark string) []chami.BootEntry {
	isNewer := func(other chami.BootEntry) bool {
		return other.Owner != mark && !slices.ContainsFunc(displaced, func(entry chami.BootEntry) bool {
			return other.Owner == "" && contentOf(entry) == contentOf(other)
		})
	}
	if len(chami.Owned(found, mark)) == 0 && slices.ContainsFunc(found, isNewer) {
		return nil
	}
	taken := func(name string) bool {
		return slices.ContainsFunc(found, func(other chami.BootEntry) bool {
			return other.Owner != mark && (slices.Contains(other.Hosts, name) || slices.Contains(other.MACs, name))
		})
	}
	var entries []chami.BootEntry
	for _, entry := range displaced {
		entry.Hosts, entry.MACs = slices.DeleteFunc(slices.Clone(entry.Hosts), taken), slices.DeleteFunc(slices.Clone(entry.MACs), taken)
		if len(entry.Hosts)+len(entry.MACs) > 0 {
			entries = append(entries, entry)
		}
	}
	return entries
}

func (l lease) restoreDisplaced(ctx context.Context, entries []chami.BootEntry) error {
	for _, entry := range entries {
		if err := l.wrote("cannot restore the site's boot entry", l.session.Boot().Put(ctx, entry)); err != nil {
			return err
		}
	}
	return nil
}
