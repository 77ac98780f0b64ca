package fanout

import (
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
)

// record lists the clusters that may hold something of an object, by name. A cluster enters it before the first write there.
type record map[string]recorded

type recorded struct {
	// Kubeconfig is kept because the spec may by now name another cluster's.
	Kubeconfig shared.SecretKeyReference `json:"kubeconfig,omitzero"`
}

func recordOf(obj metav1.Object) (record, error) {
	targets := record{}
	text, found := obj.GetAnnotations()[addonsv1.TargetsAnnotation]
	if !found {
		return targets, nil
	}
	if err := json.Unmarshal([]byte(text), &targets); err != nil || targets == nil {
		return nil, fmt.Errorf("the annotation %s is damaged; remove it, and clean up by hand any cluster that is no longer picked", addonsv1.TargetsAnnotation)
	}
	return targets, nil
}

func (r record) writeTo(obj metav1.Object) error {
	if len(r) == 0 {
		delete(obj.GetAnnotations(), addonsv1.TargetsAnnotation)
		return nil
	}
	text, err := json.Marshal(r)
	annotate(obj, addonsv1.TargetsAnnotation, string(text))
	return err
}

func annotate(obj metav1.Object, key, value string) {
	annotations := obj.GetAnnotations()
	if annotations == nil {
		annotations = map[string]string{}
	}
	annotations[key] = value
	obj.SetAnnotations(annotations)
}
