package lifecycle

import (
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// Namespaces are those in which the caller may list clusters.
type Namespaces struct {
	Items []string `json:"items" doc:"Sorted. Unless all is true there may be others, which Kubernetes does not reveal."`
	All   bool     `json:"all" doc:"Whether the caller may list the clusters of all namespaces at once."`
}

const (
	maxNamespacesTried = 256
	parallelReviews    = 8
)

// Namespaces finds out where the caller can work. Kubernetes does not tell that to someone who may not list
// namespaces, so the candidates are tried, and the namespaces that are named like one of the caller's groups.
func (s *Service) Namespaces(ctx context.Context, candidates ...string) (Namespaces, error) {
	all, err := s.mayListClusters(ctx, "")
	if err != nil {
		return Namespaces{}, fromAPI(err)
	}
	names, err := s.namespaceNames(ctx)
	if apierrors.IsForbidden(err) {
		names, err = s.likelyNamespaces(ctx, all)
		names = slices.Concat(candidates, names)
	}
	if err != nil {
		return Namespaces{}, fromAPI(err)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return checkNamespace(name) != nil })
	if !all {
		if names, err = s.permitted(ctx, names[:min(len(names), maxNamespacesTried)]); err != nil {
			return Namespaces{}, fromAPI(err)
		}
	}
	slices.Sort(names)
	return Namespaces{Items: append([]string{}, slices.Compact(names)...), All: all}, nil
}

func (s *Service) namespaceNames(ctx context.Context) (names []string, _ error) {
	var list corev1.NamespaceList
	err := s.client.List(ctx, &list)
	for _, namespace := range list.Items {
		// Kubernetes reserves the prefix for itself.
		if !strings.HasPrefix(namespace.Name, "kube-") {
			names = append(names, namespace.Name)
		}
	}
	return names, err
}

func (s *Service) likelyNamespaces(ctx context.Context, seesAllClusters bool) (names []string, _ error) {
	if seesAllClusters {
		for _, kind := range []string{clusterv1.ClusterKind, clusterv1.ClusterClassKind} {
			objects, err := s.listMetadata(ctx, kind, "")
			if err != nil && !apierrors.IsForbidden(err) {
				return nil, err
			}
			for _, object := range objects {
				names = append(names, object.Namespace)
			}
		}
		return names, nil
	}
	user, err := s.caller(ctx)
	for _, group := range user.Groups {
		names = append(names, withoutPrefix(group))
	}
	return names, err
}

// withoutPrefix drops what an API server or an issuer puts before the name of a user or group, such as oidc: or /org/.
func withoutPrefix(name string) string { return name[strings.LastIndexAny(name, ":/#")+1:] }

func (s *Service) caller(ctx context.Context) (authenticationv1.UserInfo, error) {
	review := &authenticationv1.SelfSubjectReview{}
	if err := s.client.Create(ctx, review); err != nil && !apierrors.IsForbidden(err) {
		return authenticationv1.UserInfo{}, err
	}
	return review.Status.UserInfo, nil
}

func (s *Service) permitted(ctx context.Context, namespaces []string) ([]string, error) {
	kept := make([]string, len(namespaces))
	reviews, ctx := errgroup.WithContext(ctx)
	reviews.SetLimit(parallelReviews)
	for i, namespace := range namespaces {
		reviews.Go(func() error {
			allowed, err := s.mayListClusters(ctx, namespace)
			if allowed {
				kept[i] = namespace
			}
			return err
		})
	}
	err := reviews.Wait()
	return slices.DeleteFunc(kept, func(name string) bool { return name == "" }), err
}

func (s *Service) mayListClusters(ctx context.Context, namespace string) (bool, error) {
	review := &authorizationv1.SelfSubjectAccessReview{}
	review.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{
		Namespace: namespace, Verb: "list", Group: clusterv1.GroupVersion.Group, Resource: "clusters",
	}
	err := s.client.Create(ctx, review)
	return review.Status.Allowed, err
}
