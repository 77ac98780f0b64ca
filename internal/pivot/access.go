package pivot

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/cluster-api/util/secret"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/kube"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/ownership"
)

// tokenLifetime is how long a token must last for one run. It is short, as Omni cannot revoke one.
const tokenLifetime = 2 * time.Hour

// connect opens both management clusters. With an error it still returns the mover, with those that it could.
//
// Nobody renews a paused cluster's token. So where a side is a cluster of the move, and its token has run out
// or soon will, Omni is asked for another through that cluster's connection.
func connect(ctx context.Context, options Options) (*mover, error) {
	m := &mover{options: options}
	if options.Namespace == "" {
		return m, errors.New("a move needs a namespace")
	}
	var sourceErr, targetErr error
	m.source, sourceErr = open(ctx, "source", options.From)
	m.target, targetErr = open(ctx, "target", options.To)
	if renewed, _, err := m.renew(ctx, "source", options.From); renewed != nil {
		m.source, sourceErr = renewed, nil
	} else if sourceErr != nil {
		sourceErr = errors.Join(sourceErr, err)
	}
	if renewed, kubeconfig, err := m.renew(ctx, "target", options.To); renewed != nil {
		m.target, m.targetKubeconfig, targetErr = renewed, kubeconfig, nil
	} else if targetErr != nil {
		targetErr = errors.Join(targetErr, err)
	}
	if err := errors.Join(sourceErr, targetErr); err != nil {
		return m, err
	}
	if m.source.identity == m.target.identity {
		return &mover{}, errors.New("the source and the target are the same cluster")
	}
	return m, nil
}

// renew returns no side if the credential is not such a token, or if neither side manages its cluster.
func (m *mover) renew(ctx context.Context, role string, target kube.Target) (_ *side, kubeconfig []byte, _ error) {
	uuid := clusterOfEndingToken(target, time.Now())
	for _, manager := range []*side{m.source, m.target} {
		if uuid == "" || manager == nil {
			continue
		}
		controlPlane, err := manager.controlPlaneOf(ctx, m.options.Namespace, uuid)
		if err != nil {
			return nil, nil, err
		}
		if controlPlane == nil {
			continue
		}
		if kubeconfig, err = manager.issue(ctx, controlPlane); err != nil {
			return nil, nil, fmt.Errorf("asking Omni for a new token for the %s: %w", role, err)
		}
		config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
		if err != nil {
			return nil, nil, err
		}
		renewed, err := openConfig(ctx, role, config)
		return renewed, kubeconfig, err
	}
	return nil, nil, nil
}

// clusterOfEndingToken returns "" for a token that lasts, and for any credential that is not Omni's.
func clusterOfEndingToken(target kube.Target, now time.Time) (uuid string) {
	config, err := target.RESTConfig()
	if err != nil {
		return ""
	}
	server, err := url.Parse(config.Host)
	if err != nil {
		return ""
	}
	encoded, err := omni.Kubeconfig{Server: server, Token: config.BearerToken}.Marshal("given")
	if err != nil {
		return ""
	}
	given, err := omni.ParseKubeconfig(encoded)
	if err != nil || given.Expires.Sub(now) >= tokenLifetime {
		return ""
	}
	return given.ClusterUUID
}

// controlPlaneOf returns the control plane of the Omni cluster with that UUID, or nil.
func (s *side) controlPlaneOf(ctx context.Context, namespace, uuid string) (*controlplanev1.OmniControlPlane, error) {
	list := &controlplanev1.OmniControlPlaneList{}
	if err := s.List(ctx, list, client.InNamespace(namespace)); err != nil && !unserved(err) {
		return nil, err
	}
	for i := range list.Items {
		stored, name := &corev1.Secret{}, secret.Name(ownership.ClusterName(&list.Items[i]), secret.Kubeconfig)
		if err := s.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, stored); client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		if kubeconfig, err := omni.ParseKubeconfig(stored.Data[secret.KubeconfigDataName]); err == nil && kubeconfig.ClusterUUID == uuid {
			return &list.Items[i], nil
		}
	}
	return nil, nil
}

func (s *side) issue(ctx context.Context, controlPlane *controlplanev1.OmniControlPlane) ([]byte, error) {
	conn := &controlplanev1.OmniConnection{}
	if err := s.Get(ctx, client.ObjectKey{Namespace: controlPlane.Namespace, Name: controlPlane.ConnectionName()}, conn); err != nil {
		return nil, err
	}
	settings, err := connection.Resolve(conn, controlplanev1.DefaultServiceAccountKey, func(name client.ObjectKey) (*corev1.Secret, error) {
		stored := &corev1.Secret{}
		return stored, s.Get(ctx, name, stored)
	})
	if err != nil {
		return nil, err
	}
	remote, err := omni.Dial(settings)
	if err != nil {
		return nil, err
	}
	defer remote.Close()
	kubeconfig, err := (&omni.Session{Client: remote, CA: settings.CA}).IssueKubeconfig(ctx, omni.KubeconfigRequest{
		Cluster: controlPlane.Spec.OmniClusterName, User: fieldManager, Groups: []string{"system:masters"}, Lifetime: tokenLifetime,
	})
	if err != nil {
		return nil, err
	}
	return kubeconfig.Marshal(ownership.ClusterName(controlPlane))
}
