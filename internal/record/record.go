// Package record says what a cluster is and how it fares, in a form that is kept in OpenNebula for those who have no
// management cluster to ask.
package record

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
)

const (
	// DocumentType is the type of the OpenNebula documents that hold records: "OM" in ASCII.
	DocumentType = 20301
	// FormatVersion is that of the records which this release writes and reads.
	FormatVersion = 1
)

// The limits of a record. docs/records.md states them.
const (
	maxBodyBytes = 256 << 10
	maxText      = 253
	maxGroups    = 100
	maxNetworks  = 32
	maxVMs       = 32
	maxHistory   = 20
)

// Management says where a cluster's objects are. It is empty where that could not be told.
type Management string

// The kinds of management.
const (
	// Self means that the cluster holds its own objects.
	Self Management = "self"
	// External means that another cluster holds them.
	External Management = "external"
	// Orphaned means that they were deleted and the machines left running. The rest of the record is as it last was.
	Orphaned Management = "orphaned"
)

// Role is what a group's machines do.
type Role string

// The roles.
const (
	ControlPlane Role = "control-plane"
	Workers      Role = "workers"
)

// Group is the control plane or a MachineDeployment.
type Group struct {
	Name string `json:"name"`
	Role Role   `json:"role"`
	// Size is the number of machines that it should have.
	Size int32 `json:"size"`
}

// Summary is a cluster at one moment. It quotes no message of any object, so it cannot hold a secret.
type Summary struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	State     State  `json:"state"`
	// Reason is that of the condition behind a failure or a warning.
	Reason            string     `json:"reason,omitempty"`
	Management        Management `json:"management,omitempty"`
	KubernetesVersion string     `json:"kubernetesVersion,omitempty"`
	TalosVersion      string     `json:"talosVersion,omitempty"`
	Networks          []string   `json:"networks,omitempty"`
	Groups            []Group    `json:"groups,omitempty"`
	ControlPlaneVMs   []int      `json:"controlPlaneVMs,omitempty"`
}

// Event is one change of a record.
type Event struct {
	Time  time.Time `json:"time"`
	State State     `json:"state"`
	// Change is what changed besides the state.
	Change string `json:"change,omitempty"`
}

// Record is a cluster and how it came to be so.
type Record struct {
	FormatVersion int `json:"formatVersion"`
	Summary
	// Created is when the Cluster was first made; a move does not change it.
	Created time.Time `json:"created,omitzero"`
	// History has the latest changes, oldest first.
	History []Event `json:"history,omitempty"`
}

// ErrUnknownFormat is the error for a record of another release.
var ErrUnknownFormat = errors.New("this release does not know its format")

// Encode returns a document's body.
func (r Record) Encode() (string, error) {
	body, err := json.Marshal(r)
	return string(body), err
}

// Decode reads a document's body. Anybody may have written that, so the result is bounded and fit to print.
func Decode(body string) (Record, error) {
	if len(body) > maxBodyBytes {
		return Record{}, fmt.Errorf("it is larger than %d KiB", maxBodyBytes>>10)
	}
	var header struct {
		FormatVersion int `json:"formatVersion"`
	}
	if json.Unmarshal([]byte(body), &header) != nil || header.FormatVersion == 0 {
		return Record{}, errNoRecord
	}
	if header.FormatVersion != FormatVersion {
		return Record{FormatVersion: header.FormatVersion}, fmt.Errorf("%w, version %d", ErrUnknownFormat, header.FormatVersion)
	}
	var r Record
	if json.Unmarshal([]byte(body), &r) != nil {
		return Record{}, errNoRecord
	}
	r.Summary, r.History = r.bounded(), r.History[max(len(r.History)-maxHistory, 0):]
	for i, event := range r.History {
		r.History[i].State, r.History[i].Change = Printable(event.State), Printable(event.Change)
	}
	return r, nil
}

var errNoRecord = errors.New("its BODY is not a record")

func (s Summary) bounded() Summary {
	s.Name, s.Namespace, s.State, s.Reason = Printable(s.Name), Printable(s.Namespace), Printable(s.State), Printable(s.Reason)
	s.Management, s.KubernetesVersion, s.TalosVersion = Printable(s.Management), Printable(s.KubernetesVersion), Printable(s.TalosVersion)
	s.Networks = firstOf(s.Networks, maxNetworks, Printable)
	s.Groups = firstOf(s.Groups, maxGroups, func(g Group) Group { return Group{Printable(g.Name), Printable(g.Role), g.Size} })
	s.ControlPlaneVMs = firstOf(s.ControlPlaneVMs, maxVMs, func(id int) int { return id })
	return s
}

func firstOf[T any](items []T, limit int, clean func(T) T) (kept []T) {
	for _, item := range items[:min(len(items), limit)] {
		kept = append(kept, clean(item))
	}
	return kept
}

// Printable shortens text, and drops the characters that steer a terminal or reorder a line.
func Printable[T ~string](text T) T {
	return T(fmt.Sprintf("%.*s", maxText, strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return -1
		}
		return r
	}, string(text))))
}
