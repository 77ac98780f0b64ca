package opennebula

import (
	"fmt"
	"regexp"
	"time"
)

// tokenRecheck is how soon a session learns that its token was given a new lifetime.
const tokenRecheck = 10 * time.Minute

var tokenForm = regexp.MustCompile(`^[0-9a-f]{64}$`)

type loginToken struct {
	Token string `xml:"TOKEN"`
	// Expiry is in Unix time, or -1 for never.
	Expiry int64 `xml:"EXPIRATION_TIME"`
}

// expiryAmong returns the end of the token that the client signs in with, or zero.
func (c *client) expiryAmong(tokens []loginToken) time.Time {
	for _, token := range tokens {
		if token.Token == c.password && token.Expiry > 0 {
			return time.Unix(token.Expiry, 0).UTC()
		}
	}
	return time.Time{}
}

// CredentialExpiry returns when the session's login token ends. It is zero for a password and for a token without end.
func (s *Session) CredentialExpiry() time.Time {
	inventory := s.poller.LastKnown()
	if inventory == nil {
		return time.Time{}
	}
	return inventory.expiry
}

// explainRefusal says what OpenNebula does not: it words a wrong password and an expired token alike.
func (c *client) explainRefusal(err error, expiry, now time.Time) string {
	const renew = "make a new one with `oneuser token-create` and put it in the Secret"
	switch {
	case !expiry.IsZero() && !now.Before(expiry):
		return fmt.Sprintf("the login token expired at %s; %s", expiry.Format(time.RFC3339), renew)
	case !expiry.IsZero() || tokenForm.MatchString(c.password):
		return "OpenNebula refuses the login token, which has expired, was deleted or is another user's; " + renew
	default:
		return fmt.Sprintf("OpenNebula refuses the credential (%v); correct it in the Secret", err)
	}
}
