package openchami

import (
	"crypto/rand"
	"net/http"
	"slices"
	"time"
)

const (
	exchangeGrant      = "urn:ietf:params:oauth:grant-type:token-exchange"
	bootstrapTokenType = "urn:openchami:params:oauth:token-type:bootstrap-token"

	bootstrapLife     = time.Hour
	accessLife        = time.Hour
	familyLife        = 30 * 24 * time.Hour
	failuresPerMinute = 5
)

// family is a chain of refresh tokens, of which only the newest works.
type family struct {
	subject, newest string
	ends            time.Time
	revoked         bool
}

func (s *Server) routeTokenSmith(rt router) {
	rt.public("GET /health", func(*http.Request) reply {
		return answer(http.StatusOK, object{"status": "ok", "service": "tokensmith"})
	})
	rt.public("POST /oauth/token", func(r *http.Request) reply {
		switch r.PostFormValue("grant_type") {
		case exchangeGrant:
			return s.exchange(r.PostFormValue("subject_token"), r.PostFormValue("subject_token_type"))
		case "refresh_token":
			return s.refresh(r.PostFormValue("refresh_token"))
		}
		return oauthError(http.StatusBadRequest, "unsupported_grant_type", "the grant type is not supported")
	})
	rt.public("POST /service-identity/session", func(r *http.Request) reply {
		if len(r.TLS.VerifiedChains) == 0 {
			return oauthError(http.StatusUnauthorized, "invalid_client", "a verified client certificate is required")
		}
		return s.grant(&family{subject: r.TLS.PeerCertificates[0].Subject.CommonName, ends: s.now().Add(familyLife)})
	})
}

func oauthError(status int, code, description string) reply {
	return answer(status, object{"error": code, "error_description": description})
}

func (s *Server) exchange(token, tokenType string) reply {
	s.tokens.failures = slices.DeleteFunc(s.tokens.failures, func(at time.Time) bool { return s.now().Sub(at) >= time.Minute })
	switch {
	case len(s.tokens.failures) >= failuresPerMinute:
		return oauthError(http.StatusTooManyRequests, "too_many_requests", "too many failed exchanges")
	case token == "" || tokenType != bootstrapTokenType:
		return oauthError(http.StatusBadRequest, "invalid_request", "a bootstrap token is required")
	case !s.tokens.bootstrap[token].After(s.now()):
		s.tokens.failures = append(s.tokens.failures, s.now())
		return oauthError(http.StatusBadRequest, "invalid_grant", "the bootstrap token is invalid, expired or already used")
	}
	delete(s.tokens.bootstrap, token)
	return s.grant(&family{subject: "service", ends: s.now().Add(familyLife)})
}

func (s *Server) refresh(token string) reply {
	f := s.tokens.families[token]
	if f != nil && !f.revoked && f.newest != token {
		f.revoked = true
		s.tokens.revoked++
	}
	if f == nil || f.revoked || !f.ends.After(s.now()) {
		return oauthError(http.StatusBadRequest, "invalid_grant", "the refresh token is invalid, expired or revoked")
	}
	return s.grant(f)
}

func (s *Server) grant(f *family) reply {
	f.newest = rand.Text()
	s.tokens.families[f.newest] = f
	return answer(http.StatusOK, object{
		"access_token": s.mint(f.subject, accessLife), "token_type": "Bearer", "expires_in": int(accessLife.Seconds()),
		"refresh_token": f.newest, "refresh_expires_in": int(f.ends.Sub(s.now()).Seconds()),
	})
}

// NewBootstrapToken returns a token that TokenSmith exchanges once, within an hour.
func (s *Server) NewBootstrapToken() string {
	defer s.lock()()
	token := rand.Text()
	s.tokens.bootstrap[token] = s.now().Add(bootstrapLife)
	return token
}

// RevokedFamilies counts the clients that have locked themselves out by replaying a refresh token.
func (s *Server) RevokedFamilies() int {
	defer s.lock()()
	return s.tokens.revoked
}
