// Package connection turns a connection object and its Secret into one shared session with a back end,
// and keeps both objects until their last user has gone.
package connection

import (
	"strings"

	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/api/shared"
)

// Object is a connection of any kind.
type Object interface {
	client.Object
	conditions.Setter
	Connection() shared.ConnectionSpec
}

// User is an object that acts through a connection of its namespace.
type User interface {
	client.Object
	// ConnectionName returns "" while the object has no connection.
	ConnectionName() string
}

// Session is a client of one back end, with whatever it watches or polls.
type Session interface {
	// Installation identifies what answers at the endpoint, from the session's latest observation and
	// without blocking. While the session cannot be relied on, it returns a progress.Wait with one of
	// the connection reasons of package shared.
	Installation() (string, error)
	Close()
}

// Notify is how a session reports a change. Subjects are the back end's own keys for what changed.
// None means that anything may have changed, the session's health included.
type Notify func(subjects ...string)

// Kind describes one kind of connection.
type Kind[S Session] struct {
	// Name is the Kubernetes kind.
	Name string
	// SecretKey is the credential's key in the Secret, unless the connection names another.
	SecretKey string
	New       func() Object
	NewList   func() client.ObjectList
	// Resolve, if set, replaces the function of that name.
	Resolve func(Object, SecretGetter) (Settings, error)
	// Open starts a session without blocking. Its error means that the settings are unusable.
	Open func(Settings, Notify) (S, error)
}

func (k Kind[S]) resolve(conn Object, read SecretGetter) (Settings, error) {
	if k.Resolve != nil {
		return k.Resolve(conn, read)
	}
	return Resolve(conn, k.SecretKey, read)
}

// finalizerFor names the finalizer that objects of a kind hold on what they use.
func finalizerFor(kind string) string {
	return shared.KeyPrefix + "used-by-" + strings.ToLower(kind)
}
