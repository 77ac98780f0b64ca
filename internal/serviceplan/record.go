package serviceplan

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	utiljson "k8s.io/apimachinery/pkg/util/json"
)

const (
	recordVersion = 1
	seedBytes     = 32
)

// Record is what an instance must remember: the seed of its random values, and the values that it has accepted.
// It is as secret as the passwords in it.
type Record struct {
	stored storedRecord
}

type storedRecord struct {
	Version int    `json:"version"`
	Seed    []byte `json:"seed"`
	// Values has null for a parameter that was accepted without a value.
	Values map[string]any `json:"values,omitempty"`
	// Passwords are kept apart, so that a version which gives a key another type cannot show one.
	Passwords map[string]any `json:"passwords,omitempty"`
	// InstanceIDs has the ID behind each value of the type Resource.
	InstanceIDs map[string]string `json:"instanceIDs,omitempty"`
}

// NewRecord returns the record of a new instance. For an instance that has run, it would change every random value.
func NewRecord() Record {
	seed := make([]byte, seedBytes)
	// It never fails.
	_, _ = rand.Read(seed)
	return Record{storedRecord{Version: recordVersion, Seed: seed}}
}

// ParseRecord reads what Marshal wrote.
func ParseRecord(data []byte) (Record, error) {
	var stored storedRecord
	// The decoder's error may quote the data.
	err := utiljson.Unmarshal(data, &stored)
	if stored.Version > recordVersion {
		return Record{}, fmt.Errorf("the record has version %d, which a newer Omnebula wrote", stored.Version)
	}
	if err != nil || stored.Version != recordVersion || len(stored.Seed) != seedBytes {
		return Record{}, errors.New("the record is damaged")
	}
	return Record{stored}, nil
}

// Marshal returns the record as JSON. Equal records give equal bytes.
func (r Record) Marshal() []byte {
	// The values came from JSON.
	data, _ := json.Marshal(r.stored)
	return data
}

// String keeps the content out of logs.
func (Record) String() string { return hidden }

// clone returns a record that can be written to.
func (r Record) clone() Record {
	r.stored.Values, r.stored.Passwords, r.stored.InstanceIDs = writable(r.stored.Values), writable(r.stored.Passwords), writable(r.stored.InstanceIDs)
	return r
}

func writable[V any](m map[string]V) map[string]V {
	clone := map[string]V{}
	maps.Copy(clone, m)
	return clone
}

func (r Record) section(p *parameter) map[string]any {
	if p.kind().Confidential() {
		return r.stored.Passwords
	}
	return r.stored.Values
}
