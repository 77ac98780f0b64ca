package console

import (
	"context"
	"net/http"
	"time"

	"github.com/omnebula/omnebula/internal/version"
)

// nameTimeout bounds what a local sign-in waits for: the page must open even if Kubernetes is down, to say so.
const nameTimeout = 10 * time.Second

// Session says who is calling.
type Session struct {
	Mode      string    `json:"mode" enum:"local,oidc"`
	SignedIn  bool      `json:"signedIn"`
	User      string    `json:"user,omitempty" doc:"The name that Kubernetes knows the caller by."`
	Groups    []string  `json:"groups,omitempty"`
	Namespace string    `json:"namespace,omitempty" doc:"The namespace to start in."`
	ExpiresAt time.Time `json:"expiresAt,omitzero" required:"false" doc:"When the session ends at the latest."`
	Version   string    `json:"version,omitempty" doc:"Omnebula's version."`
	Key       string    `json:"key,omitempty" doc:"For the header X-Console-Key. A local console tells it only at sign-in."`
}

// SignIn holds the token of a link.
type SignIn struct {
	Token string `json:"token" maxLength:"256" doc:"What follows #token= in the link."`
}

// Link signs one browser in.
type Link struct {
	URL string `json:"url" doc:"It works once, within 15 minutes."`
}

type sessionAnswer struct {
	Cookie string `header:"Set-Cookie"`
	Body   Session
}

func (api routes) addSession() {
	c := api.console
	public(api, operation("GET /session", "getSession", "Say who is calling, if anyone"), c.getSession)
	public(api, operation("POST /session", "signIn", "Exchange the token of a local console's link for a session"), c.redeemLink)

	signOut := operation("DELETE /session", "signOut", "End the session and its event streams")
	signOut.Security = signedIn
	register(api, signOut, func(_ context.Context, v visit, _ *struct{}) (*sessionAnswer, error) {
		if ended := c.sessionOf(v.request); ended != nil {
			c.sessions.end(ended)
		}
		cookie := c.sessionCookie()
		cookie.MaxAge = -1
		return &sessionAnswer{Cookie: cookie.String(), Body: Session{Mode: c.mode()}}, nil
	})

	private(api, operation("POST /links", "createLink", "Get another link to a local console"), func(context.Context, *caller, *struct{}) (Link, error) {
		if c.issuer != nil {
			return Link{}, errNoLinks()
		}
		return Link{URL: c.Link()}, nil
	})
}

func errNoLinks() error {
	return newProblem(http.StatusNotFound, "a shared console has no links: sign in at "+loginPath)
}

func (c *Console) mode() string {
	if c.issuer == nil {
		return "local"
	}
	return "oidc"
}

func (c *Console) getSession(ctx context.Context, r *http.Request, _ *struct{}) (*answer[Session], error) {
	// A page that has come back from the issuer has the cookie, and asks here for the key. No other site can read the answer.
	if s := c.sessionOf(r); s != nil && c.issuer != nil {
		r = r.Clone(ctx)
		r.Header.Set(keyHeader, s.key)
	}
	found, s, err := c.identify(r)
	switch {
	case err != nil && problemOf(err).Status == http.StatusUnauthorized:
		return answered(Session{Mode: c.mode()}, nil)
	case err != nil:
		return nil, err
	case s == nil:
		user, err := found.whoAmI(ctx)
		return answered(c.describe(&session{user: user.Username, groups: user.Groups}), err)
	}
	described := c.describe(s)
	if c.issuer != nil {
		described.Key = s.key
	}
	return answered(described, nil)
}

func (c *Console) describe(s *session) Session {
	return Session{
		Mode: c.mode(), SignedIn: true, User: s.user, Groups: s.groups, ExpiresAt: s.ends.UTC().Truncate(time.Second),
		Namespace: c.options.Namespace, Version: version.Get().Version,
	}
}

func (c *Console) redeemLink(ctx context.Context, r *http.Request, in *struct{ Body SignIn }) (*sessionAnswer, error) {
	if c.issuer != nil {
		return nil, errNoLinks()
	}
	if !c.links.redeem(in.Body.Token, c.clock.Now()) {
		return nil, unauthorized("this link has been used, or has expired: press Enter in the console's terminal for another")
	}
	ctx, cancel := context.WithTimeout(ctx, nameTimeout)
	defer cancel()
	user, _ := c.owner.whoAmI(ctx)
	opened := &session{user: user.Username, groups: user.Groups, caller: c.owner}
	cookie := c.openSession(r, opened)
	described := c.describe(opened)
	described.Key = opened.key
	return &sessionAnswer{Cookie: cookie.String(), Body: described}, nil
}
