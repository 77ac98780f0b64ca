package helm

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"time"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/kube"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage"
	"helm.sh/helm/v4/pkg/storage/driver"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

const (
	// fieldManager is that of the helm command, so that a release passes between it and us without conflicts.
	fieldManager = "helm"
	callTimeout  = time.Minute
)

func init() { kube.ManagedFieldsManager = fieldManager }

// session holds Helm's clients for one call on a release. Making it costs no request.
type session struct {
	*Release
	config    *rest.Config
	discovery discovery.CachedDiscoveryInterface
	mapper    meta.RESTMapper
	secrets   driver.Driver
}

// open returns a session that ends with ctx, which the caller must cancel.
func (r *Release) open(ctx context.Context) (*session, error) {
	shared := r.Cluster.Config
	transport, err := rest.TransportFor(shared)
	if err != nil {
		return nil, err
	}
	s := &session{Release: r, config: &rest.Config{
		Host: shared.Host, UserAgent: shared.UserAgent, QPS: shared.QPS, WarningHandler: rest.NoWarnings{},
		Transport: boundTransport{ctx, transport},
	}}
	httpClient := &http.Client{Transport: s.config.Transport}
	uncached, err := discovery.NewDiscoveryClientForConfigAndClient(s.config, httpClient)
	if err != nil {
		return nil, err
	}
	s.discovery = memory.NewMemCacheClient(uncached)
	// The cluster's shared mapper would still know kinds whose CRDs have gone.
	if s.mapper, err = apiutil.NewDynamicRESTMapper(s.config, httpClient); err != nil {
		return nil, err
	}
	core, err := corev1client.NewForConfigAndClient(s.config, httpClient)
	if err != nil {
		return nil, err
	}
	secrets := driver.NewSecrets(core.Secrets(r.Namespace))
	secrets.SetLogger(slog.DiscardHandler)
	s.secrets = secrets
	return s, nil
}

// boundTransport gives Helm's calls, which take no context, an end. Once ctx has ended nothing more is written,
// so a shutdown leaves what a crash would, and is recovered from in the same way.
type boundTransport struct {
	ctx  context.Context
	next http.RoundTripper
}

func (t boundTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := t.ctx.Err(); err != nil {
		if request.Body != nil {
			_ = request.Body.Close()
		}
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(request.Context())
	context.AfterFunc(t.ctx, func() { cancel(t.ctx.Err()) })
	if request.URL.Query().Get("watch") != "true" {
		time.AfterFunc(callTimeout, func() { cancel(context.DeadlineExceeded) })
	}
	return t.next.RoundTrip(request.WithContext(ctx))
}

// configuration returns what one Helm operation needs. Helm's log is dropped, as it quotes values.
func (s *session) configuration(records driver.Driver) *action.Configuration {
	kubeClient := kube.New(s)
	kubeClient.Namespace = s.Namespace
	kubeClient.SetLogger(slog.DiscardHandler)

	configuration := action.NewConfiguration(action.ConfigurationSetLogger(slog.DiscardHandler))
	configuration.RESTClientGetter, configuration.KubeClient = s, kubeClient
	configuration.Releases = storage.Init(records)
	configuration.Releases.MaxHistory = s.Options.HistoryLimit
	configuration.Releases.SetLogger(slog.DiscardHandler)
	configuration.HookOutputFunc = func(_, _, _ string) io.Writer { return io.Discard }
	return configuration
}

func (s *session) waitStrategy() kube.WaitStrategy {
	if s.Options.Wait {
		return kube.StatusWatcherStrategy
	}
	return kube.HookOnlyStrategy
}

// load returns all that Helm has stored of a revision.
func (s *session) load(r revision) (*releasev1.Release, error) {
	stored, err := s.secrets.Get(r.secret)
	if err != nil {
		return nil, fmt.Errorf("reading revision %d of %s: %w", r.number, s.Release, err)
	}
	record, ok := stored.(*releasev1.Release)
	if !ok || record.Info == nil || record.Chart == nil || record.Chart.Metadata == nil {
		return nil, fmt.Errorf("the Secret %s/%s is not a record of Helm's", s.Namespace, r.secret)
	}
	return record, nil
}

// The methods by which Helm finds a cluster.

func (s *session) ToRESTConfig() (*rest.Config, error) {
	return rest.CopyConfig(s.config), nil
}

func (s *session) ToDiscoveryClient() (discovery.CachedDiscoveryInterface, error) {
	return s.discovery, nil
}

func (s *session) ToRESTMapper() (meta.RESTMapper, error) { return s.mapper, nil }

func (s *session) ToRawKubeConfigLoader() clientcmd.ClientConfig {
	return clientcmd.NewDefaultClientConfig(clientcmdapi.Config{}, &clientcmd.ConfigOverrides{Context: clientcmdapi.Context{Namespace: s.Namespace}})
}
