package pivot

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"

	"github.com/omnebula/omnebula/internal/install"
	"github.com/omnebula/omnebula/internal/kube"
	"github.com/omnebula/omnebula/internal/statedir"
)

// maxRestores ends a move whose copies keep vanishing, or whose source keeps changing.
const maxRestores = 5

// mover is one run of a move or an abort. Any pass of it may be the last.
type mover struct {
	options Options
	// target is nil for an abort that cannot reach it.
	source, target *side
	// targetKubeconfig is set if the given one would not have lasted.
	targetKubeconfig []byte
	folder           *folder
	waiting          func(string)

	// kinds and providers are the source's.
	kinds     kinds
	providers []provider
	// prepared is set once this run has made the target fit to manage itself, and proven once it has seen it reconcile.
	prepared, proven bool
	// restores counts those that clusterctl has called complete.
	restores int
}

// advance does whatever comes next, and returns nil once the move is done.
func (m *mover) advance(ctx context.Context) error {
	s, err := m.look(ctx)
	switch {
	case err != nil:
		return err
	case s.step == left || len(s.clusters) == 0:
		return m.handOver(ctx, s)
	case s.step == returning:
		return orAgain(m.giveBack(ctx, s))
	}
	p := s.plan(m.options)
	report, err := m.preflight(ctx, s, p)
	switch {
	case err != nil:
		return err
	case len(report.Blockers) > 0:
		return report.Err()
	case len(report.Waits) > 0 && s.step == leaving:
		// Something began just before the pause, and only the source can finish it.
		return orAgain(m.giveBack(ctx, s))
	case len(report.Waits) > 0:
		return awaitAll(report.Waits)
	}
	if report.SelfManaged && !m.prepared {
		if err := m.prepareTarget(ctx); err != nil {
			return fmt.Errorf("preparing the target to manage itself: %w", err)
		}
		m.prepared = true
		return errAgain
	}
	if err := m.note(s, Source); err != nil {
		return err
	}
	if err := m.pause(ctx, s, p); err != nil {
		return err
	}
	if err := m.transfer(ctx, s, p); err != nil {
		return err
	}
	if err := m.note(s, Both); err != nil {
		return err
	}
	// The point of no return. An abort starts with a write to the same object, so only one of the two succeeds.
	return orAgain(m.source.edit(ctx, s.clusters[0], leave))
}

func (m *mover) prepareTarget(ctx context.Context) error {
	target := m.options.To
	if m.targetKubeconfig != nil {
		target = kube.Target{Kubeconfig: m.folder.Path(privateDir, "kubeconfig")}
		if err := statedir.WriteFile(target.Kubeconfig, m.targetKubeconfig); err != nil {
			return err
		}
	}
	return install.EnsureNoPodUID(ctx, target, m.waiting)
}

func orAgain(err error) error {
	if err == nil {
		return errAgain
	}
	return err
}

func (m *mover) note(s *situation, holder Holder) error {
	return m.folder.save(record{Holder: holder, Namespace: s.namespace, Clusters: s.names, Target: m.target.identity})
}

// pause returns nil once a look has shown the source at rest, with the mark on just the objects that leave.
func (m *mover) pause(ctx context.Context, s *situation, p plan) error {
	unmarked := func(o object) bool { return markOf(o).Move != s.move }
	if slices.ContainsFunc(s.clusters, func(o object) bool { return unmarked(o) || !flag(o, "spec", "paused") }) {
		m.waiting("the source to be paused")
		for _, cluster := range s.clusters {
			if err := m.source.amend(ctx, cluster, func(o object) {
				setMark(o, mark{Move: s.move, Step: leaving, Clusters: s.names, Target: m.target.identity})
			}); err != nil {
				return err
			}
		}
		return errAgain
	}
	// A controller that is still at work would hand a MachineDeployment's mark on to its MachineSets.
	if err := awaitAll(restless(p.leaving.where(func(o object) bool { return p.members.has(o) && !actsAlone(o) }))); err != nil {
		return err
	}
	toMark, toUnmark := p.leaving.where(unmarked), s.departures().where(func(o object) bool { return !p.leaving.has(o) })
	if len(toMark)+len(toUnmark) == 0 {
		// What the source keeps is not paused, but may have begun something in a cluster before that was.
		kept := p.copied.where(func(o object) bool { return !p.leaving.has(o) && hasAnnotation(o, clusterctlv1.BlockMoveAnnotation) })
		waits := restless(p.leaving.where(actsAlone))
		for _, o := range kept.sorted() {
			waits = append(waits, unblocking(o))
		}
		return awaitAll(waits)
	}
	for _, o := range toMark.sorted() {
		if err := m.source.amend(ctx, o, func(o object) { setMark(o, mark{Move: s.move, Step: leaving}) }); err != nil {
			return err
		}
	}
	for _, o := range toUnmark.sorted() {
		if err := m.source.amend(ctx, o, unmark); err != nil {
			return err
		}
	}
	return errAgain
}

// restless names the objects whose controllers have not confirmed the pause. One that has is past its last pass.
func restless(paused objects) []string {
	var found []string
	for _, o := range paused.sorted() {
		if status, _ := conditionOf(o, clusterv1.PausedCondition); status == metav1.ConditionFalse {
			found = append(found, fmt.Sprintf("the source's controllers to pause %s", keyOf(o)))
		} else if hasAnnotation(o, clusterctlv1.BlockMoveAnnotation) {
			found = append(found, unblocking(o))
		}
	}
	return found
}

func unblocking(o object) string {
	return fmt.Sprintf("%s to lose the annotation %s", keyOf(o), clusterctlv1.BlockMoveAnnotation)
}

// transfer returns nil once a look has shown the target to hold what the source holds.
func (m *mover) transfer(ctx context.Context, s *situation, p plan) error {
	copies := s.copies(p)
	dir, err := m.folder.saveSnapshot(copies)
	if err != nil {
		return fmt.Errorf("saving the objects: %w", err)
	}
	if s.outdated(copies) {
		m.waiting("outdated copies to be removed from the target")
		return orAgain(m.target.erase(ctx, s.target, s.arrivals()))
	}
	if missing := copies.where(func(o object) bool { return !s.target.has(o) }); len(missing) > 0 {
		m.waiting(fmt.Sprintf("%d objects to be copied to the target", len(missing)))
		if m.restores == maxRestores {
			return s.verify(copies)
		}
		if err := m.target.restore(ctx, dir, copies); err != nil {
			return err
		}
		m.restores++
		return errAgain
	}
	if err := s.verify(copies); err != nil {
		return err
	}
	return m.restoreFieldOwners(ctx, s)
}
