package console

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	authenticationclient "k8s.io/client-go/kubernetes/typed/authentication/v1"
	"k8s.io/client-go/rest"

	"github.com/omnebula/omnebula/internal/lifecycle"
)

const (
	keyHeader = "X-Console-Key"
	// refreshMargin keeps a token from expiring during a request.
	refreshMargin = 2 * requestTimeout
)

// caller is a way to Kubernetes with one user's credential.
type caller struct {
	*lifecycle.Service
	config *rest.Config
	// token is the ID token, and the zero grant for a kubeconfig.
	token grant
}

func newCaller(config *rest.Config) (*caller, error) {
	service, err := lifecycle.New(config)
	return &caller{Service: service, config: config}, err
}

func (c *Console) callerOf(granted grant) (*caller, error) {
	config := rest.CopyConfig(c.options.Kubernetes)
	config.BearerToken = granted.raw
	made, err := newCaller(config)
	made.token = granted
	return made, err
}

func (c *caller) whoAmI(ctx context.Context) (authenticationv1.UserInfo, error) {
	client, err := authenticationclient.NewForConfig(c.config)
	if err != nil {
		return authenticationv1.UserInfo{}, err
	}
	review, err := client.SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	if err != nil {
		return authenticationv1.UserInfo{}, err
	}
	return review.Status.UserInfo, nil
}

func (c *caller) subject() string {
	if c.token.IDToken == nil {
		return ""
	}
	return c.token.Subject
}

func (c *caller) expired(now time.Time) bool {
	return c.token.IDToken != nil && !now.Before(c.token.Expiry)
}

// identify finds out who sent a request. The session is nil for a bearer token, which is never combined with a cookie.
func (c *Console) identify(r *http.Request) (*caller, *session, error) {
	if authorization := r.Header.Get("Authorization"); authorization != "" {
		found, err := c.bearer(r.Context(), authorization)
		return found, nil, err
	}
	signedIn := c.sessionOf(r)
	if signedIn == nil {
		return nil, nil, unauthorized("not signed in, or the session has ended")
	}
	if !sameSecret(r.Header.Get(keyHeader), signedIn.key) {
		return nil, nil, unauthorized("the header " + keyHeader + " does not hold the session's key")
	}
	found, err := c.currentCaller(r.Context(), signedIn)
	return found, signedIn, err
}

func (c *Console) sessionOf(r *http.Request) *session {
	return c.sessions.find(cookieValue(r, c.sessionCookie()), c.clock.Now())
}

func (c *Console) bearer(ctx context.Context, authorization string) (*caller, error) {
	scheme, token, _ := strings.Cut(authorization, " ")
	switch {
	case !strings.EqualFold(scheme, "Bearer"):
		return nil, unauthorized("the header Authorization must hold a Bearer token")
	case c.issuer == nil && sameSecret(token, c.options.APIToken):
		return c.owner, nil
	case c.issuer == nil:
		return nil, unauthorized("that is not the token which this console wrote to its --token-file")
	}
	granted, err := c.issuer.verify(ctx, token)
	if err != nil {
		return nil, unauthorized("the ID token is refused: " + err.Error())
	}
	if granted.Expiry.Equal(c.clock.Now()) {
		return nil, unauthorized("the ID token has expired")
	}
	return c.callerOf(granted)
}

// currentCaller renews the session's ID token when that is due, and ends a session whose token has run out for good.
func (c *Console) currentCaller(ctx context.Context, s *session) (*caller, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var err error
	if s.refreshToken != "" && s.caller.expired(c.clock.Now().Add(refreshMargin)) {
		if err = c.refresh(ctx, s); err != nil {
			c.log.Warn("a session could not be renewed", "user", s.user, "cause", err)
		}
		if errors.Is(err, errRefused) {
			s.refreshToken = ""
		}
	}
	switch {
	case !s.caller.expired(c.clock.Now()):
		return s.caller, nil
	case err != nil && s.refreshToken != "":
		return nil, newProblem(http.StatusBadGateway, "the session cannot be renewed while the sign-in service does not answer")
	}
	c.sessions.end(s)
	return nil, unauthorized("the session has expired")
}

func (c *Console) refresh(ctx context.Context, s *session) error {
	granted, err := c.issuer.refresh(ctx, s.refreshToken)
	if err != nil {
		return err
	}
	if granted.Subject != s.subject {
		return fmt.Errorf("%w a token for the same user", errRefused)
	}
	s.refreshToken = granted.refreshToken
	renewed, err := c.callerOf(granted)
	if err == nil {
		s.caller = renewed
	}
	return err
}
