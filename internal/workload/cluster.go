// Package workload reaches workload clusters from the management cluster, through kubeconfigs in Secrets.
package workload

import (
	"errors"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/discovery"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/omnebula/omnebula/internal/version"
)

const callTimeout = 30 * time.Second

// Cluster holds the clients of one workload cluster. They are shared, and safe for concurrent use.
type Cluster struct {
	// Name is that of the Cluster object.
	Name string
	// Config has no time-out, so that it can serve watches. Copy it before changing it.
	Config *rest.Config
	// Client knows the built-in kinds and CRDs. It has no cache, and each call has a time-out.
	Client client.Client
	// Discovery has no cache either.
	Discovery discovery.DiscoveryInterface
	// Mapper looks again when it meets a kind that it does not know.
	Mapper meta.RESTMapper
}

// NewScheme returns the kinds that a Cluster's client knows.
func NewScheme() (*runtime.Scheme, error) {
	scheme := runtime.NewScheme()
	return scheme, errors.Join(clientgoscheme.AddToScheme(scheme), apiextensionsv1.AddToScheme(scheme))
}

// NewCluster makes the clients, and no call.
func NewCluster(name string, config *rest.Config, scheme *runtime.Scheme) (*Cluster, error) {
	cluster := &Cluster{Name: name, Config: rest.CopyConfig(config)}
	// The server's own fairness rules limit us better than a fixed rate would.
	cluster.Config.QPS, cluster.Config.UserAgent = -1, "omnebula-addon/"+version.Get().Version
	cluster.Config.WarningHandler = rest.NoWarnings{}

	bounded := rest.CopyConfig(cluster.Config)
	bounded.Timeout = callTimeout
	httpClient, err := rest.HTTPClientFor(bounded)
	if err != nil {
		return nil, err
	}
	if cluster.Discovery, err = discovery.NewDiscoveryClientForConfigAndClient(bounded, httpClient); err != nil {
		return nil, err
	}
	if cluster.Mapper, err = apiutil.NewDynamicRESTMapper(bounded, httpClient); err != nil {
		return nil, err
	}
	cluster.Client, err = client.New(bounded, client.Options{Scheme: scheme, HTTPClient: httpClient, Mapper: cluster.Mapper})
	return cluster, err
}
