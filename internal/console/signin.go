package console

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
)

const (
	loginPath    = "/auth/login"
	callbackPath = "/auth/callback"
	loginTimeout = 10 * time.Minute
	maxNextBytes = 1024
)

// A browser reads "//host" and "/\host" as another site, also with a tab or a line end in between.
var localPath = regexp.MustCompile(`^/([\w#?-][\w#?/=&%.:~+*-]*)?$`)

// pageOrHome returns next if it is one of the console's own pages.
func pageOrHome(next string) string {
	if len(next) > maxNextBytes || !localPath.MatchString(next) {
		return "/"
	}
	return next
}

// loginCookie carries a sign-in while the user is at the issuer, so that a stranger's request stores nothing here.
func (c *Console) loginCookie() *http.Cookie { return c.cookie("login", http.SameSiteLaxMode) }

func (c *Console) login(w http.ResponseWriter, r *http.Request) {
	state, nonce, verifier := rand.Text(), rand.Text(), oauth2.GenerateVerifier()
	cookie := c.loginCookie()
	cookie.Value = url.Values{"state": {state}, "nonce": {nonce}, "verifier": {verifier}, "next": {pageOrHome(r.URL.Query().Get("next"))}}.Encode()
	cookie.MaxAge = int(loginTimeout.Seconds())
	http.SetCookie(w, cookie)
	seeOther(w, c.issuer.oauth.AuthCodeURL(state, oidc.Nonce(nonce), oauth2.S256ChallengeOption(verifier)))
}

func (c *Console) callback(w http.ResponseWriter, r *http.Request) {
	answer, cookie := r.URL.Query(), c.loginCookie()
	begun, _ := url.ParseQuery(cookieValue(r, cookie))
	if !sameSecret(answer.Get("state"), begun.Get("state")) {
		seeOther(w, "/?signin=expired")
		return
	}
	cookie.MaxAge = -1
	http.SetCookie(w, cookie)
	if answer.Get("error") == "access_denied" {
		seeOther(w, "/?signin=denied")
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
	defer cancel()
	signedIn, err := c.finishSignIn(ctx, answer, begun)
	if err != nil {
		c.log.Warn("a sign-in failed", "cause", err)
		seeOther(w, "/?signin=failed")
		return
	}
	http.SetCookie(w, c.openSession(r, signedIn))
	seeOther(w, pageOrHome(begun.Get("next")))
}

func (c *Console) finishSignIn(ctx context.Context, answer, begun url.Values) (*session, error) {
	if answer.Has("error") {
		return nil, fmt.Errorf("the issuer answered %.64s: %.256s", answer.Get("error"), answer.Get("error_description"))
	}
	granted, err := c.issuer.exchange(ctx, answer.Get("code"), begun.Get("verifier"))
	if err != nil {
		return nil, err
	}
	if !sameSecret(granted.Nonce, begun.Get("nonce")) {
		return nil, errors.New("the ID token has the nonce of another sign-in")
	}
	caller, err := c.callerOf(granted)
	if err != nil {
		return nil, err
	}
	user, err := caller.whoAmI(ctx)
	if err != nil {
		return nil, fmt.Errorf("the API server does not take the ID token; check its OIDC settings: %w", err)
	}
	return &session{subject: granted.Subject, user: user.Username, groups: user.Groups, caller: caller, refreshToken: granted.refreshToken}, nil
}

func (c *Console) sessionCookie() *http.Cookie { return c.cookie("session", http.SameSiteStrictMode) }

// openSession ends the session that the browser had, and returns the cookie of its new one.
func (c *Console) openSession(r *http.Request, opened *session) *http.Cookie {
	if earlier := c.sessionOf(r); earlier != nil {
		c.sessions.end(earlier)
	}
	c.sessions.open(opened, c.clock.Now())
	if c.issuer != nil {
		c.log.Info("signed in", "user", opened.user)
	}
	cookie := c.sessionCookie()
	cookie.Value = opened.id
	return cookie
}

// seeOther is not http.Redirect, which would clean the path after it has been checked.
func seeOther(w http.ResponseWriter, location string) {
	w.Header().Set("Location", location)
	w.WriteHeader(http.StatusSeeOther)
}
