package omni

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/siderolabs/omni/client/pkg/client/management"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// KubeconfigRequest says who a token is for.
type KubeconfigRequest struct {
	Cluster  string
	User     string
	Groups   []string
	Lifetime time.Duration
}

// Kubeconfig is access to one cluster through Omni's Kubernetes proxy.
type Kubeconfig struct {
	Server *url.URL
	// CA is PEM, or "" to use the system's roots.
	CA    string
	Token string
	// Namespace is the one that Marshal gives the context, or "".
	Namespace string

	// These are what the token itself says.
	ClusterUUID     string
	Issued, Expires time.Time
}

// IssueKubeconfig has Omni sign a token, and adds the connection's CA, which Omni leaves out.
func (s *Session) IssueKubeconfig(ctx context.Context, request KubeconfigRequest) (Kubeconfig, error) {
	text, err := s.Management.WithCluster(request.Cluster).Kubeconfig(ctx, management.WithServiceAccount(request.Lifetime, request.User, request.Groups...))
	if err != nil {
		return Kubeconfig{}, errors.New(Words(err))
	}
	kubeconfig, err := ParseKubeconfig(text)
	kubeconfig.CA = s.CA
	return kubeconfig, err
}

// ParseKubeconfig reads a kubeconfig with one of Omni's tokens. Its errors never quote the text.
func ParseKubeconfig(text []byte) (Kubeconfig, error) {
	config, err := clientcmd.Load(text)
	if err != nil {
		return Kubeconfig{}, errors.New("it is not a kubeconfig")
	}
	current := config.Contexts[config.CurrentContext]
	if current == nil || config.Clusters[current.Cluster] == nil || config.AuthInfos[current.AuthInfo] == nil {
		return Kubeconfig{}, errors.New("the kubeconfig has no usable context")
	}
	cluster, token := config.Clusters[current.Cluster], config.AuthInfos[current.AuthInfo].Token
	server, err := url.Parse(cluster.Server)
	if err != nil || server.Hostname() == "" {
		return Kubeconfig{}, fmt.Errorf("the kubeconfig's server %q is not a URL", cluster.Server)
	}
	var claims struct {
		jwt.RegisteredClaims
		ClusterUUID string `json:"cluster_uuid"`
	}
	// Only Omni can check the signature. The claims decide no more than when to ask for a new token.
	if _, _, err := jwt.NewParser().ParseUnverified(token, &claims); err != nil || claims.IssuedAt == nil || claims.ExpiresAt == nil {
		return Kubeconfig{}, errors.New("the kubeconfig has no token with a lifetime")
	}
	return Kubeconfig{
		Server: server, CA: string(cluster.CertificateAuthorityData), Token: token,
		ClusterUUID: claims.ClusterUUID, Issued: claims.IssuedAt.Time, Expires: claims.ExpiresAt.Time,
	}, nil
}

// Marshal writes the kubeconfig with one context of the given name.
func (k Kubeconfig) Marshal(name string) ([]byte, error) {
	return clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: k.Server.String(), CertificateAuthorityData: []byte(k.CA)}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: k.Token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name, Namespace: k.Namespace}},
		CurrentContext: name,
	})
}
