package pivot

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"

	"github.com/omnebula/omnebula/api/shared"
)

const markAnnotation = shared.KeyPrefix + "pivot-v1"

// step is what a mark says of its object.
type step string

const (
	// leaving is on the source's objects that a finished move deletes.
	leaving step = "leaving"
	// returning is on the source's first Cluster once an abort has begun.
	returning step = "returning"
	// left is on the source's objects past the point of no return.
	left step = "left"
	// arriving is on what the move has made in the target, until that is released.
	arriving step = "arriving"
)

// mark is on an object for as long as a move has to do with it.
type mark struct {
	// Move is the same for every attempt to move the same clusters out of the same source.
	Move string `json:"move"`
	Step step   `json:"step"`
	// Paused is set if it was the move that paused the object.
	Paused bool `json:"paused,omitempty"`
	// Clusters and Target are on the source's Clusters: all that move together, and where to.
	Clusters []string `json:"clusters,omitempty"`
	Target   string   `json:"target,omitempty"`
	// Digest is on a copy, and tells when its original has changed.
	Digest string `json:"digest,omitempty"`
}

// markOf returns the zero mark for an object with none, or with one that cannot be read.
func markOf(o object) mark {
	var m mark
	if json.Unmarshal([]byte(o.GetAnnotations()[markAnnotation]), &m) != nil {
		return mark{}
	}
	return m
}

// setMark also pauses a Cluster, and whatever a Cluster's pause does not reach.
func setMark(o object, m mark) {
	m.Paused = markOf(o).Paused
	switch {
	case isCluster(o):
		m.Paused = true
		if spec, ok := o.Object["spec"].(map[string]any); ok {
			spec["paused"] = true
		}
	case actsAlone(o) && !hasAnnotation(o, clusterv1.PausedAnnotation):
		m.Paused = true
		annotate(o, clusterv1.PausedAnnotation, "")
	}
	encoded, _ := json.Marshal(m) // Texts and a flag always can be.
	annotate(o, markAnnotation, string(encoded))
}

// unmark undoes setMark.
func unmark(o object) {
	switch {
	case !markOf(o).Paused:
	case isCluster(o):
		unstructured.RemoveNestedField(o.Object, "spec", "paused")
	default:
		dropAnnotation(o, clusterv1.PausedAnnotation)
	}
	dropAnnotation(o, markAnnotation)
}

// fence makes an object's controllers leave it alone for good, even if its Cluster is unpaused or gone.
func fence(o object) {
	annotate(o, clusterv1.PausedAnnotation, "")
	annotate(o, clusterctlv1.DeleteForMoveAnnotation, "")
}

func isFenced(o object) bool { return hasAnnotation(o, clusterctlv1.DeleteForMoveAnnotation) }
