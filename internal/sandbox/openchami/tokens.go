package openchami

import (
	"crypto/rand"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

const staticTokenLife = 365 * 24 * time.Hour

// tokens is what the site's issuer remembers.
type tokens struct {
	key []byte
	// issued numbers the JWTs; those up to expired count as expired whatever they say.
	issued, expired int
	refused         bool
	static          string

	// bootstrap has the expiry of each unused bootstrap token.
	bootstrap map[string]time.Time
	// families has the family of every refresh token, rotated ones included.
	families map[string]*family
	revoked  int
	failures []time.Time
}

func newTokens() tokens {
	return tokens{key: []byte(rand.Text() + rand.Text()), bootstrap: map[string]time.Time{}, families: map[string]*family{}}
}

func (s *Server) mint(subject string, life time.Duration) string {
	s.tokens.issued++
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, jwt.RegisteredClaims{
		ID: strconv.Itoa(s.tokens.issued), Subject: subject, Issuer: s.url + TokenSmithPath, Audience: jwt.ClaimStrings{"smd"},
		IssuedAt: jwt.NewNumericDate(s.now()), ExpiresAt: jwt.NewNumericDate(s.now().Add(life)),
	}).SignedString(s.tokens.key)
	if err != nil {
		panic(err) // HMAC fails only for a key of the wrong type.
	}
	return token
}

// checkToken returns the text of the 401, if one is due.
func (s *Server) checkToken(r *http.Request) (refusal string) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") || token == "" {
		return "no token found"
	}
	var claims jwt.RegisteredClaims
	_, err := jwt.ParseWithClaims(token, &claims, func(*jwt.Token) (any, error) { return s.tokens.key, nil }, jwt.WithTimeFunc(s.now))
	if err != nil && !errors.Is(err, jwt.ErrTokenExpired) {
		return "token is unauthorized"
	}
	if number, _ := strconv.Atoi(claims.ID); err != nil || number <= s.tokens.expired || s.tokens.refused {
		return "token is expired"
	}
	return ""
}

// Token returns an administrator's JWT that lives for a year. It is the same one until ExpireTokens.
func (s *Server) Token() string {
	defer s.lock()()
	if s.tokens.static == "" {
		s.tokens.static = s.mint("admin", staticTokenLife)
	}
	return s.tokens.static
}

// NewToken returns a new JWT. A negative life gives an expired one.
func (s *Server) NewToken(life time.Duration) string {
	defer s.lock()()
	return s.mint("admin", life)
}

// ExpireTokens ends all JWTs issued so far. Refresh tokens stay good.
func (s *Server) ExpireTokens() {
	defer s.lock()()
	s.tokens.expired, s.tokens.static = s.tokens.issued, ""
}

// SetTokensRefused makes every JWT count as expired, for the time being.
func (s *Server) SetTokensRefused(refused bool) {
	defer s.lock()()
	s.tokens.refused = refused
}
