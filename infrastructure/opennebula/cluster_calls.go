package opennebula

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	one "github.com/omnebula/omnebula/internal/opennebula"
	"github.com/omnebula/omnebula/internal/progress"
)

// creation is a thing that a cluster makes, as the create-attempt annotation names it.
type creation string

const (
	theRouter         creation = "router"
	theRouterTemplate creation = "router's template"
	theRouterVMs      creation = "router's VMs"
	theReservation    creation = "reservation"
)

// look takes a list from the installation that the cluster's connection is pinned to.
func (p *clusterPass) look(ctx context.Context) error {
	session, err := p.pool.For(ctx, p.infra)
	if err != nil {
		return err
	}
	conn := &infrav1.OpenNebulaConnection{}
	if err := p.client.Get(ctx, client.ObjectKey{Namespace: p.infra.Namespace, Name: p.infra.ConnectionName()}, conn); err != nil {
		return fmt.Errorf("reading OpenNebulaConnection %s: %w", p.infra.ConnectionName(), err)
	}
	// The poller may have replaced the list that the pool checked.
	inventory, err := session.Inventory()
	if err != nil || inventory.Installation != conn.Annotations[shared.InstallationAnnotation] {
		return p.timing.interim()
	}
	p.cloud = view{Session: session, inventory: inventory}
	p.mem.learnFrom(inventory.Installation)

	// Seeing the mark proves that this is where the router lives, whichever user now looks.
	madeOn := p.infra.Annotations[shared.InstallationAnnotation]
	changed, found := madeOn != "" && madeOn != inventory.Installation, len(inventory.Labelled(p.mark())) > 0
	if changed && found {
		if found, err = p.seesTheRest(ctx); err != nil {
			return p.groupFailure("cannot look for the cluster's router, address or VM group", err)
		}
	}
	if found {
		return p.save(ctx, p.noteInstallation)
	}
	if changed {
		// The poll lists only VMs, so nothing else tells when the rest is shared with the new user.
		return progress.Waitf(shared.InstallationChangedReason,
			"the cluster's router, address or VM group was made on %q, but the connection now reaches %q; restore the connection, or remove this object's annotation %s to give them up",
			madeOn, inventory.Installation, shared.InstallationAnnotation).RetryAfter(p.timing.SlowestRetry)
	}
	return nil
}

// seesTheRest reports whether a user who sees the router's VMs also finds all else that the cluster has made.
// What is hidden from a new user would pass for deleted.
func (p *clusterPass) seesTheRest(ctx context.Context) (bool, error) {
	if routers, err := p.cloud.RoutersLabelled(ctx, p.mark()); len(routers) == 0 {
		return false, err
	}
	// Only a router from an image has a template of the cluster's own.
	if router := p.infra.Spec.Router; router != nil && router.Image != nil {
		if templates, err := p.cloud.TemplatesLabelled(ctx, p.mark()); len(templates) == 0 {
			return false, err
		}
	}
	if p.infra.Spec.VirtualIP != nil {
		if reservations, err := p.cloud.ReservationsNamed(ctx, p.reservationName()); len(reservations) == 0 {
			return false, err
		}
	}
	if state := p.infra.Annotations[infrav1.VMGroupAnnotation]; state == groupMade || state == groupRequested {
		groups, err := p.cloud.VMGroupsLabelled(ctx, p.mark())
		return len(groups) > 0, err
	}
	return true, nil
}

func (p *clusterPass) noteInstallation() {
	metav1.SetMetaDataAnnotation(&p.infra.ObjectMeta, shared.InstallationAnnotation, p.cloud.inventory.Installation)
}

// requireCurrentList returns a wait unless the list reflects every call made for this cluster.
func (p *clusterPass) requireCurrentList() error {
	if p.cloud.inventory.Began.After(p.mem.touchedAt) {
		return nil
	}
	p.cloud.PollWithin(0)
	return p.timing.interim()
}

// touched makes the next steps wait for a new list, and returns that wait.
func (p *clusterPass) touched() error {
	p.mem.touchedAt = time.Now()
	return p.requireCurrentList()
}

// watchFor speeds the shared poll up while a change is awaited: the longer that takes, the less.
func (p *clusterPass) watchFor(wait *progress.Wait) error {
	if p.mem.unsettledSince.IsZero() {
		p.mem.unsettledSince = time.Now()
	}
	pace := min(max(time.Since(p.mem.unsettledSince)/4, p.timing.BusyPoll), p.timing.IdlePoll)
	p.cloud.PollWithin(pace)
	return wait.RetryAfter(pace)
}

// failed turns a failed call into a wait that quotes OpenNebula. Any other outcome stays as it is.
func (p *clusterPass) failed(what string, err error) error {
	if one.KindOf(err) == "" {
		return err
	}
	return p.timing.explain(what, err)
}

// requireNoDoubt returns a wait while a create that got no answer may still take effect.
func (p *clusterPass) requireNoDoubt() error {
	what, attempted := p.infra.Annotations[infrav1.CreateAttemptAnnotation]
	if !attempted || p.cloud.inventory.Began.After(p.mem.attemptEndedAt.Add(p.timing.Settle)) {
		return nil
	}
	return p.watchFor(progress.Waitf(infrav1.CreateUnconfirmedReason, "the call to create the %s got no answer; waiting to see what came of it", what))
}

// createOnce brackets a call with a stored intent. While that stands, nothing else is created and the finalizer
// stays. It never returns nil: only a later look can show what was made.
func (p *clusterPass) createOnce(ctx context.Context, what creation, call func() error) error {
	if err := p.requireNoDoubt(); err != nil {
		return err
	}
	_, madeBefore := p.infra.Annotations[shared.InstallationAnnotation]
	// Dropping an expired intent first makes sure that there is a write, which fails on a stale object.
	if err := p.save(ctx, func() { delete(p.infra.Annotations, infrav1.CreateAttemptAnnotation) }); err != nil {
		return err
	}
	err := p.save(ctx, func() {
		metav1.SetMetaDataAnnotation(&p.infra.ObjectMeta, infrav1.CreateAttemptAnnotation, string(what))
		p.noteInstallation()
	})
	if err != nil {
		return err
	}
	refusal := call()
	p.mem.attemptEndedAt = time.Now()
	if one.KindOf(refusal) == one.Unanswered {
		ctrl.LoggerFrom(ctx).Info("A call to create got no answer", "what", what, "cause", refusal.Error())
		return p.touched()
	}
	var outcome error
	if refusal == nil {
		ctrl.LoggerFrom(ctx).Info("Created in OpenNebula", "what", what)
		outcome = p.touched()
	} else {
		outcome = p.failed("cannot create the "+string(what), refusal)
	}
	// The outcome holds however the object has changed meanwhile.
	return weightiest(p.patch(ctx, func() {
		delete(p.infra.Annotations, infrav1.CreateAttemptAnnotation)
		if refusal != nil && !madeBefore {
			delete(p.infra.Annotations, shared.InstallationAnnotation)
		}
	}, client.MergeFrom), outcome)
}

// confirm ends the doubt about a create whose result has been seen.
func (p *clusterPass) confirm(ctx context.Context, what creation) error {
	if p.infra.Annotations[infrav1.CreateAttemptAnnotation] != string(what) {
		return nil
	}
	return p.save(ctx, func() { delete(p.infra.Annotations, infrav1.CreateAttemptAnnotation) })
}
