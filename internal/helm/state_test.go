package helm

import (
	"math/rand/v2"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"helm.sh/helm/v4/pkg/release/common"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/chart"
)

var (
	noon      = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	usualGoal = goal{mark: "us", inputs: "new", settings: "s", rollback: true, repair: true, patience: 20 * time.Minute}
)

// ours returns a revision that we made at noon from the goal's inputs. Its numbers are set by numbered.
func ours(status common.Status, operation remedy, changes ...func(*revision)) revision {
	r := revision{status: status, changed: noon, mark: "us", note: note{inputs: "new", settings: "s", operation: operation, attempt: 1}}
	for _, change := range changes {
		change(&r)
	}
	return r
}

func numbered(revisions ...revision) history {
	for i := range revisions {
		revisions[i].number = i + 1
		revisions[i].note.revision += i + 1
	}
	return revisions
}

func old(r *revision)      { r.note.inputs = "old" }
func byHand(r *revision)   { r.note.revision = -1 }
func unmarked(r *revision) { r.mark, r.note = "", note{revision: -1} }
func theirs(r *revision)   { r.mark = "them" }
func cutShort(r *revision) { r.note.interrupted = true }
func third(r *revision)    { r.note.attempt = 3 }

func TestStatesAndRemedies(t *testing.T) {
	const deployed, failed = common.StatusDeployed, common.StatusFailed
	good := ours(deployed, install, old)
	adopting := func(g *goal) { g.adopt = true }
	for _, c := range []struct {
		why     string
		history history
		change  func(*goal)
		later   time.Duration
		state   state
		remedy  remedy
		attempt int
	}{
		{"nothing is there", nil, nil, 0, absent, install, 1},
		{"only history is there", numbered(ours(common.StatusUninstalled, install)), nil, 0, absent, install, 1},
		{"it is settled", numbered(ours(deployed, install)), nil, 0, current, report, 0},
		{"options alone upgrade nothing", numbered(ours(deployed, install)), func(g *goal) { g.settings = "t" }, 0, current, report, 0},
		{"the inputs changed", numbered(good), nil, 0, outdated, upgrade, 1},
		{"it has no mark", numbered(ours(deployed, install, unmarked)), nil, 0, foreign, report, 0},
		{"nor is its history ours", numbered(ours(common.StatusUninstalled, install, unmarked)), nil, 0, foreign, report, 0},
		{"it is adopted", numbered(ours(deployed, install, unmarked)), adopting, 0, outdated, upgrade, 1},
		{"a failed install is adopted", numbered(ours(failed, install, unmarked)), adopting, 0, outdated, install, 1},
		{"another's mark is never adopted", numbered(ours(deployed, install, theirs)), adopting, 0, foreign, report, 0},
		{"our install is pending", numbered(ours(common.StatusPendingInstall, install)), nil, 0, stuck, unlock, 0},
		{"our uninstall is half done", numbered(ours(common.StatusUninstalling, upgrade)), nil, 0, stuck, unlock, 0},
		{"a person is upgrading", numbered(good, ours(common.StatusPendingUpgrade, install, byHand)), nil, time.Minute, busy, report, 0},
		{"that person is long gone", numbered(good, ours(common.StatusPendingUpgrade, install, byHand)), nil, time.Hour, stuck, unlock, 0},
		{"a person has upgraded", numbered(ours(deployed, install, byHand)), nil, 0, outdated, upgrade, 1},
		{"which stands without drift repair", numbered(ours(deployed, install, byHand)), func(g *goal) { g.repair = false }, 0, current, report, 0},
		{"the latest record was deleted", numbered(ours(common.StatusSuperseded, install)), nil, 0, outdated, upgrade, 1},
		{"an interrupted install is repeated", numbered(ours(failed, install, cutShort)), nil, 0, interrupted, install, 1},
		{"an interruption is no attempt", numbered(good, ours(failed, upgrade, cutShort, third)), nil, 0, interrupted, upgrade, 3},
		{"an interrupted rollback is repeated", numbered(good, ours(failed, rollBack, cutShort)), nil, 0, broken, rollBack, 1},
		{"a failed upgrade is rolled back", numbered(good, ours(failed, upgrade, third)), nil, 0, broken, rollBack, 3},
		{"unless that is off", numbered(good, ours(failed, upgrade)), func(g *goal) { g.rollback = false }, 0, backingOff, report, 0},
		{"or nothing is good", numbered(ours(failed, upgrade)), nil, 0, backingOff, report, 0},
		{"or there are new inputs", numbered(good, ours(failed, upgrade, old)), nil, 0, outdated, upgrade, 1},
		{"a failed rollback is not rolled back", numbered(good, ours(failed, rollBack)), nil, 0, backingOff, report, 0},
		{"a rollback is not what was asked for", numbered(ours(deployed, rollBack)), nil, 29 * time.Second, backingOff, report, 0},
		{"the upgrade is tried again", numbered(ours(deployed, rollBack)), nil, 30 * time.Second, retryDue, upgrade, 2},
		{"but not for ever", numbered(ours(deployed, rollBack, third)), nil, time.Hour, exhausted, report, 0},
		{"until someone asks", numbered(ours(deployed, rollBack, third)), func(g *goal) { g.settings = "t" }, 0, outdated, upgrade, 1},
		{"an install is never given up", numbered(ours(failed, install, func(r *revision) { r.note.attempt = 500 })), nil, longestBackoff, retryDue, install, 501},
		{"a failed install is not upgraded", numbered(ours(failed, install, old)), nil, 0, outdated, install, 1},
	} {
		g := usualGoal
		if c.change != nil {
			c.change(&g)
		}
		found := stateOf(c.history, g, noon.Add(c.later))
		todo, next := remedyFor(found, c.history, g)
		NewWithT(t).Expect([]any{found, todo, next.attempt}).To(Equal([]any{c.state, c.remedy, c.attempt}), c.why)
	}
}

