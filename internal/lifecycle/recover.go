package lifecycle

import (
	"context"
	"crypto/rand"
	"fmt"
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
		cluster, err := s.cluster(ctx, ref)
		if err != nil {
			return nil, err
		}
		o, err := record.ObserveOne(ctx, s.client, cluster)
		if err != nil {
			return nil, err
		}
		r, err := decideRecovery(o, request, time.Now())
		if err != nil {
			return nil, err
		}
		// What the user confirms is which machines go, whatever their causes say by then.
		r.Cluster, r.essence = refOf(cluster), []string{fmt.Sprint(r.request, r.retry)}
		r.check = func(ctx context.Context) error {
			return s.askForRecovery(ctx, cluster, r.request, r.retry, client.DryRunAll)
		}
		r.write = func(ctx context.Context) error { return s.askForRecovery(ctx, cluster, r.request, r.retry) }
		return &r.Plan, nil
	})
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
