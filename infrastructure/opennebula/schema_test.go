package opennebula

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
)

func applySpec(t *testing.T, namespace, kind, spec string) (*unstructured.Unstructured, error) {
	t.Helper()
	obj := &unstructured.Unstructured{}
	manifest := fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {namespace: %s, generateName: x-}, spec: {%s}}", infrav1.GroupVersion, kind, namespace, spec)
	if err := yaml.Unmarshal([]byte(manifest), obj); err != nil {
		t.Fatal(err)
	}
	return obj, env.Client.Create(t.Context(), obj, client.FieldValidation("Strict"))
}

func editSpec(t *testing.T, obj client.Object, spec string) error {
	t.Helper()
	patch, err := yaml.YAMLToJSON([]byte("{spec: {" + spec + "}}"))
	if err != nil {
		t.Fatal(err)
	}
	return env.Client.Patch(t.Context(), obj, client.RawPatch(types.MergePatchType, patch), client.DryRunAll)
}

// expectRefusal wants no error if refusal is empty.
func expectRefusal(t *testing.T, what string, err error, refusal string) {
	t.Helper()
	if (err == nil) != (refusal == "") || (err != nil && !strings.Contains(err.Error(), refusal)) {
		t.Errorf("%s: got %v, want %q", what, err, refusal)
	}
}

func TestSchemaOfMachineSettings(t *testing.T) {
	t.Parallel()
	namespace := env.Namespace(t)
	const base = "template: {id: 0}, "
	for spec, refusal := range map[string]string{
		"template: {name: base}":                       "",
		"image: {id: 0}, vcpu: 1, memory: 64Mi":        "",
		"image: {name: a}, cpu: 2, memory: 4294967296": "",
		base + `cpu: "0.5", diskSize: 20G`:             "",
		base + "networks: [{name: a}, {id: 0}]":        "",
		"vcpu: 1, memory: 1Gi":                         "set image",
		"image: {id: 0}, vcpu: 1":                      "set memory",
		"image: {id: 0}, memory: 1Gi":                  "set cpu or vcpu",
		"template: {}":                                 "exactly one of name and id",
		base + "image: {id: 1, name: a}":               "exactly one of name, id",
		base + "networks: [{}]":                        "exactly one of name and id",
		base + "cpu: 0":                                "between 10m and 1024",
		base + "cpu: 2Gi":                              "between 10m and 1024",
		base + "memory: 4096":                          "give a unit",
		base + "memory: 65Ti":                          "between 64Mi and 64Ti",
		base + "diskSize: 20":                          "give a unit",
		base + "diskSize: 2Pi":                         "between 64Mi and 1Pi",
	} {
		_, err := applySpec(t, namespace, "OpenNebulaMachine", spec)
		expectRefusal(t, "machine "+spec, err, refusal)
		_, err = applySpec(t, namespace, "OpenNebulaMachineTemplate", "template: {spec: {"+spec+"}}")
		expectRefusal(t, "template "+spec, err, refusal)
	}
	for _, field := range []string{"ownerID: a", `providerID: "one://1"`} {
		_, err := applySpec(t, namespace, "OpenNebulaMachineTemplate", "template: {spec: {"+base+field+"}}")
		expectRefusal(t, "template with "+field, err, "unknown field")
	}
	_, err := applySpec(t, namespace, "OpenNebulaMachine", base+`providerID: "one://x"`)
	expectRefusal(t, "malformed providerID", err, "must have the form")
}

func TestSchemaOfMachineEdits(t *testing.T) {
	t.Parallel()
	namespace := env.Namespace(t)
	mustApply := func(kind, spec string) client.Object {
		obj, err := applySpec(t, namespace, kind, spec)
		if err != nil {
			t.Fatal(err)
		}
		return obj
	}
	const settings = "template: {id: 0}, cpu: 1, memory: 1Gi, networks: [{id: 0}], connectionRef: {name: a}"
	unborn := mustApply("OpenNebulaMachine", settings+", ownerID: a")
	live := mustApply("OpenNebulaMachine", settings+`, ownerID: a, providerID: "one://1"`)
	template := mustApply("OpenNebulaMachineTemplate", "template: {spec: {"+settings+"}}")

	for _, edit := range []string{
		"template: {id: 1}", "image: {id: 1}", "cpu: 2", "cpu: null", "vcpu: 2", "memory: 2Gi", "diskSize: 1Gi", "networks: [{id: 1}]", "networks: null",
	} {
		field, _, _ := strings.Cut(edit, ":")
		expectRefusal(t, "live "+edit, editSpec(t, live, edit), field+" cannot change once the VM exists")
		expectRefusal(t, "unborn "+edit, editSpec(t, unborn, edit), "")
		expectRefusal(t, "template "+edit, editSpec(t, template, "template: {spec: {"+edit+"}}"), "")
	}
	for _, edit := range []string{"ownerID: b", "ownerID: null", `providerID: "one://2"`, "providerID: null", "connectionRef: {name: b}", "connectionRef: null"} {
		expectRefusal(t, edit, editSpec(t, live, edit), "cannot change once it is set")
	}
	expectRefusal(t, "the same amounts, spelled otherwise", editSpec(t, live, "cpu: 1000m, memory: 1024Mi"), "")
}

func TestSchemaOfCluster(t *testing.T) {
	t.Parallel()
	namespace := env.Namespace(t)
	_, err := applySpec(t, namespace, "OpenNebulaCluster", "connectionRef: {name: a}, controlPlaneEndpoint: {host: h}")
	expectRefusal(t, "half an endpoint", err, "set both host and port")
	_, err = applySpec(t, namespace, "OpenNebulaClusterTemplate", "template: {spec: {connectionRef: {name: a}}}")
	expectRefusal(t, "a template", err, "")
	cluster, err := applySpec(t, namespace, "OpenNebulaCluster", "connectionRef: {name: a}, controlPlaneEndpoint: {host: h, port: 6443}")
	expectRefusal(t, "a whole endpoint", err, "")

	expectRefusal(t, "correcting a name", editSpec(t, cluster, "connectionRef: {name: b}"), "")
	provisioned := client.RawPatch(types.MergePatchType, []byte(`{"status":{"initialization":{"provisioned":true}}}`))
	expectRefusal(t, "provisioning", env.Client.Status().Patch(t.Context(), cluster, provisioned), "")
	expectRefusal(t, "changing clouds", editSpec(t, cluster, "connectionRef: {name: b}"), "cannot change once the cluster is provisioned")
}
