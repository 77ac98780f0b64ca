package workload

import (
	"context"
	"crypto/sha256"
	"fmt"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/lru"
	"sigs.k8s.io/cluster-api/util/secret"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/progress"
)

const (
	rememberedClusters = 4096
	// exportedKey is where a KubeconfigExport writes by default.
	exportedKey = "kubeconfig"
)

// Access names a Cluster and the way into it.
type Access struct {
	Cluster client.ObjectKey
	// Kubeconfig is in the Cluster's namespace. Unset, the Cluster's own is used.
	Kubeconfig shared.SecretKeyReference
}

// Pool shares one set of clients per Access, and replaces it when the kubeconfig changes.
type Pool struct {
	secrets *connection.SecretReader
	scheme  *runtime.Scheme

	mu       sync.Mutex
	sessions *lru.Cache
}

type session struct {
	kubeconfig [sha256.Size]byte
	cluster    *Cluster
	health     health
}

// NewPool returns a pool that reads kubeconfigs from the manager's cluster.
func NewPool(mgr ctrl.Manager) (*Pool, error) {
	scheme, err := NewScheme()
	return &Pool{secrets: connection.NewSecretReader(mgr), scheme: scheme, sessions: lru.New(rememberedClusters)}, err
}

// Get returns a cluster whose API server answered a moment ago. Otherwise it returns a progress.Wait with a Retry,
// at once if the cluster is known to be down. It does not read the Cluster object.
func (p *Pool) Get(ctx context.Context, access Access) (*Cluster, error) {
	name, text, err := p.kubeconfig(ctx, access)
	if err != nil {
		return nil, err
	}
	s, err := p.session(access, text)
	if err != nil {
		return nil, waitf(addonsv1.KubeconfigRefusedReason, "the kubeconfig in Secret %s cannot be used: %v", name, err)
	}
	if err := s.health.check(ctx); err != nil {
		return nil, waitf(addonsv1.ClusterUnreachableReason, "cannot reach the API server of Cluster %s: %s", access.Cluster.Name, Words(err))
	}
	return s.cluster, nil
}

func (p *Pool) kubeconfig(ctx context.Context, access Access) (name string, text []byte, err error) {
	name, keys := access.Kubeconfig.Name, []string{exportedKey, secret.KubeconfigDataName}
	if name == "" {
		name, keys = secret.Name(access.Cluster.Name, secret.Kubeconfig), []string{secret.KubeconfigDataName}
	} else if access.Kubeconfig.Key != "" {
		keys = []string{access.Kubeconfig.Key}
	}
	holder, err := p.secrets.Get(ctx, client.ObjectKey{Namespace: access.Cluster.Namespace, Name: name})
	if apierrors.IsNotFound(err) {
		return name, nil, waitf(addonsv1.KubeconfigUnavailableReason, "waiting for Secret %s, with the kubeconfig of Cluster %s", name, access.Cluster.Name)
	}
	if err != nil {
		return name, nil, fmt.Errorf("reading Secret %s: %w", name, err)
	}
	for _, key := range keys {
		if text := holder.Data[key]; len(text) > 0 {
			return name, text, nil
		}
	}
	return name, nil, waitf(addonsv1.KubeconfigUnavailableReason, "Secret %s has no key %s", name, keys[0])
}

func (p *Pool) session(access Access, kubeconfig []byte) (*session, error) {
	digest := sha256.Sum256(kubeconfig)
	p.mu.Lock()
	defer p.mu.Unlock()
	remembered, _ := p.sessions.Get(access)
	if s, ok := remembered.(*session); ok && s.kubeconfig == digest {
		return s, nil
	}
	config, err := ParseKubeconfig(kubeconfig)
	if err != nil {
		return nil, err
	}
	cluster, err := NewCluster(access.Cluster.Name, config, p.scheme)
	if err != nil {
		return nil, err
	}
	s := &session{kubeconfig: digest, cluster: cluster}
	s.health.probe = func(ctx context.Context) error {
		return cluster.Discovery.RESTClient().Get().AbsPath("/version").MaxRetries(0).Do(ctx).Error()
	}
	p.sessions.Add(access, s)
	return s, nil
}

func waitf(reason, format string, args ...any) *progress.Wait {
	return progress.Waitf(reason, format, args...).RetryAfter(probeValidity)
}
