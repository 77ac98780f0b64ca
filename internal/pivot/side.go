package pivot

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	operatorv1 "sigs.k8s.io/cluster-api-operator/api/v1alpha2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/kube"
)

const (
	fieldManager  = "omnebula-pivot"
	callTimeout   = time.Minute
	parallelReads = 8
)

// side is one of the two management clusters.
type side struct {
	client.Client
	// role is "source" or "target".
	role string
	// identity tells management clusters apart, however they are reached.
	identity string
}

func open(ctx context.Context, role string, target kube.Target) (*side, error) {
	config, err := target.RESTConfig()
	if err != nil {
		return nil, fmt.Errorf("the %s: %w", role, err)
	}
	return openConfig(ctx, role, config)
}

func openConfig(ctx context.Context, role string, config *rest.Config) (*side, error) {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(corev1.AddToScheme, apiextensionsv1.AddToScheme, clusterv1.AddToScheme,
		clusterctlv1.AddToScheme, operatorv1.AddToScheme, controlplanev1.AddToScheme)
	if err := builder.AddToScheme(scheme); err != nil {
		return nil, err
	}
	// parallelReads is the limit.
	config.Timeout, config.QPS = callTimeout, -1
	c, err := client.New(config, client.Options{Scheme: scheme})
	system := &corev1.Namespace{}
	if err == nil {
		err = c.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, system)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot reach the %s at %s: %w", role, config.Host, err)
	}
	return &side{Client: client.WithFieldOwner(c, fieldManager), role: role, identity: string(system.UID)}, nil
}

// kindInfo is what a CRD says about moving its objects.
type kindInfo struct {
	version string
	global  bool
	// labels are the CRD's.
	labels map[string]string
}

type kinds map[schema.GroupKind]kindInfo

// kinds returns those that clusterctl looks at, and those of Cluster API's groups that lack its label.
func (s *side) kinds(ctx context.Context) (kinds, error) {
	crds := &apiextensionsv1.CustomResourceDefinitionList{}
	if err := s.List(ctx, crds); err != nil {
		return nil, fmt.Errorf("listing the %s's CRDs: %w", s.role, err)
	}
	found := kinds{secretKind: {version: "v1"}, configMapKind: {version: "v1"}}
	for _, crd := range crds.Items {
		group := crd.Spec.Group
		isInventory := group == clusterctlv1.GroupVersion.Group || group == operatorv1.GroupVersion.Group
		if isInventory || (!metav1.HasLabel(crd.ObjectMeta, clusterctlv1.ClusterctlLabel) && !inClusterAPI(group)) {
			continue
		}
		for _, version := range crd.Spec.Versions {
			if version.Storage {
				found[schema.GroupKind{Group: group, Kind: crd.Spec.Names.Kind}] = kindInfo{
					version: version.Name, global: crd.Spec.Scope == apiextensionsv1.ClusterScoped, labels: crd.Labels,
				}
			}
		}
	}
	if found[clusterKind].version != clusterv1.GroupVersion.Version {
		return nil, fmt.Errorf("the %s is no management cluster that stores %s Clusters", s.role, clusterv1.GroupVersion)
	}
	return found, nil
}

func inClusterAPI(group string) bool {
	return strings.HasSuffix("."+group, "."+clusterv1.GroupVersion.Group)
}

// read adds the objects of the kinds in the namespaces, and those of kinds that have none.
func (s *side) read(ctx context.Context, into objects, kinds kinds, namespaces ...string) error {
	var mu sync.Mutex
	var calls errgroup.Group
	calls.SetLimit(parallelReads)
	for kind, info := range kinds {
		places := namespaces
		if info.global {
			places = []string{""}
		}
		for _, namespace := range places {
			calls.Go(func() error {
				list := &unstructured.UnstructuredList{}
				list.SetGroupVersionKind(schema.GroupVersionKind{Group: kind.Group, Version: info.version, Kind: kind.Kind + "List"})
				if err := s.List(ctx, list, client.InNamespace(namespace)); err != nil && !unserved(err) {
					return fmt.Errorf("listing the %s's %s objects: %w", s.role, kind.Kind, err)
				}
				mu.Lock()
				defer mu.Unlock()
				for i := range list.Items {
					into.add(&list.Items[i])
				}
				return nil
			})
		}
	}
	return calls.Wait()
}

func unserved(err error) bool { return meta.IsNoMatchError(err) || apierrors.IsNotFound(err) }

// edit writes a change, if it is one. It fails with a conflict if the object is not as it was read.
func (s *side) edit(ctx context.Context, o object, change func(object)) error {
	before := o.DeepCopy()
	if change(o); equality.Semantic.DeepEqual(before, o) {
		return nil
	}
	if err := s.Patch(ctx, o, apiobject.LockedTo(before)); err != nil {
		if apierrors.IsNotFound(err) {
			return errAgain
		}
		return fmt.Errorf("changing %s in the %s: %w", keyOf(o), s.role, err)
	}
	return nil
}

// amend is edit for a change that holds whatever else has happened to the object.
func (s *side) amend(ctx context.Context, o object, change func(object)) error {
	before := o.DeepCopy()
	err := s.edit(ctx, o, change)
	for tries := 0; apierrors.IsConflict(err) && tries < 5; tries++ {
		if s.Get(ctx, client.ObjectKeyFromObject(o), o) != nil || o.GetUID() != before.GetUID() ||
			o.GetAnnotations()[markAnnotation] != before.GetAnnotations()[markAnnotation] {
			return errAgain
		}
		err = s.edit(ctx, o, change)
	}
	return err
}
