package openchami

import (
	"context"
	"errors"
	"regexp"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// tokenSource gives the bearer token for each call.
type tokenSource interface {
	// token tries to return another token than the one that a service has refused, which may be empty.
	token(ctx context.Context, refused string) (string, error)
	// expiry is when the user has to replace the credential, or zero.
	expiry() time.Time
	// advice says what to do about a refusal.
	advice(now time.Time) string
}

// storedToken is a token that the user keeps in the Secret.
type storedToken struct {
	text  string
	isJWT bool
	end   time.Time
}

var bearerToken = regexp.MustCompile(`^(?i:bearer +)?([\w.~+/=-]+)$`)

func newStoredToken(text string) (tokenSource, error) {
	match := bearerToken.FindStringSubmatch(text)
	if match == nil {
		return nil, errors.New("the Secret's value is not a bearer token; it must be the JWT alone, on one line and without quotes")
	}
	stored := storedToken{text: match[1]}
	var claims jwt.RegisteredClaims
	_, _, err := jwt.NewParser().ParseUnverified(stored.text, &claims)
	if stored.isJWT = err == nil; stored.isJWT && claims.ExpiresAt != nil {
		stored.end = claims.ExpiresAt.Time
	}
	return stored, nil
}

func (t storedToken) token(context.Context, string) (string, error) { return t.text, nil }

func (t storedToken) expiry() time.Time { return t.end }

func (t storedToken) advice(now time.Time) string {
	switch {
	case !t.isJWT:
		return "the Secret holds no JWT; TokenSmith's bootstrap and refresh tokens cannot be used, but spec.tokenSmith takes a client certificate"
	case !t.end.IsZero() && now.After(t.end):
		return "the token expired at " + t.end.UTC().Format(time.RFC3339) + "; put a new one in the Secret"
	default:
		return "put a token in the Secret that this site accepts"
	}
}
