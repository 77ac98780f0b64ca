package omni

import (
	"context"
	"errors"
	"strings"

	"github.com/cosi-project/runtime/pkg/state"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/progress"
)

// Words returns what Omni said, without gRPC's wrapping.
func Words(err error) string {
	text := err.Error()
	if _, words, found := strings.Cut(text, " desc = "); found {
		text = words
	}
	return strings.Join(strings.Fields(text), " ")
}

// IsRefusal reports whether Omni understood a write and declined it. The state client files refusals
// under conflicts and drops their code, so only the text tells them from a lost race.
func IsRefusal(err error) bool {
	if err == nil {
		return false
	}
	text := err.Error()
	return strings.Contains(text, "failed to validate: ") || strings.Contains(text, "code = "+codes.PermissionDenied.String())
}

// IsStale reports whether a write lost against a change that the watch has yet to deliver.
func IsStale(err error) bool {
	return !IsRefusal(err) && (state.IsConflictError(err) || state.IsNotFoundError(err))
}

// breaksSession reports whether a call's failure puts the watches in doubt too.
func breaksSession(err error) bool {
	code := status.Code(err)
	return code == codes.Unavailable || code == codes.DeadlineExceeded || code == codes.Unauthenticated
}

// unusable explains why a session is down.
func unusable(err error) *progress.Wait {
	switch code := status.Code(err); {
	case code == codes.Unauthenticated:
		return progress.Waitf(shared.AuthenticationFailedReason,
			"Omni refuses the service-account key (%s); it may have expired, or this clock may be off by over five minutes", Words(err))
	case code == codes.PermissionDenied:
		return progress.Waitf(shared.AuthenticationFailedReason, "the service account needs the Operator role: %s", Words(err))
	case code == codes.DeadlineExceeded || errors.Is(err, context.DeadlineExceeded):
		return progress.Waitf(shared.UnreachableReason, "Omni does not answer in time")
	case strings.Contains(err.Error(), "x509: certificate signed by unknown authority"):
		return progress.Waitf(shared.InvalidConnectionReason, "Omni's certificate is not trusted; put its CA in spec.ca")
	default:
		return progress.Waitf(shared.UnreachableReason, "Omni cannot be used: %s", Words(err))
	}
}
