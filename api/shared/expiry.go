package shared

// CredentialExpiringCondition is on a connection whose credential has a known end. It is true in the last seven days.
const CredentialExpiringCondition = "CredentialExpiring"

// Reasons of the CredentialExpiring condition. Its message gives the time.
const (
	// ExpiresSoonReason means that the credential should be replaced now.
	ExpiresSoonReason = "ExpiresSoon"
	// ExpiresLaterReason means that more than seven days are left.
	ExpiresLaterReason = "ExpiresLater"
)