func TestAnUpgradeComesToRestHoweverItFails(t *testing.T) {
	g, random := NewWithT(t), rand.New(rand.NewPCG(5, 6))
	for range 1000 {
		h, want, now, crashes := numbered(ours(common.StatusDeployed, install, old)), usualGoal, noon, 0
		want.rollback = random.IntN(2) == 0
		for found := outdated; found != current && found != exhausted; found = stateOf(h, want, now) {
			switch todo, next := remedyFor(found, h, want); todo {
			case report:
				g.Expect(h.latest().retryAt()).To(BeTemporally(">", now))
				now = h.latest().retryAt()
			case unlock:
				h[len(h)-1].status, h[len(h)-1].note.interrupted = common.StatusFailed, true
				crashes++
			default:
				g.Expect(todo).NotTo(Equal(install))
				status := []common.Status{common.StatusDeployed, common.StatusFailed, common.StatusFailed, common.StatusPendingUpgrade}[random.IntN(4)]
				h = append(h, revision{number: next.revision, status: status, changed: now, mark: want.mark, note: next})
			}
			g.Expect(len(h)).To(BeNumerically("<=", 1+2*maxUpgradeAttempts+crashes+1))
		}
	}
}

// If this fails, an update of the provider would upgrade every release.
func TestTheStoredDigestsKeepTheirForm(t *testing.T) {
	release := Release{Mark: "v1-mark", Options: OptionsFrom(addonsv1.HelmOptions{})}
	found, err := release.goal(Content{
		Chart:  chart.Ref{Repository: "https://example.com", Name: "demo", Version: "1.0.0", CA: "ignored", Credentials: chart.Credentials{Password: "ignored"}},
		Values: chart.Values{Tree: map[string]any{"b": 1.0, "a": "x"}},
	})
	NewWithT(t).Expect(found.inputs+" "+found.settings, err).To(Equal("788e4640c47d402abb3b252746af4a172d440fe0 d9ac8e9fa7f091b0db2239e67d307094de0cf378"))
}
