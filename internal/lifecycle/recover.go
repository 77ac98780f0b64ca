package lifecycle

import (
	"context"
	"crypto/rand"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/record"
	"github.com/omnebula/omnebula/internal/recovery"
)

// RecoverRequest narrows a recovery. An empty one retries the failed step, replaces the machines that have failed, and
// removes the strays that are not connected.
type RecoverRequest struct {
	Machines []string `json:"machines,omitempty" maxItems:"100" doc:"Replace only these Machines, even if they might yet recover. A healthy one is refused."`
	Strays   []string `json:"strays,omitempty" maxItems:"100" doc:"Remove only these strays, by their IDs in Omni, even if they are connected. Omni then wipes them."`
}

// PlanRecover says what would mend a cluster. Applying it only annotates the Cluster, so a tenant can; the controllers
// check each machine once more, and act.
func (s *Service) PlanRecover(ctx context.Context, ref Ref, request RecoverRequest) (*Plan, error) {
	return newPlan(ctx, func(ctx context.Context) (*Plan, error) {
		o, err := s.observe(ctx, ref)
		if err != nil {
			return nil, err
		}
		r, err := decideRecovery(o, request, time.Now())
		if err != nil {
			return nil, err
		}
		r.Cluster = refOf(o.Cluster)
		r.check = func(ctx context.Context) error {
			return s.askForRecovery(ctx, o.Cluster, r.request, r.retry, client.DryRunAll)
		}
		r.write = func(ctx context.Context) error { return s.applyRecovery(ctx, r) }
		return &r.Plan, nil
	})
}

func (s *Service) observe(ctx context.Context, ref Ref) (record.Observation, error) {
	cluster, err := s.cluster(ctx, ref)
	if err != nil {
		return record.Observation{}, err
	}
	return record.ObserveOne(ctx, s.client, cluster)
}

// applyRecovery drops the targets that have recovered since the plan was made, and adds none.
func (s *Service) applyRecovery(ctx context.Context, r *remedy) error {
	o, err := s.observe(ctx, r.Cluster)
	if err != nil {
		return err
	}
	if o.Paused() {
		return pausedRefusal(o.Cluster)
	}
	machines, strays := recovery.NewJudge(o, time.Now()).Decide(r.request)
	r.request = recovery.Request{Machines: recovery.Going(machines), Strays: recovery.Going(strays)}
	if r.request.Empty() && !r.retry {
		return nil
	}
	return s.askForRecovery(ctx, o.Cluster, r.request, r.retry)
}

func (s *Service) askForRecovery(ctx context.Context, cluster *clusterv1.Cluster, request recovery.Request, retry bool, options ...client.PatchOption) error {
	asking := cluster.DeepCopy()
	if retry {
		metav1.SetMetaDataAnnotation(&asking.ObjectMeta, shared.RetryAnnotation, rand.Text())
	}
	if !request.Empty() {
		text, err := request.Encode(cluster)
		if err != nil {
			return err
		}
		metav1.SetMetaDataAnnotation(&asking.ObjectMeta, controlplanev1.RecoverAnnotation, text)
	}
	return s.patch(ctx, []edit{{before: cluster, after: asking}}, false, options...)
}

func namesTarget(targets []recovery.Target, name string) bool {
	return slices.ContainsFunc(targets, func(target recovery.Target) bool { return target.Name == name })
}
