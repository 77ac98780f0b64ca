package lifecycle

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/profile"
)

// DefaultFamily is taken where none is named and a namespace has several.
const DefaultFamily = "general"

// Family is a kind of cluster that can be created in a namespace: a ClusterClass that was built from a profile.
type Family struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Default   bool   `json:"default,omitempty" doc:"It is taken if no family is named."`
	profile.Offering
	Networks        []string `json:"networks,omitempty" doc:"The values for inputs of the type network. Absent if they are not known, and then any name is accepted."`
	NetworksPartial bool     `json:"networksPartial,omitempty" doc:"There are more networks than are listed, so other names are accepted too."`

	profile *profile.Profile
}

// Families returns those of a namespace, or of all if that is empty. It leaves out a class whose profile cannot be read.
func (s *Service) Families(ctx context.Context, namespace string) ([]Family, error) {
	families, _, err := s.families(ctx, namespace)
	return families, err
}

// Family returns one family, or the namespace's default for an empty name.
func (s *Service) Family(ctx context.Context, namespace, name string) (Family, error) {
	if err := checkNamespace(namespace); err != nil {
		return Family{}, err
	}
	families, faults, err := s.families(ctx, namespace)
	if err != nil {
		return Family{}, err
	}
	var names []string
	for _, family := range families {
		if family.Name == name || name == "" && family.Default {
			return family, nil
		}
		names = append(names, family.Name)
	}
	switch {
	case faults[name] != nil:
		return Family{}, invalid("family", "%v", faults[name])
	case len(names) == 0:
		return Family{}, invalid("family", "namespace %s has no family of clusters. An administrator adds one with: "+
			"omnebula profile build --namespace %s | kubectl apply -f -", namespace, namespace)
	case name == "":
		return Family{}, invalid("family", "namespace %s has several families", namespace).listing(names)
	}
	return Family{}, invalid("family", "namespace %s has no family %s", namespace, quote(name)).listing(names)
}

// families also says, by name, why other classes are none.
func (s *Service) families(ctx context.Context, namespace string) ([]Family, map[string]error, error) {
	if err := checkScope(namespace); err != nil {
		return nil, nil, err
	}
	classes, err := s.listMetadata(ctx, clusterv1.ClusterClassKind, namespace)
	if err != nil {
		return nil, nil, fromAPI(err)
	}
	var connections infrav1.OpenNebulaConnectionList
	if err := s.client.List(ctx, &connections, client.InNamespace(namespace)); err != nil && !unseen(err) {
		return nil, nil, fromAPI(err)
	}
	families, faults := familiesOf(classes, connections.Items)
	return families, faults, nil
}

// unseen tells an object that is absent or hidden from the caller from one that could not be read.
func unseen(err error) bool { return apierrors.IsNotFound(err) || apierrors.IsForbidden(err) }

func familiesOf(classes []metav1.PartialObjectMetadata, connections []infrav1.OpenNebulaConnection) ([]Family, map[string]error) {
	families, faults, perNamespace := []Family{}, map[string]error{}, map[string]int{}
	for _, class := range classes {
		p, err := profile.FromClass(&class)
		if err != nil {
			faults[class.Name] = err
			continue
		}
		family := Family{Namespace: class.Namespace, Name: class.Name, Offering: p.Offering(), profile: p}
		for _, connection := range connections {
			if connection.Namespace == class.Namespace {
				family.learnNetworks(&connection)
			}
		}
		families = append(families, family)
		perNamespace[class.Namespace]++
	}
	for i, family := range families {
		families[i].Default = family.Name == DefaultFamily || perNamespace[family.Namespace] == 1
	}
	return families, faults
}

func (f *Family) learnNetworks(connection *infrav1.OpenNebulaConnection) {
	if f.profile.Infrastructure != profile.OpenNebula || connection.Name != f.profile.Connection() {
		return
	}
	for _, network := range connection.Status.Networks {
		f.Networks = append(f.Networks, network.Name)
	}
	slices.Sort(f.Networks)
	f.Networks, f.NetworksPartial = slices.Compact(f.Networks), connection.Status.NetworksTruncated
}

// fromProfile turns a profile's refusal into an Error. path is that of the request's part which the choice came from.
func fromProfile(path string, err error) error {
	refusal, ok := errors.AsType[*profile.Error](err)
	if !ok {
		return err
	}
	field := refusal.Field
	if field == "kubernetesVersion" {
		field = "kubernetes"
	}
	result := invalid(path+field, "%s", refusal.Message)
	if len(refusal.Valid) > 0 {
		return result.listing(refusal.Valid)
	}
	return result
}
