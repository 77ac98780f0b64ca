package omnicontrolplane

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/clusterstate"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
	"github.com/omnebula/omnebula/internal/record"
	"github.com/omnebula/omnebula/internal/recovery"
)

// heedRetry forgets what has been refused whenever the Cluster's retry annotation changes.
func (m *memory) heedRetry(cluster *clusterv1.Cluster) {
	if cluster == nil || cluster.Annotations[shared.RetryAnnotation] == m.retry {
		return
	}
	m.retry, m.creation, m.nodeMatch = cluster.Annotations[shared.RetryAnnotation], refusal{}, refusal{}
	m.preCheck, m.manifestSync = answer{}, answer{}
	clear(m.refusals)
}

// carryOutRecovery acts on the Cluster's request, and reports whether it has: the pass's observation is then out of date.
// Anyone who can edit the Cluster may have written the request, so it only limits what is decided here afresh.
func (r *reconciler) carryOutRecovery(ctx context.Context, p *pass, session *omni.Session) (acted bool, _ error) {
	if p.cluster == nil || !metav1.HasAnnotation(p.cluster.ObjectMeta, controlplanev1.RecoverAnnotation) {
		return false, nil
	}
	cluster := &clusterv1.Cluster{}
	if err := r.live.Get(ctx, client.ObjectKeyFromObject(p.cluster), cluster); err != nil {
		return false, client.IgnoreNotFound(err)
	}
	o := record.Observation{Cluster: cluster}
	if !metav1.HasAnnotation(cluster.ObjectMeta, controlplanev1.RecoverAnnotation) || o.Paused() || ownership.MovedAway(cluster) {
		return false, nil
	}
	request, void := recovery.RequestOf(cluster)
	if void != nil {
		return false, r.closeRecovery(ctx, cluster, []string{"the request was dropped: " + void.Error()})
	}
	o, err := record.ObserveOne(ctx, r.live, cluster)
	if err != nil {
		return false, err
	}
	if o.ControlPlane != nil {
		o.ControlPlane.Status.Strays = straysOf(p.members)
	}
	machines, strays := recovery.NewJudge(o, r.clock.Now()).Decide(request)
	hold := ""
	if conditions.IsFalse(p.controlPlane, controlplanev1.AdoptedCondition) {
		hold = "the cluster is being adopted"
	}

	var done, spared []string
	for _, v := range strays {
		if v.Spared = cmp.Or(v.Spared, hold); v.Spared == "" {
			if v.Spared, err = r.removeStray(ctx, p, session, v); err != nil {
				return true, err
			}
		}
		done, spared = tally(done, spared, v, "removed the stray")
	}
	for _, v := range machines {
		if v.Spared == "" {
			v.Spared = cmp.Or(hold, p.members.WhyNotRecover(v.Name, false))
		}
		if v.Spared == "" {
			// The version makes sure that this is still the Machine that was judged.
			judged := client.Preconditions{UID: &v.Member.UID, ResourceVersion: &v.Member.ResourceVersion}
			if err := r.client.Delete(ctx, v.Member.Machine, judged); client.IgnoreNotFound(err) != nil {
				return true, fmt.Errorf("deleting Machine %s: %w", v.Name, err)
			}
		}
		done, spared = tally(done, spared, v, "replacing")
	}
	return len(done) > 0, r.closeRecovery(ctx, cluster, append(done, spared...))
}

func tally(done, spared []string, v recovery.Verdict, verb string) (_, _ []string) {
	if name := record.Printable(v.Name); v.Spared != "" {
		spared = append(spared, fmt.Sprintf("left %s alone: %s", name, v.Spared))
	} else {
		done = append(done, verb+" "+name)
	}
	return done, spared
}

// closeRecovery removes the request, unless a newer one has taken its place, and tells the history what became of it.
func (r *reconciler) closeRecovery(ctx context.Context, asked *clusterv1.Cluster, outcomes []string) error {
	words := recovery.OutcomePrefix + cmp.Or(strings.Join(outcomes, "; "), "nothing was asked for")
	r.events.Eventf(asked, nil, corev1.EventTypeNormal, "Recovery", "Recover", "%.1000s", progress.Shorten(words))
	return client.IgnoreNotFound(retry.RetryOnConflict(retry.DefaultRetry, func() error {
		cluster := &clusterv1.Cluster{}
		if err := r.live.Get(ctx, client.ObjectKeyFromObject(asked), cluster); err != nil || cluster.UID != asked.UID {
			return err
		}
		closed := cluster.DeepCopy()
		if cluster.Annotations[controlplanev1.RecoverAnnotation] == asked.Annotations[controlplanev1.RecoverAnnotation] {
			delete(closed.Annotations, controlplanev1.RecoverAnnotation)
		}
		history, _ := clusterstate.HistoryOf(cluster)
		if err := history.Noting(words, r.clock.Now()).Store(closed); err != nil {
			return err
		}
		return r.client.Patch(ctx, closed, apiobject.LockedTo(cluster))
	}))
}
