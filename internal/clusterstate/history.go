package clusterstate

import (
	"encoding/json"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/record"
)

// The format and the limits of a history. docs/states.md states them.
const (
	historyFormat  = 1
	maxEvents      = 32
	maxEventText   = 300
	maxAskedGroups = 100
)

// History is what a Cluster's HistoryAnnotation holds.
type History struct {
	FormatVersion int `json:"formatVersion"`
	// Name and UID are the Cluster's. Another name means a copy, and another UID a move or a restore.
	Name    string    `json:"name"`
	UID     types.UID `json:"uid"`
	Created time.Time `json:"created,omitzero"`
	// Reason is the one behind the present failure or warning.
	Reason string `json:"reason,omitempty"`
	// Asked is what the specs said at the latest event.
	Asked  asked   `json:"asked"`
	Events []Event `json:"events"`
}

// ErrUnknownFormat is the error for a history that a later release wrote. It must be left as it is.
var ErrUnknownFormat = errors.New("the cluster's history has a format that this release does not know")

// HistoryOf returns a Cluster's history. One that is damaged, or was copied from another Cluster, is empty.
func HistoryOf(cluster *clusterv1.Cluster) (History, error) {
	text := cluster.Annotations[controlplanev1.HistoryAnnotation]
	if text == "" {
		return History{}, nil
	}
	var h History
	// A field of an unexpected type does not keep the version from being read.
	intact := json.Unmarshal([]byte(text), &h) == nil
	if h.FormatVersion > historyFormat {
		return History{}, ErrUnknownFormat
	}
	if !intact || h.FormatVersion != historyFormat || h.Name != cluster.Name {
		h = History{}
	}
	h.Events = h.Events[max(len(h.Events)-maxEvents, 0):]
	return h, nil
}

// State returns the latest state, or "".
func (h History) State() record.State {
	if len(h.Events) == 0 {
		return ""
	}
	return h.Events[len(h.Events)-1].State
}

// events is where texts are made fit to print, since a list reads many histories and shows none.
func (h History) events() []Event {
	events := make([]Event, len(h.Events))
	for i, event := range h.Events {
		events[i] = event.bounded()
	}
	return events
}

func (e Event) bounded() Event {
	return Event{Time: e.Time.UTC().Truncate(time.Second), State: record.Printable(e.State), Change: line(e.Change, maxEventText), Cause: line(e.Cause, maxEventText)}
}

func (h History) with(event Event) History {
	h.Events = slices.Concat(h.Events[max(len(h.Events)-maxEvents+1, 0):], []Event{event.bounded()})
	return h
}

// Noting returns the history with something that was done to the cluster, and left its state as it was.
// A history that has not begun stays so.
func (h History) Noting(change string, now time.Time) History {
	if len(h.Events) == 0 {
		return h
	}
	return h.with(Event{Time: now, State: h.State(), Change: change})
}

// Store puts a history that has begun into the Cluster's annotations.
func (h History) Store(cluster *clusterv1.Cluster) error {
	text, err := json.Marshal(h)
	if err != nil || len(h.Events) == 0 {
		return err
	}
	if cluster.Annotations == nil {
		cluster.Annotations = map[string]string{}
	}
	cluster.Annotations[controlplanev1.HistoryAnnotation] = string(text)
	return nil
}
