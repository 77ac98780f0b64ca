// Package lifecycle makes the decisions of the command line and of the console: what a request about a cluster means,
// whether it is allowed, what it will do, and when it is done. It acts with the caller's rights only.
//
// A change has three steps. A Plan method checks the request and says what will happen, Apply makes the change, and
// Wait follows it to its end.
package lifecycle

import (
	"context"
	"sync"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/rest"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
)

// Service is one caller's view of a management cluster. It is safe for concurrent use, and caches nothing.
type Service struct {
	client   client.WithWatch
	patience patience
	untried  bool
}

// New makes no request, so a server can afford a Service for each of its own. The config must have no Timeout, which
// would cut watches short.
func New(config *rest.Config) (*Service, error) {
	if config.QPS == 0 {
		// client-go's default of 5 calls a second would slow a single page. The API server has its own fairness.
		config = rest.CopyConfig(config)
		config.QPS = -1
	}
	scheme, mapper := knownKinds()
	c, err := client.NewWithWatch(config, client.Options{Scheme: scheme, Mapper: mapper})
	if err != nil {
		return nil, err
	}
	return &Service{client: c, patience: defaultPatience}, nil
}

// Untried returns a Service whose plans the API server has not tried, so that making one takes no right to write.
// That serves someone who changes clusters through Git.
func (s *Service) Untried() *Service {
	untried := *s
	untried.untried = true
	return &untried
}

// trial returns a plan's check.
func (s *Service) trial(dryRun func(context.Context) error) func(context.Context) error {
	if s.untried {
		return nil
	}
	return dryRun
}

var clusterScoped = map[string]bool{"Namespace": true, "Node": true, "SelfSubjectAccessReview": true, "SelfSubjectReview": true}

// knownKinds stands in for discovery. The resource of each of these kinds is its regular plural.
var knownKinds = sync.OnceValues(func() (*runtime.Scheme, meta.RESTMapper) {
	scheme := runtime.NewScheme()
	for _, add := range []func(*runtime.Scheme) error{
		corev1.AddToScheme, authenticationv1.AddToScheme, authorizationv1.AddToScheme, clusterv1.AddToScheme,
		addonsv1.AddToScheme, bootstrapv1.AddToScheme, controlplanev1.AddToScheme, infrav1.AddToScheme,
	} {
		utilruntime.Must(add(scheme))
	}
	mapper := meta.NewDefaultRESTMapper(scheme.PrioritizedVersionsAllGroups())
	for kind := range scheme.AllKnownTypes() {
		if clusterScoped[kind.Kind] {
			mapper.Add(kind, meta.RESTScopeRoot)
		} else {
			mapper.Add(kind, meta.RESTScopeNamespace)
		}
	}
	return scheme, mapper
})
