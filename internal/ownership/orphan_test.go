package ownership

import (
	"context"
	"errors"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// withoutClusters is an API server on which the Cluster is gone, and control planes cannot be listed.
type withoutClusters struct{ listing error }

func (withoutClusters) Get(_ context.Context, key client.ObjectKey, _ client.Object, _ ...client.GetOption) error {
	return apierrors.NewNotFound(schema.GroupResource{}, key.Name)
}

func (s withoutClusters) List(context.Context, client.ObjectList, ...client.ListOption) error {
	return s.listing
}

func TestAnAbsentKindIsNoPolicyButAFailedLookIsAnError(t *testing.T) {
	machine := &metav1.ObjectMeta{Labels: map[string]string{clusterv1.ClusterNameLabel: "prod"}}
	for why, test := range map[string]struct {
		listing error
		fails   bool
	}{
		"the CRD was never installed": {&meta.NoKindMatchError{}, false},
		"the CRD was removed":         {apierrors.NewNotFound(schema.GroupResource{}, ""), false},
		"the role lacks the rule":     {apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no")), true},
		"the API server is down":      {errors.New("connection refused"), true},
	} {
		if orphaning, err := Orphaning(t.Context(), withoutClusters{test.listing}, machine); orphaning || (err != nil) != test.fails {
			t.Errorf("%s: got %t, %v", why, orphaning, err)
		}
	}
}

func TestACopyThatOutlivesItsObjectIsNotTakenForAnOrdinaryDeletion(t *testing.T) {
	gone := &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{
		Name: "gone", Labels: map[string]string{clusterv1.ClusterNameLabel: "prod"}, DeletionTimestamp: new(metav1.Now()),
	}}
	for name, ask := range map[string]func(context.Context, client.Reader, metav1.Object) (bool, error){"Orphaning": Orphaning, "Orphaned": Orphaned} {
		if orphan, err := ask(t.Context(), withoutClusters{}, gone); orphan || !apierrors.IsConflict(err) {
			t.Errorf("%s: got %t, %v", name, orphan, err)
		}
	}
}
