package console

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
)

const issuerTimeout = 15 * time.Second

// DefaultScopes ask for what RBAC needs, and for a refresh token.
var DefaultScopes = []string{"email", "profile", "groups", oidc.ScopeOfflineAccess}

// OIDC says where the users of a shared console sign in.
type OIDC struct {
	IssuerURL string
	// ClientID must be an audience that the API server accepts. ClientSecret is empty for a public client.
	ClientID, ClientSecret string
	// CA is PEM. If set, it replaces the system's roots for the issuer.
	CA []byte
	// Scopes are asked for besides openid.
	Scopes []string
}

// issuer is the console's side of OpenID Connect.
type issuer struct {
	client   *http.Client
	oauth    oauth2.Config
	verifier *oidc.IDTokenVerifier
}

// grant is a verified answer of the issuer's.
type grant struct {
	*oidc.IDToken
	raw, refreshToken string
}

// errRefused means that asking again is of no use.
var errRefused = errors.New("the issuer refused")

func discoverIssuer(ctx context.Context, options OIDC, redirect string, now func() time.Time) (*issuer, error) {
	if !strings.HasPrefix(options.IssuerURL, "https://") {
		return nil, errors.New("the issuer's URL must begin with https://, as Kubernetes accepts no other")
	}
	if options.ClientID == "" {
		return nil, errors.New("the client ID is missing")
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, IdleConnTimeout: idleTimeout}
	if len(options.CA) > 0 {
		transport.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()}
		if !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(options.CA) {
			return nil, errors.New("the issuer's CA holds no PEM certificate")
		}
	}
	client := &http.Client{Transport: transport, Timeout: issuerTimeout}
	provider, err := oidc.NewProvider(oidc.ClientContext(ctx, client), options.IssuerURL)
	if err != nil {
		return nil, fmt.Errorf("cannot use the issuer %s: %w", options.IssuerURL, err)
	}
	scopes := slices.DeleteFunc(slices.Clone(options.Scopes), func(scope string) bool { return scope == oidc.ScopeOpenID })
	return &issuer{
		client:   client,
		verifier: provider.Verifier(&oidc.Config{ClientID: options.ClientID, Now: now}),
		oauth: oauth2.Config{
			ClientID: options.ClientID, ClientSecret: options.ClientSecret, Endpoint: provider.Endpoint(), RedirectURL: redirect,
			Scopes: append([]string{oidc.ScopeOpenID}, scopes...),
		},
	}, nil
}

func (i *issuer) verify(ctx context.Context, raw string) (grant, error) {
	token, err := i.verifier.Verify(ctx, raw)
	return grant{IDToken: token, raw: raw}, err
}

func (i *issuer) exchange(ctx context.Context, code, verifier string) (grant, error) {
	answer, err := i.oauth.Exchange(oidc.ClientContext(ctx, i.client), code, oauth2.VerifierOption(verifier))
	return i.accept(ctx, answer, err)
}

func (i *issuer) refresh(ctx context.Context, refreshToken string) (grant, error) {
	// The issuer may replace the refresh token, so the answer is needed even if the browser has gone.
	ctx = oidc.ClientContext(context.WithoutCancel(ctx), i.client)
	answer, err := i.oauth.TokenSource(ctx, &oauth2.Token{RefreshToken: refreshToken}).Token()
	return i.accept(ctx, answer, err)
}

func (i *issuer) accept(ctx context.Context, answer *oauth2.Token, err error) (grant, error) {
	// The body of a refusal is left out, as it may repeat the request's secrets.
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		if status := refusal.Response.StatusCode; status >= http.StatusInternalServerError || status == http.StatusTooManyRequests {
			return grant{}, fmt.Errorf("the issuer answered %s", refusal.Response.Status)
		}
		return grant{}, fmt.Errorf("%w: %s %.64s", errRefused, refusal.Response.Status, refusal.ErrorCode)
	}
	if err != nil {
		return grant{}, err
	}
	raw, _ := answer.Extra("id_token").(string)
	granted, err := i.verify(ctx, raw)
	if err != nil {
		return grant{}, fmt.Errorf("%w a valid ID token: %w", errRefused, err)
	}
	granted.refreshToken = answer.RefreshToken
	return granted, nil
}
