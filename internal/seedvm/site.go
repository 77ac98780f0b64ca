package seedvm

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/up"
)

// site is where the manifests put their cluster.
type site struct {
	connection connection.Settings
	// network is the public one or, for a cluster that names none, the first of its machines. It may be empty.
	network string
}

func siteOf(in *up.Input) (s site, err error) {
	clusters, clustersErr := decodeAll[infrav1.OpenNebulaCluster](in, infrav1.GroupVersion.WithKind("OpenNebulaCluster"))
	connections, connectionsErr := decodeAll[infrav1.OpenNebulaConnection](in, infrav1.GroupVersion.WithKind("OpenNebulaConnection"))
	templates, templatesErr := decodeAll[infrav1.OpenNebulaMachineTemplate](in, infrav1.GroupVersion.WithKind("OpenNebulaMachineTemplate"))
	secrets, secretsErr := decodeAll[corev1.Secret](in, corev1.SchemeGroupVersion.WithKind("Secret"))
	if err := errors.Join(clustersErr, connectionsErr, templatesErr, secretsErr); err != nil {
		return s, err
	}
	if len(clusters) > 0 {
		spec := clusters[0].Spec
		connections = slices.DeleteFunc(connections, func(c infrav1.OpenNebulaConnection) bool { return c.Name != spec.ConnectionRef.Name })
		if spec.Networks.Public != nil {
			s.network = nameOrID(spec.Networks.Public.OpenNebulaReference)
		}
	}
	for _, template := range templates {
		if networks := template.Spec.Template.Spec.Networks; len(networks) > 0 {
			s.network = cmp.Or(s.network, nameOrID(networks[0].OpenNebulaReference))
		}
	}
	if len(connections) != 1 {
		return s, fmt.Errorf("--seed vm needs the cluster's one OpenNebulaConnection, and the manifests have %d", len(connections))
	}
	s.connection, err = connection.Resolve(&connections[0], infrav1.DefaultOpenNebulaAuthKey, func(key client.ObjectKey) (*corev1.Secret, error) {
		i := slices.IndexFunc(secrets, func(secret corev1.Secret) bool { return secret.Name == key.Name })
		if i < 0 {
			return nil, apierrors.NewNotFound(corev1.Resource("secrets"), key.Name)
		}
		stored := &corev1.Secret{Data: map[string][]byte{}}
		maps.Copy(stored.Data, secrets[i].Data)
		for name, value := range secrets[i].StringData {
			stored.Data[name] = []byte(value)
		}
		return stored, nil
	})
	if err != nil {
		return site{}, fmt.Errorf("OpenNebulaConnection %s: %w", connections[0].Name, err)
	}
	return s, nil
}

// decodeAll returns the objects of a kind in the cluster's namespace.
func decodeAll[T any](in *up.Input, kind schema.GroupVersionKind) (objects []T, err error) {
	for _, document := range in.Documents {
		if document.GroupVersionKind() != kind || cmp.Or(document.Namespace, in.Namespace) != in.Namespace {
			continue
		}
		var object T
		if err := document.Decode(&object); err != nil {
			return nil, fmt.Errorf("%s: %w", document.Position, err)
		}
		objects = append(objects, object)
	}
	return objects, nil
}
