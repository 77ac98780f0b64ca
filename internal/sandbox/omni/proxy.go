package omni

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httputil"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
)

// workloadAPI is a cluster's running API server.
type workloadAPI struct {
	lifetime context.Context
	config   *rest.Config
	nodes    corev1client.NodeInterface
	proxy    *httputil.ReverseProxy

	// available is nil during an outage, and is cancelled when one begins. The server's lock guards both.
	available   context.Context
	beginOutage context.CancelFunc
}

func newWorkloadAPI(lifetime context.Context, config *rest.Config, logger *slog.Logger) (*workloadAPI, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1
	client, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	roundTripper, err := rest.TransportFor(config)
	if err != nil {
		return nil, err
	}
	target, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	return &workloadAPI{lifetime: lifetime, config: config, nodes: client.Nodes(), proxy: &httputil.ReverseProxy{
		Rewrite:       func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport:     roundTripper,
		FlushInterval: -1,
		ErrorLog:      slog.NewLogLogger(logger.Handler(), slog.LevelDebug),
	}}, nil
}

func (a *workloadAPI) setAvailable(available bool) {
	switch {
	case available && a.available == nil:
		a.available, a.beginOutage = context.WithCancel(a.lifetime)
	case !available && a.available != nil:
		a.beginOutage()
		a.available = nil
	}
}

func (a *workloadAPI) deleteNode(name string) error {
	ctx, cancel := context.WithTimeout(a.lifetime, 30*time.Second)
	defer cancel()
	if err := a.nodes.Delete(ctx, name, metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}

// proxy passes a request to the cluster that its token names, as the token's user.
func (s *Server) proxy(w http.ResponseWriter, r *http.Request) {
	var claims tokenClaims
	token, _ := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	_, err := jwt.ParseWithClaims(token, &claims, func(*jwt.Token) (any, error) { return &s.signingKey.PublicKey, nil },
		jwt.WithValidMethods([]string{jwt.SigningMethodRS256.Alg()}), jwt.WithExpirationRequired())
	if err != nil {
		http.Error(w, "invalid token", http.StatusUnauthorized)
		return
	}
	proxy, available, code := s.route(claims)
	if proxy == nil {
		http.Error(w, fmt.Sprintf("cluster %q: %s", claims.Cluster, http.StatusText(code)), code)
		return
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(available, cancel)()
	r = r.Clone(ctx)
	impersonate(r.Header, claims)
	proxy.ServeHTTP(w, r)
}

// route returns the way to a token's cluster, or else the HTTP status that says why there is none.
func (s *Server) route(claims tokenClaims) (proxy *httputil.ReverseProxy, available context.Context, code int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch c := s.clusters[claims.Cluster]; {
	case c == nil:
		return nil, nil, http.StatusInternalServerError
	case c.uuid != claims.ClusterUUID:
		return nil, nil, http.StatusForbidden
	case c.api == nil || c.api.available == nil:
		return nil, nil, http.StatusServiceUnavailable
	default:
		return c.api.proxy, c.api.available, http.StatusOK
	}
}

// impersonate replaces whatever the client says about its identity with what the token says.
func impersonate(header http.Header, claims tokenClaims) {
	for name := range header {
		if name == "Authorization" || strings.HasPrefix(name, "Impersonate-") {
			header.Del(name)
		}
	}
	header.Set(transport.ImpersonateUserHeader, claims.Subject)
	for _, group := range claims.Groups {
		header.Add(transport.ImpersonateGroupHeader, group)
	}
}
