package ownership

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

const ownerID = "6f1c1d52-8a0e-4c0b-9d53-3f2b7a1e9c44"

// Back ends hold these values for good. If this test fails, existing machines would be disowned.
func TestStoredFormats(t *testing.T) {
	owner := &metav1.ObjectMeta{Namespace: "default", Name: "prod", UID: "changes-in-a-move"}
	if got, want := Mark(owner, ownerID), "omnebula/v1/1b3d4afb656d61c1dc8d0319c1889040"; got != want {
		t.Errorf("Mark: got %s, want %s", got, want)
	}
	if got, want := UUID(owner, ownerID), "a690043e-1b4e-4f29-bc94-830a675eb9b9"; got != want {
		t.Errorf("UUID: got %s, want %s", got, want)
	}
}

func TestACopyOfAManifestOwnsNothingOfTheOriginal(t *testing.T) {
	original := &metav1.ObjectMeta{Namespace: "a", Name: "b-c"}
	for why, other := range map[string]struct{ namespace, name, id string }{
		"another namespace": {"x", "b-c", ownerID},
		"another name":      {"a", "x", ownerID},
		"a shifted border":  {"a-b", "c", ownerID},
		"another ID":        {"a", "b-c", NewID()},
	} {
		owner := &metav1.ObjectMeta{Namespace: other.namespace, Name: other.name}
		if Mark(owner, other.id) == Mark(original, ownerID) || UUID(owner, other.id) == UUID(original, ownerID) {
			t.Errorf("%s gives the same mark or UUID", why)
		}
	}
}

func TestIsMark(t *testing.T) {
	for text, want := range map[string]bool{Mark(&metav1.ObjectMeta{}, ownerID): true, "": false, "omnebula": false, "team/omnebula/v1/a": false} {
		if IsMark(text) != want {
			t.Errorf("IsMark(%q) is not %t", text, want)
		}
	}
}

func TestMovedAway(t *testing.T) {
	moved := &metav1.ObjectMeta{Annotations: map[string]string{"clusterctl.cluster.x-k8s.io/delete-for-move": ""}}
	if !MovedAway(moved) || MovedAway(&metav1.ObjectMeta{}) {
		t.Error("MovedAway does not follow clusterctl's annotation")
	}
}

func TestClusterName(t *testing.T) {
	label := map[string]string{clusterv1.ClusterNameLabel: "labelled"}
	ownedBy := func(apiVersion, kind string) []metav1.OwnerReference {
		return []metav1.OwnerReference{{APIVersion: apiVersion, Kind: kind, Name: "owner"}}
	}
	for why, test := range map[string]struct {
		meta metav1.ObjectMeta
		want string
	}{
		"neither":                 {metav1.ObjectMeta{}, ""},
		"the owner comes first":   {metav1.ObjectMeta{Labels: label, OwnerReferences: ownedBy("cluster.x-k8s.io/v1beta1", "Cluster")}, "owner"},
		"another group's Cluster": {metav1.ObjectMeta{Labels: label, OwnerReferences: ownedBy("example.com/v1", "Cluster")}, "labelled"},
		"another of core's kinds": {metav1.ObjectMeta{Labels: label, OwnerReferences: ownedBy("cluster.x-k8s.io/v1beta2", "Machine")}, "labelled"},
	} {
		if got := ClusterName(&test.meta); got != test.want {
			t.Errorf("%s: got %q, want %q", why, got, test.want)
		}
	}
}
