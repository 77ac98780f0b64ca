package helm

import (
	"slices"
	"time"

	"helm.sh/helm/v4/pkg/release/common"
)

const (
	maxUpgradeAttempts = 3
	firstBackoff       = 30 * time.Second
	longestBackoff     = 15 * time.Minute
)

// goal is what a release is judged against.
type goal struct {
	mark string
	// inputs is a digest of all that needs an upgrade when it changes.
	inputs string
	// settings is a digest of what else might let a failed operation succeed.
	settings                string
	adopt, rollback, repair bool
	// patience is how long someone else's operation is believed to be running.
	patience time.Duration
}

// state names a release's condition.
type state string

const (
	absent      state = "absent"      // There is no release, or only its history.
	foreign     state = "foreign"     // It lacks our mark.
	busy        state = "busy"        // Someone else's operation may be running.
	stuck       state = "stuck"       // An operation began, and whoever ran it is gone.
	interrupted state = "interrupted" // Our stuck operation has been marked as failed, and is still to be done.
	outdated    state = "outdated"    // It was made from other inputs or by someone else, or failed with other settings.
	broken      state = "broken"      // An upgrade failed, and is still to be rolled back.
	backingOff  state = "backingOff"  // It failed a short while ago.
	retryDue    state = "retryDue"    // It failed, and may be tried again.
	exhausted   state = "exhausted"   // The upgrade has failed too often.
	current     state = "current"     // It is deployed from these inputs.
)

func stateOf(h history, g goal, now time.Time) state {
	latest := h.latest()
	switch {
	case len(h) == 0:
		return absent
	case latest.mark != g.mark && (latest.mark != "" || !g.adopt):
		return foreign
	case latest.status == common.StatusUninstalled:
		return absent
	case !hasEnded(latest.status):
		// No two of our calls on a release overlap, so an operation of ours is not running.
		if latest.madeByUs() || now.Sub(latest.changed) >= g.patience {
			return stuck
		}
		return busy
	case latest.mark == "" || latest.note.inputs != g.inputs || latest.status == common.StatusSuperseded:
		return outdated
	case latest.status == common.StatusDeployed && latest.note.operation != rollBack && (latest.madeByUs() || !g.repair):
		return current
	case !latest.madeByUs():
		return outdated
	}
	return stateAfterFailure(h, g, now)
}

func hasEnded(status common.Status) bool {
	return status == common.StatusDeployed || status == common.StatusFailed || status == common.StatusSuperseded
}

func stateAfterFailure(h history, g goal, now time.Time) state {
	latest := h.latest()
	was := latest.note
	switch {
	case was.interrupted && was.operation != rollBack:
		return interrupted
	case (was.interrupted || was.operation == upgrade) && g.rollback && h.lastGood() > 0:
		return broken
	case was.settings != g.settings:
		return outdated
	// An install has nothing to disturb, and a new cluster's may fail only for want of Nodes: it is never given up.
	case was.operation != install && was.attempt >= maxUpgradeAttempts:
		return exhausted
	case now.Before(latest.retryAt()):
		return backingOff
	}
	return retryDue
}

func (r revision) retryAt() time.Time {
	const maxDoublings = 10
	return r.changed.Add(min(firstBackoff<<min(max(r.note.attempt-1, 0), maxDoublings), longestBackoff))
}

// remedy is what is done about a state. Those that make a revision are stored in its note.
type remedy string

const (
	install  remedy = "install"
	upgrade  remedy = "upgrade"
	rollBack remedy = "rollback"
	unlock   remedy = "unlock"
	report   remedy = "report"
)

// remedyFor returns the next step, and the note for the revision if the step makes one.
func remedyFor(s state, h history, g goal) (remedy, note) {
	latest := h.latest()
	next := note{revision: latest.number + 1, inputs: g.inputs, settings: g.settings, operation: h.deployment(), attempt: 1}
	switch s {
	case absent, outdated:
	case interrupted:
		next.attempt = latest.note.attempt
	case retryDue:
		next.attempt = latest.note.attempt + 1
	case broken:
		next.operation, next.settings, next.attempt = rollBack, latest.note.settings, latest.note.attempt
	case stuck:
		return unlock, note{}
	default:
		return report, note{}
	}
	return next.operation, next
}

// deployment repeats an install that has not succeeded: an upgrade would skip the chart's install hooks.
func (h history) deployment() remedy {
	latest := h.latest()
	succeeded := func(r revision) bool { return r.status == common.StatusDeployed || r.status == common.StatusSuperseded }
	switch {
	case len(h) == 0 || latest.status == common.StatusUninstalled:
		return install
	case latest.status != common.StatusFailed:
		return upgrade
	case latest.madeByUs() && latest.note.operation == install, !latest.madeByUs() && !slices.ContainsFunc(h, succeeded):
		return install
	}
	return upgrade
}
