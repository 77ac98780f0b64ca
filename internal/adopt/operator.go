package adopt

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/manifest"
)

const operatorGroup = "omni.texashpc.com"

func isOperators(document manifest.Document) bool {
	return document.GroupVersionKind().Group == operatorGroup
}

// operatorSpec holds the fields of omni-cluster-operator's kinds that an Omni template lacks. All others
// are the template's own, and are passed on unread.
type operatorSpec struct {
	ClusterRef struct {
		Name string `json:"name"`
	} `json:"clusterRef"`
	ClusterName   string                      `json:"clusterName"`
	WorkerSetName string                      `json:"workerSetName"`
	MachineID     string                      `json:"machineID"`
	DeletePolicy  controlplanev1.DeletePolicy `json:"deletePolicy"`
	SyncInterval  *metav1.Duration            `json:"syncInterval"`
}

var (
	operatorOnly = []string{
		"clusterRef", "clusterName", "workerSetName", "machineID", "deletePolicy", "syncInterval", "connectionRef", "templateRoot", "suspend",
	}
	operatorKinds = map[string]string{"OmniCluster": "Cluster", "OmniControlPlane": "ControlPlane", "OmniWorkers": "Workers", "OmniMachine": "Machine"}
)

type operatorObject struct {
	manifest.Document
	spec   operatorSpec
	fields map[string]json.RawMessage
}

// omniName is the name that the object's document has in a template.
func (o operatorObject) omniName() string {
	return cmp.Or(o.spec.ClusterName, o.spec.WorkerSetName, o.spec.MachineID, o.Name)
}

// operatorTexts returns the template that the operator makes of a cluster's objects.
func operatorTexts(documents []manifest.Document, cluster string, into *Description) ([]string, error) {
	objects, err := operatorObjects(documents)
	if err != nil {
		return nil, err
	}
	head, err := operatorCluster(objects, cluster)
	if err != nil {
		return nil, err
	}
	into.deletePolicy, into.syncInterval = head.spec.DeletePolicy, head.spec.SyncInterval
	texts := []string{head.templateText()}
	for _, object := range objects {
		if object.Namespace == head.Namespace && object.spec.ClusterRef.Name == head.Name {
			texts = append(texts, object.templateText())
		}
	}
	return texts, nil
}

func operatorObjects(documents []manifest.Document) ([]operatorObject, error) {
	var objects []operatorObject
	for _, document := range documents {
		if !isOperators(document) || operatorKinds[document.Kind] == "" {
			continue
		}
		object := operatorObject{Document: document}
		var raw struct{ Spec json.RawMessage }
		if err := cmp.Or(json.Unmarshal(document.JSON, &raw), json.Unmarshal(raw.Spec, &object.spec), json.Unmarshal(raw.Spec, &object.fields)); err != nil {
			return nil, manifest.Problems{document.At("spec").Errorf("the spec is missing or invalid: %v", err)}.Err()
		}
		if err := misspellings(document, "spec.", raw.Spec).Err(); err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
	return objects, nil
}

func operatorCluster(objects []operatorObject, cluster string) (operatorObject, error) {
	var names []string
	var matches []operatorObject
	for _, object := range objects {
		if object.Kind != "OmniCluster" {
			continue
		}
		names = append(names, object.omniName())
		if cluster == "" || cluster == object.omniName() {
			matches = append(matches, object)
		}
	}
	if len(matches) != 1 {
		return operatorObject{}, fmt.Errorf("name exactly one of the clusters that the files have an OmniCluster for: [%s]", strings.Join(names, ", "))
	}
	return matches[0], nil
}

// templateText returns the object as a template's document, in JSON.
func (o operatorObject) templateText() string {
	fields := map[string]any{"kind": operatorKinds[o.Kind]}
	if o.Kind != "OmniControlPlane" {
		fields["name"] = o.omniName()
	}
	for key, value := range o.fields {
		// The operator drops an empty list, which in a template would mean "none".
		if !slices.Contains(operatorOnly, key) && string(value) != "[]" {
			fields[key] = value
		}
	}
	text, _ := json.Marshal(fields) // It was decoded from JSON.
	return string(text)
}
