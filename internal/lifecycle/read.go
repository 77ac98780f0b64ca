package lifecycle

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/internal/clusterstate"
	"github.com/omnebula/omnebula/internal/record"
)

// List returns the clusters of a namespace, or of all if that is empty. Its number of calls does not grow with them.
func (s *Service) List(ctx context.Context, namespace string) ([]clusterstate.Summary, error) {
	if err := checkScope(namespace); err != nil {
		return nil, err
	}
	clusters, err := clusterstate.List(ctx, s.client, namespace)
	return clusters, fromAPI(err)
}

// ClusterGroup is a control plane or a node group, with the cluster that it belongs to.
type ClusterGroup struct {
	Namespace string `json:"namespace"`
	Cluster   string `json:"cluster"`
	clusterstate.Group
}

// ListGroups returns the groups of the clusters that List returns, with as many calls.
func (s *Service) ListGroups(ctx context.Context, namespace string) (groups []ClusterGroup, _ error) {
	if err := checkScope(namespace); err != nil {
		return nil, err
	}
	observations, err := record.ObserveAll(ctx, s.client, namespace)
	for _, o := range observations {
		for _, group := range clusterstate.Describe(o, nil).Groups {
			groups = append(groups, ClusterGroup{o.Cluster.Namespace, o.Cluster.Name, group})
		}
	}
	return groups, fromAPI(err)
}

// Show returns all that is known of one cluster.
func (s *Service) Show(ctx context.Context, ref Ref) (*clusterstate.Detail, error) {
	if _, err := s.cluster(ctx, ref); err != nil {
		return nil, err
	}
	detail, err := clusterstate.Get(ctx, s.client, ref.key())
	return detail, fromAPI(err)
}

// cluster reads the Cluster. If there is none, the error names those that there are.
func (s *Service) cluster(ctx context.Context, ref Ref) (*clusterv1.Cluster, error) {
	if err := checkNamespace(ref.Namespace); err != nil {
		return nil, err
	}
	if len(validation.IsDNS1123Subdomain(ref.Name)) > 0 {
		return nil, s.noSuchCluster(ctx, ref)
	}
	cluster := &clusterv1.Cluster{}
	switch err := s.client.Get(ctx, ref.key(), cluster); {
	case apierrors.IsNotFound(err):
		return nil, s.noSuchCluster(ctx, ref)
	case err != nil:
		return nil, fromAPI(err)
	case ref.UID != "" && ref.UID != cluster.UID:
		return nil, conflict("cluster %s was deleted, and the one that has its name now is another", ref)
	}
	return cluster, nil
}

func (s *Service) noSuchCluster(ctx context.Context, ref Ref) error {
	missing := notFound("there is no cluster %s in namespace %s", quote(ref.Name), ref.Namespace)
	clusters, err := s.listMetadata(ctx, clusterv1.ClusterKind, ref.Namespace)
	switch {
	case apierrors.IsNotFound(err):
		return fromAPI(err)
	case err != nil:
		return missing
	}
	var names []string
	for _, cluster := range clusters {
		names = append(names, cluster.Name)
	}
	slices.Sort(names)
	return missing.listing(names)
}

// listMetadata lists one of Cluster API's own kinds.
func (s *Service) listMetadata(ctx context.Context, kind, namespace string) ([]metav1.PartialObjectMetadata, error) {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(clusterv1.GroupVersion.WithKind(kind + "List"))
	err := s.client.List(ctx, list, client.InNamespace(namespace))
	return list.Items, err
}
