package pivot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"

	"github.com/omnebula/omnebula/internal/addonuse"
	"github.com/omnebula/omnebula/internal/apiobject"
)

// Report is what a preflight found.
type Report struct {
	// Clusters are the names of those that move.
	Clusters []string `json:"clusters"`
	// Decided is set if their move is past the point of no return. Nothing else is then looked at.
	Decided bool `json:"decided,omitempty"`
	// SelfManaged is set if the target is one of them.
	SelfManaged bool `json:"selfManaged,omitempty"`
	// Moved are the objects that leave the source, and Shared those that are copied and kept.
	Moved  []string `json:"moved,omitempty"`
	Shared []string `json:"shared,omitempty"`
	// Notes name what stays behind.
	Notes []string `json:"notes,omitempty"`
	// Waits are what must happen first, and should by itself.
	Waits []string `json:"waits,omitempty"`
	// Blockers are the reasons why the move cannot be made.
	Blockers []string `json:"blockers,omitempty"`
}

// Err returns the blockers as an error, or nil.
func (r Report) Err() error {
	if len(r.Blockers) == 0 {
		return nil
	}
	return errors.New("cannot move:\n  " + strings.Join(r.Blockers, "\n  "))
}

func (r *Report) block(format string, args ...any) {
	r.Blockers = append(r.Blockers, fmt.Sprintf(format, args...))
}

func (r *Report) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

func (m *mover) preflight(ctx context.Context, s *situation, p plan) (Report, error) {
	r := s.judge(p, m.options)
	installed, err := m.target.providers(ctx)
	if err != nil {
		return r, err
	}
	var used []string
	for _, o := range p.copied.sorted() {
		used = append(used, s.kinds[kindOf(o)].labels[clusterv1.ProviderNameLabel])
		if _, err := m.target.RESTMapper().RESTMapping(kindOf(o), o.GroupVersionKind().Version); meta.IsNoMatchError(err) {
			r.block("the target does not serve %s %s; install its provider there", o.GetAPIVersion(), o.GetKind())
		} else if err != nil {
			return r, err
		}
	}
	r.compareProviders(m.providers, installed, used)
	r.Blockers = slices.Compact(r.Blockers)

	nodes := &corev1.NodeList{}
	if err := m.target.List(ctx, nodes); err != nil {
		return r, fmt.Errorf("listing the target's Nodes: %w", err)
	}
	for _, node := range nodes.Items {
		r.SelfManaged = r.SelfManaged || len(p.members.where(func(o object) bool {
			return kindOf(o) == machineKind && text(o, "status", "nodeRef", "name") == node.Name && text(o, "spec", "providerID") == node.Spec.ProviderID
		})) > 0
	}
	return r, nil
}

// judge is the part of the preflight that the objects alone decide.
func (s *situation) judge(p plan, options Options) Report {
	r := Report{Clusters: s.names}
	for _, name := range s.names {
		switch cluster := s.source[s.clusterKey(name)]; {
		case cluster == nil:
			r.block("there is no Cluster %s in namespace %s of the source", name, s.namespace)
		case apiobject.IsDeleting(cluster):
			r.block("Cluster %s is being deleted", name)
		case hasAnnotation(cluster, clusterv1.PausedAnnotation) || (flag(cluster, "spec", "paused") && markOf(cluster).Move == ""):
			r.block("Cluster %s is paused, and another management cluster may have it; if none has, unpause it", name)
		}
	}
	for _, o := range p.copied.sorted() {
		if p.leaving.has(o) {
			r.Moved = append(r.Moved, keyOf(o).String())
		} else {
			r.Shared = append(r.Shared, keyOf(o).String())
		}
		if apiobject.IsDeleting(o) {
			r.Waits = append(r.Waits, fmt.Sprintf("the deletion of %s to end", keyOf(o)))
		} else if wait := options.awaited(o); wait != "" {
			r.Waits = append(r.Waits, wait)
		}
		s.judgeSharing(&r, p, o)
		s.judgeReferences(&r, o)
		s.judgeName(&r, p, o)
		s.judgeAddon(&r, o)
	}
	if len(s.source.where(func(o object) bool { return isCluster(o) && s.inNamespace(o) })) == len(s.clusters) {
		for _, o := range s.source.where(s.inNamespace).sorted() {
			switch {
			case p.copied.has(o) || o.GetName() == "kube-root-ca.crt":
			case s.runsElsewhere(o):
				r.note("%s stays behind, with its plan in namespace %s", keyOf(o), addonuse.PlanNamespace(o))
			default:
				r.note("%s stays behind, as no cluster owns or names it", keyOf(o))
			}
		}
	}
	return r
}

func (s *situation) judgeSharing(r *Report, p plan, o object) {
	isPool := kindOf(o).Group == ipamv1.GroupVersion.Group && !strings.HasPrefix(o.GetKind(), "IPAddress")
	switch m := markOf(o); {
	case m.Move != "" && m.Move != s.move:
		r.block("%s is part of another move; finish or abort that first", keyOf(o))
	case isFenced(o):
		r.block("%s was given up by an interrupted clusterctl move, so another management cluster may have it", keyOf(o))
	case p.leaving.has(o):
	case s.splitAddon(o) != "":
		r.block("%s %s", keyOf(o), s.splitAddon(o))
	case isPool && len(s.source.where(func(other object) bool { return !p.leaving.has(other) && slices.Contains(s.source.owners(other), o) })) > 0:
		r.block("%s also serves clusters that stay, and its two copies would give out the same addresses; move all of its users together", keyOf(o))
	case p.members.has(o) && !canBeShared(o):
		r.block("%s is also used by something that stays, and cannot be in two management clusters", keyOf(o))
	}
}

func (s *situation) judgeReferences(r *Report, o object) {
	for _, ref := range referencesOf(o, s.kinds) {
		_, known := s.kinds[ref.kind]
		switch {
		case s.source.find(ref) != nil:
		case !known:
			r.block("%s names %s, which would not follow: its CRD is missing, or lacks the label clusterctl.cluster.x-k8s.io", keyOf(o), ref)
		case ref.namespace != o.GetNamespace() && ref.namespace != s.namespace:
			r.note("%s names %s in namespace %s, which does not follow", keyOf(o), ref, ref.namespace)
		default:
			r.note("%s names %s, which does not exist", keyOf(o), ref)
		}
	}
}

// judgeName lets the target keep what it already has, if that is the same and may be shared.
func (s *situation) judgeName(r *Report, p plan, o object) {
	existing := s.target[keyOf(o)]
	if existing == nil || s.isArrival(existing) {
		return
	}
	want := content(o)
	if kindOf(o) == imageKind {
		unstructured.RemoveNestedField(want, "spec", "ownerID")
	}
	switch path := lacks("", want, content(existing)); {
	case hasAnnotation(existing, markAnnotation) || isFenced(existing) || apiobject.IsDeleting(existing):
		r.block("the target has a %s that is being deleted, or is part of another move", keyOf(o))
	case p.members.has(o) && !canBeShared(o):
		r.block("the target already has a %s", keyOf(o))
	case path != "":
		r.block("the target already has a %s, with another %s; make the two equal, or rename one", keyOf(o), path)
	}
}
