package connection

import (
	"context"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/metrics"
	"github.com/omnebula/omnebula/internal/progress"
)

// Pool keeps one session per connection for all of a manager's controllers.
type Pool[S Session] struct {
	kind   Kind[S]
	client client.Client
	cache  client.Reader
	live   client.Reader
	scheme *runtime.Scheme

	subscribers subscribers

	mu       sync.Mutex
	sessions map[client.ObjectKey]*entry[S]
	// series outlive a session that is replaced or cannot be opened, and go with the connection.
	series map[client.ObjectKey]*metrics.Connection
}

type entry[S Session] struct {
	session  S
	settings Settings
	// source is what the settings were read from. While it is unchanged, the Secret is not read again.
	source settingsSource
}

type settingsSource struct {
	uid            types.UID
	generation     int64
	secretVersions string
}

// For returns the session of the user's connection, or a progress.Wait that says why it cannot be
// relied on. The user's kind must have been passed to Guard.
func (p *Pool[S]) For(ctx context.Context, user User) (S, error) {
	var none S
	name := user.ConnectionName()
	conn := p.kind.New()
	key := client.ObjectKey{Namespace: user.GetNamespace(), Name: name}
	err := p.cache.Get(ctx, key, conn)
	if err == nil && apiobject.IsDeleting(conn) && !apiobject.IsDeleting(user) {
		// The guard may have let go already, and then nothing would keep the connection for this user.
		conn = p.kind.New()
		err = p.live.Get(ctx, key, conn)
	}
	if apierrors.IsNotFound(err) {
		return none, progress.Waitf(shared.ConnectionNotFoundReason, "%s %s does not exist; create it", p.kind.Name, name)
	}
	if err != nil {
		return none, fmt.Errorf("reading %s %s: %w", p.kind.Name, name, err)
	}
	session, err := p.verified(ctx, conn)
	if err == nil {
		err = p.requireGuard(conn, user)
	}
	if wait := progress.AsWait(err); wait != nil {
		return none, progress.Waitf(wait.Reason, "%s %s: %s", p.kind.Name, name, wait.Message).RetryAfter(wait.Retry)
	}
	return session, err
}

// Of returns a connection's session for a caller who makes nothing through it, or a progress.Wait.
func (p *Pool[S]) Of(ctx context.Context, conn Object) (S, error) { return p.verified(ctx, conn) }

// requireGuard keeps a user from making something that it could be left unable to delete.
func (p *Pool[S]) requireGuard(conn Object, user User) error {
	gvk, err := apiutil.GVKForObject(user, p.scheme)
	switch {
	case err != nil:
		return err
	case controllerutil.ContainsFinalizer(conn, finalizerFor(gvk.Kind)):
		return nil
	case !user.GetDeletionTimestamp().IsZero():
		// It makes nothing, and those who still hold the connection may be waiting for it to go.
		return nil
	case conn.GetDeletionTimestamp().IsZero():
		return progress.Waitf(shared.ConnectingReason, "waiting for its finalizer")
	default:
		return progress.Waitf(shared.ConnectionNotFoundReason, "it is being deleted and takes no new users")
	}
}

// verified returns the session only if it reaches the installation that the connection is pinned to.
func (p *Pool[S]) verified(ctx context.Context, conn Object) (S, error) {
	var none S
	session, installation, err := p.observe(ctx, conn)
	if err != nil {
		return none, err
	}
	switch pinned := conn.GetAnnotations()[shared.InstallationAnnotation]; pinned {
	case installation:
		return session, nil
	case "":
		return none, progress.Waitf(shared.ConnectingReason, "waiting for its installation to be recorded")
	default:
		return none, progress.Waitf(shared.InstallationChangedReason,
			"the endpoint answers as %q, not as %q; restore the endpoint and the credential, or remove the annotation %s to accept the change",
			installation, pinned, shared.InstallationAnnotation)
	}
}

func (p *Pool[S]) observe(ctx context.Context, conn Object) (session S, installation string, err error) {
	if session, err = p.session(ctx, conn); err != nil {
		return session, "", err
	}
	installation, err = session.Installation()
	if err == nil && installation == "" {
		err = progress.Waitf(shared.InvalidConnectionReason, "the back end does not identify itself")
	}
	return session, installation, err
}

// session returns a session for the connection's current settings, opening one if they have changed.
func (p *Pool[S]) session(ctx context.Context, conn Object) (S, error) {
	var none S
	key := client.ObjectKeyFromObject(conn)
	source := settingsSource{uid: conn.GetUID(), generation: conn.GetGeneration()}
	for _, secret := range SecretsOf(conn) {
		metadata := SecretMetadata()
		if err := p.cache.Get(ctx, secret, metadata); err != nil {
			return none, secretError(secret.Name, err)
		}
		source.secretVersions += metadata.ResourceVersion + " "
	}

	// Held across the read of the Secret, so that a slow reader cannot bring an older credential back.
	p.mu.Lock()
	defer p.mu.Unlock()
	current := p.sessions[key]
	if current != nil && current.source == source {
		return current.session, nil
	}
	settings, err := p.kind.resolve(conn, func(key client.ObjectKey) (*corev1.Secret, error) {
		secret := &corev1.Secret{}
		return secret, p.live.Get(ctx, key, secret)
	})
	if err != nil {
		return none, err
	}
	if settings.Metrics, err = p.seriesLocked(ctx, key); err != nil {
		return none, err
	}
	if current != nil && current.settings == settings {
		current.source = source
		return current.session, nil
	}
	p.closeLocked(key)
	session, err := p.kind.Open(settings, func(subjects ...string) { p.subscribers.notify(key, subjects) })
	if err != nil {
		return none, progress.Waitf(shared.InvalidConnectionReason, "%v", err)
	}
	p.sessions[key] = &entry[S]{session: session, settings: settings, source: source}
	return session, nil
}

func (p *Pool[S]) close(key client.ObjectKey) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closeLocked(key)
}

// forget ends the session and the series of a connection that is gone.
func (p *Pool[S]) forget(key client.ObjectKey) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.forgetLocked(key)
}

func (p *Pool[S]) forgetLocked(key client.ObjectKey) {
	p.closeLocked(key)
	if series := p.series[key]; series != nil {
		series.Close()
		delete(p.series, key)
	}
}

func (p *Pool[S]) closeLocked(key client.ObjectKey) {
	if current := p.sessions[key]; current != nil {
		current.session.Close()
		delete(p.sessions, key)
	}
}

// closeOnStop ends all sessions with the manager.
func (p *Pool[S]) closeOnStop(ctx context.Context) error {
	<-ctx.Done()
	p.mu.Lock()
	defer p.mu.Unlock()
	for key := range p.series {
		p.forgetLocked(key)
	}
	return nil
}

// refresh opens, replaces or closes a connection's session and has its users look again.
func (p *Pool[S]) refresh(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	defer p.subscribers.notify(req.NamespacedName, nil)
	conn := p.kind.New()
	err := p.cache.Get(ctx, req.NamespacedName, conn)
	if apierrors.IsNotFound(err) {
		p.forget(req.NamespacedName)
		return ctrl.Result{}, nil
	}
	if err != nil {
		return ctrl.Result{}, err
	}
	session, err := p.session(ctx, conn)
	switch {
	case progress.AsWait(err) != nil:
		p.close(req.NamespacedName)
		err = p.publish(ctx, req.NamespacedName, unusable)
	case err == nil:
		err = p.publish(ctx, req.NamespacedName, healthOf(session, conn.GetAnnotations()[shared.InstallationAnnotation]))
	}
	return ctrl.Result{}, progress.IgnoreWait(err)
}
