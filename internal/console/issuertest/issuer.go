// Package issuertest is an OpenID Connect issuer on loopback, for tests. It serves TLS, as kube-apiserver demands,
// and signs in whoever picks a name on its page.
package issuertest

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"io"
	"log"
	"maps"
	"math/big"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// The one client that the issuer knows.
const (
	ClientID     = "kubernetes"
	ClientSecret = "issuertest-client-secret"
)

// Prefix precedes the names of users and groups on an API server that has the issuer's APIServerFlags.
const Prefix = "oidc:"

const keyID = "only"

// User is someone who can sign in.
type User struct {
	Name   string
	Groups []string
	// Claims replace those of the user's ID tokens, to make faulty ones: {"aud": "other"}.
	Claims jwt.MapClaims
	// NoRefresh withholds the refresh token.
	NoRefresh bool
}

// Email is the claim by which the API server knows the user.
func (u User) Email() string { return u.Name + "@example.com" }

// Issuer is a running issuer.
type Issuer struct {
	// URL is the issuer's name, and CA its certificate as PEM.
	URL string
	CA  []byte

	server *httptest.Server
	key    *rsa.PrivateKey

	mu    sync.Mutex
	users map[string]User
	// codes and refreshTokens each work once.
	codes         map[string]grant
	refreshTokens map[string]string
}

// Start starts an issuer that knows the users.
func Start(users ...User) (*Issuer, error) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return nil, err
	}
	i := &Issuer{key: key, users: map[string]User{}, codes: map[string]grant{}, refreshTokens: map[string]string{}}
	for _, user := range users {
		i.Set(user)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /.well-known/openid-configuration", i.describe)
	mux.HandleFunc("GET /keys", i.listKeys)
	mux.HandleFunc("GET /authorize", i.authorize)
	mux.HandleFunc("POST /token", i.exchange)
	i.server = httptest.NewUnstartedServer(mux)
	i.server.Config.ErrorLog = log.New(io.Discard, "", 0)
	i.server.StartTLS()
	i.URL = i.server.URL
	i.CA = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: i.server.Certificate().Raw})
	return i, nil
}

// Close stops the issuer.
func (i *Issuer) Close() { i.server.Close() }

// Transport trusts the issuer's certificate, which is that of every httptest server.
func (i *Issuer) Transport() http.RoundTripper { return i.server.Client().Transport }

// Set adds or replaces a user.
func (i *Issuer) Set(user User) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.users[user.Name] = user
}

// Remove ends a user's account, so that a refresh fails.
func (i *Issuer) Remove(name string) {
	i.mu.Lock()
	defer i.mu.Unlock()
	delete(i.users, name)
}

// APIServerFlags writes the issuer's certificate into dir, and returns the flags that make kube-apiserver trust it.
func (i *Issuer) APIServerFlags(dir string) ([]string, error) {
	ca := filepath.Join(dir, "issuer-ca.pem")
	return []string{
		"--oidc-issuer-url=" + i.URL, "--oidc-client-id=" + ClientID, "--oidc-ca-file=" + ca,
		"--oidc-username-claim=email", "--oidc-username-prefix=" + Prefix,
		"--oidc-groups-claim=groups", "--oidc-groups-prefix=" + Prefix,
	}, os.WriteFile(ca, i.CA, 0o600)
}

// IDToken returns a token that lasts an hour, unless the user's Claims say otherwise.
func (i *Issuer) IDToken(user User) string { return i.sign(user, "") }

func (i *Issuer) sign(user User, nonce string) string {
	claims := jwt.MapClaims{
		"iss": i.URL, "aud": ClientID, "sub": user.Name, "email": user.Email(), "email_verified": true, "groups": user.Groups,
		"iat": time.Now().Unix(), "exp": time.Now().Add(time.Hour).Unix(), "jti": rand.Text(),
	}
	if nonce != "" {
		claims["nonce"] = nonce
	}
	maps.Copy(claims, user.Claims)
	token := jwt.NewWithClaims(jwt.SigningMethodRS256, claims)
	token.Header["kid"] = keyID
	signed, err := token.SignedString(i.key)
	if err != nil {
		panic(err) // The test gave a claim that is not JSON.
	}
	return signed
}

func (i *Issuer) describe(w http.ResponseWriter, _ *http.Request) {
	writeJSON(w, http.StatusOK, map[string]any{
		"issuer": i.URL, "authorization_endpoint": i.URL + "/authorize", "token_endpoint": i.URL + "/token", "jwks_uri": i.URL + "/keys",
		"id_token_signing_alg_values_supported": []string{"RS256"},
	})
}

func (i *Issuer) listKeys(w http.ResponseWriter, _ *http.Request) {
	encode := base64.RawURLEncoding.EncodeToString
	writeJSON(w, http.StatusOK, map[string][]map[string]string{"keys": {{
		"kty": "RSA", "use": "sig", "alg": "RS256", "kid": keyID,
		"n": encode(i.key.N.Bytes()), "e": encode(big.NewInt(int64(i.key.E)).Bytes()),
	}}})
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}
