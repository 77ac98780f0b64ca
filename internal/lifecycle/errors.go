package lifecycle

import (
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/omnebula/omnebula/internal/phrase"
)

// Reason says what kind of mistake or obstacle an Error is.
type Reason string

const (
	// Invalid means that the request is wrong in itself, or for this cluster.
	Invalid Reason = "Invalid"
	// NotFound means that something named does not exist.
	NotFound Reason = "NotFound"
	// Unauthorized means that Kubernetes does not accept the caller's credential.
	Unauthorized Reason = "Unauthorized"
	// Forbidden means that the caller lacks a right.
	Forbidden Reason = "Forbidden"
	// Conflict means that the present state stands in the way: a name is taken, a cluster is protected or has changed.
	Conflict Reason = "Conflict"
	// Failed means that a change was made, and ended in a state that waiting does not mend.
	Failed Reason = "Failed"
)

// Error is a refusal that is meant for the user. Any other error means that Kubernetes could not be asked.
type Error struct {
	Reason Reason
	// Field is the JSON path of the request's field at fault, such as "flavour" or "nodeGroups[0].count", if there is one.
	Field string
	// Message is complete: it names the valid values too.
	Message string
	// Valid are the values that would have been accepted, if they can be listed.
	Valid []string

	cause error
}

func (e *Error) Error() string { return e.Message }
func (e *Error) Unwrap() error { return e.cause }

// ReasonOf returns "" for an error that is no Error.
func ReasonOf(err error) Reason {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.Reason
	}
	return ""
}

func invalid(field, format string, args ...any) *Error {
	return &Error{Reason: Invalid, Field: field, Message: fmt.Sprintf(format, args...)}
}

func notFound(format string, args ...any) *Error {
	return &Error{Reason: NotFound, Message: fmt.Sprintf(format, args...)}
}

func conflict(format string, args ...any) *Error {
	return &Error{Reason: Conflict, Message: fmt.Sprintf(format, args...)}
}

// listing adds the valid values to the error and to its message.
func (e *Error) listing(valid []string) *Error {
	e.Valid = valid
	e.Message += "; " + phrase.Choices(valid)
	return e
}

// fromAPI turns the API server's refusals into Errors, and leaves other errors as they are.
func fromAPI(err error) error {
	var reason Reason
	switch {
	case err == nil, ReasonOf(err) != "":
		return err
	case apierrors.IsInvalid(err), apierrors.IsBadRequest(err), apierrors.IsRequestEntityTooLargeError(err):
		reason = Invalid
	case apierrors.IsNotFound(err):
		reason = NotFound
	case apierrors.IsUnauthorized(err):
		reason = Unauthorized
	case apierrors.IsForbidden(err):
		reason = Forbidden
	case apierrors.IsConflict(err), apierrors.IsAlreadyExists(err):
		reason = Conflict
	default:
		return err
	}
	return &Error{Reason: reason, Message: err.Error(), cause: err}
}
