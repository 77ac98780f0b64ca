package up

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/internal/kube"
)

// reference names an object of any kind.
type reference struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
}

func referenceTo(object *unstructured.Unstructured) reference {
	return reference{object.GetAPIVersion(), object.GetKind(), object.GetNamespace(), object.GetName()}
}

func (r reference) String() string {
	return r.Kind + " " + strings.TrimPrefix(r.Namespace+"/"+r.Name, "/")
}

func (r reference) group() string { return schema.FromAPIVersionAndKind(r.APIVersion, r.Kind).Group }

// is ignores the version, which is not part of an object's identity.
func (r reference) is(other reference) bool {
	return r.group() == other.group() && r.String() == other.String()
}

func (r reference) isCluster() bool {
	return r.Kind == clusterv1.ClusterKind && r.group() == clusterv1.GroupVersion.Group
}

func (r reference) isNamespace() bool { return r.Kind == "Namespace" && r.group() == "" }

func (r reference) object() *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetAPIVersion(r.APIVersion)
	object.SetKind(r.Kind)
	object.SetNamespace(r.Namespace)
	object.SetName(r.Name)
	return object
}

// find returns nil if the cluster lacks the object, or its kind.
func (r reference) find(ctx context.Context, c client.Reader) (*unstructured.Unstructured, error) {
	object := r.object()
	switch err := c.Get(ctx, client.ObjectKeyFromObject(object), object); {
	case apierrors.IsNotFound(err) || meta.IsNoMatchError(err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("reading %s: %w", r, err)
	default:
		return object, nil
	}
}

// inClusterAPI leaves out the groups that describe an installation and not a cluster.
func inClusterAPI(group string) bool {
	prefix, found := strings.CutSuffix("."+group, "."+clusterv1.GroupVersion.Group)
	return found && prefix != ".operator" && prefix != ".clusterctl"
}

// isAutomatic is true of what Kubernetes puts into a namespace by itself.
func (r reference) isAutomatic() bool {
	return r.Kind == "Event" || (r.Kind == "ServiceAccount" && r.Name == "default") || (r.Kind == "ConfigMap" && r.Name == "kube-root-ca.crt")
}

// inventory lists the objects of a namespace, or of all for "", whose kinds are wanted.
func inventory(ctx context.Context, target kube.Target, c client.Reader, namespace string, wanted func(kind reference) bool) ([]reference, error) {
	config, err := target.RESTConfig()
	if err != nil {
		return nil, err
	}
	config.Timeout = callTimeout
	server, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	groups, err := server.ServerPreferredResources()
	if failed, partly := discovery.GroupDiscoveryFailedErrorGroups(err); partly {
		for version, cause := range failed {
			if inClusterAPI(version.Group) || version.Group == "" {
				return nil, cause
			}
		}
	} else if err != nil {
		return nil, err
	}
	var found []reference
	for _, group := range groups {
		for _, resource := range group.APIResources {
			ref := reference{APIVersion: group.GroupVersion, Kind: resource.Kind}
			if !wanted(ref) || ref.isAutomatic() || !slices.Contains(resource.Verbs, "list") || (namespace != "" && !resource.Namespaced) {
				continue
			}
			objects := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: ref.APIVersion, Kind: ref.Kind + "List"}}
			if err := c.List(ctx, objects, client.InNamespace(namespace)); err != nil {
				return nil, fmt.Errorf("listing %s: %w", resource.Name, err)
			}
			for _, object := range objects.Items {
				if ref.Namespace, ref.Name = object.Namespace, object.Name; !ref.isAutomatic() {
					found = append(found, ref)
				}
			}
		}
	}
	return found, nil
}

// list names the first few.
func list(refs []reference) string {
	const shown = 5
	var names []string
	for _, ref := range refs[:min(len(refs), shown)] {
		names = append(names, ref.String())
	}
	if len(refs) > shown {
		names = append(names, fmt.Sprintf("%d more", len(refs)-shown))
	}
	return english.WordSeries(names, "and")
}
