package connection

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/progress"
)

// ExpiryNotice is how long before a credential's end its user is warned.
const ExpiryNotice = 7 * 24 * time.Hour

// expiring is a session that may know when its credential ends.
type expiring interface {
	// CredentialExpiry is zero if the credential has no known end.
	CredentialExpiry() time.Time
}

func expiryOf(session Session) time.Time {
	if s, ok := session.(expiring); ok {
		return s.CredentialExpiry()
	}
	return time.Time{}
}

// reportExpiry keeps the CredentialExpiring condition, and returns a Wait for the time when it turns true.
func reportExpiry(conn Object, expiry, now time.Time) error {
	if expiry.IsZero() {
		conditions.Delete(conn, shared.CredentialExpiringCondition)
		return nil
	}
	condition := metav1.Condition{
		Type: shared.CredentialExpiringCondition, Status: metav1.ConditionFalse, Reason: shared.ExpiresLaterReason,
		Message: "the credential expires at " + expiry.UTC().Format(time.RFC3339),
	}
	if quiet := expiry.Sub(now) - ExpiryNotice; quiet > 0 {
		conditions.Set(conn, condition)
		return progress.Waitf(condition.Reason, "%s", condition.Message).RetryAfter(quiet)
	}
	condition.Status, condition.Reason = metav1.ConditionTrue, shared.ExpiresSoonReason
	condition.Message += "; put a new one in Secret " + conn.Connection().SecretRef.Name
	conditions.Set(conn, condition)
	return nil
}
