// Package recovery decides which machines a recovery may destroy. Whoever asks for one decides with it, and the control
// plane decides again, on its own observation, just before it acts.
package recovery

import (
	"encoding/json"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
)

const (
	formatVersion = 1
	// MaxTargets is the most machines, and the most strays, that one request can name.
	MaxTargets = 100
	// OutcomePrefix begins the event in which the control plane tells the history what became of a request.
	OutcomePrefix = "recover: "
)

// Request is what a Cluster's RecoverAnnotation holds.
type Request struct {
	FormatVersion int `json:"formatVersion"`
	// ClusterUID makes the request void in a copy, and after a move or a restore.
	ClusterUID types.UID `json:"clusterUID"`
	Machines   []Target  `json:"machines,omitempty"`
	Strays     []Target  `json:"strays,omitempty"`
}

// Target is a Machine to replace, or a stray to remove.
type Target struct {
	// Name is a Machine's name, or a stray's ID in Omni.
	Name string `json:"name"`
	// UID is a Machine's.
	UID types.UID `json:"uid,omitempty"`
	// Named means that a person chose it, which takes less evidence against it.
	Named bool `json:"named,omitempty"`
}

// Empty reports whether nothing is asked for.
func (r Request) Empty() bool { return len(r.Machines)+len(r.Strays) == 0 }

// Encode returns the annotation's value for a Cluster.
func (r Request) Encode(cluster *clusterv1.Cluster) (string, error) {
	r.FormatVersion, r.ClusterUID = formatVersion, cluster.UID
	text, err := json.Marshal(r)
	return string(text), err
}

// RequestOf reads a Cluster's annotation, or says why it is void.
func RequestOf(cluster *clusterv1.Cluster) (Request, error) {
	var r Request
	switch err := json.Unmarshal([]byte(cluster.Annotations[controlplanev1.RecoverAnnotation]), &r); {
	case err != nil || r.FormatVersion != formatVersion:
		return Request{}, fmt.Errorf("it is not a request of format %d", formatVersion)
	case r.ClusterUID != cluster.UID:
		return Request{}, errors.New("it was made for another Cluster, or before a move or a restore")
	case len(r.Machines) > MaxTargets || len(r.Strays) > MaxTargets:
		return Request{}, fmt.Errorf("it names more than %d machines", MaxTargets)
	}
	return r, nil
}
