package profile

import (
	"encoding/json"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// Label marks a class that was built from a profile, and its templates. Its value is the family.
	Label = "omnebula.cluster.x-k8s.io/profile"
	// Annotation holds the class's profile as JSON.
	Annotation = "omnebula.cluster.x-k8s.io/profile-v1"
)

// ErrNoProfile is the answer for a ClusterClass that was not built from a profile.
var ErrNoProfile = errors.New("was not built from a profile")

// FromClass returns the profile that a ClusterClass was built from. The class's metadata is enough.
func FromClass(class metav1.Object) (*Profile, error) {
	text, found := class.GetAnnotations()[Annotation]
	if !found {
		return nil, fmt.Errorf("the ClusterClass %s %w", class.GetName(), ErrNoProfile)
	}
	p := &Profile{}
	err := json.Unmarshal([]byte(text), p)
	if err == nil {
		// The class may have been renamed, and a topology names the class.
		faults := p.settle()
		if p.Family = class.GetName(); len(faults) > 0 {
			err = faults[0]
		}
	}
	if err != nil {
		return nil, fmt.Errorf("the ClusterClass %s has a faulty annotation %s; build it again: %w", class.GetName(), Annotation, err)
	}
	return p, nil
}
