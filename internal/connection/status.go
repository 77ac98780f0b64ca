package connection

import (
	"context"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
)

// report pins a connection to the first installation that answers and keeps its conditions.
func (p *Pool[S]) report(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	conn := p.kind.New()
	if err := p.cache.Get(ctx, req.NamespacedName, conn); err != nil || ownership.MovedAway(conn) {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if err := p.pin(ctx, conn); err != nil {
		return progress.Result(err)
	}
	before, _ := conn.DeepCopyObject().(Object)
	session, outcome := p.verified(ctx, conn)
	progress.Report(conn, clusterv1.ReadyCondition, shared.ConnectedReason, outcome)
	var expiry time.Time
	if outcome == nil {
		expiry = expiryOf(session)
	}
	notice := reportExpiry(conn, expiry, time.Now())
	return progress.Result(outcome, notice, progress.Save(ctx, p.client, before, conn))
}

func (p *Pool[S]) pin(ctx context.Context, conn Object) error {
	if conn.GetAnnotations()[shared.InstallationAnnotation] != "" {
		return nil
	}
	_, installation, err := p.observe(ctx, conn)
	if err != nil {
		return progress.IgnoreWait(err)
	}
	before := copyOf(conn)
	annotations.AddAnnotations(conn, map[string]string{shared.InstallationAnnotation: installation})
	return patchLocked(ctx, p.client, before, conn)
}

func copyOf(conn Object) client.Object {
	return conn.DeepCopyObject().(client.Object)
}
