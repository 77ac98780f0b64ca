package omni

import (
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/testenv"
)

var env *testenv.Environment

func TestMain(m *testing.M) {
	os.Exit(testenv.Run(m, &env, infrav1.AddToScheme, controlplanev1.AddToScheme))
}

func TestSchema(t *testing.T) {
	namespace := env.Namespace(t)
	expand := strings.NewReplacer("$A", idA, "$B", idB, "$CAPITAL_A", strings.ToUpper(idA)).Replace
	const listed = "hosts: [{id: $A, install: {disk: /dev/sda}}, {id: $B}], reservedID: $A"
	for _, test := range []struct{ spec, edit, refusal string }{
		{spec: "machineID: $CAPITAL_A, providerID: 'one://5'", edit: "reservedID: $A"},
		{spec: "", refusal: "exactly one of"},
		{spec: "machineClass: a, selector: b", refusal: "exactly one of"},
		{spec: "selector: ' '", refusal: "spec.selector"},
		{spec: "machineID: node-1", refusal: "spec.machineID"},
		{spec: "hosts: [{id: $A}, {id: $CAPITAL_A}]", refusal: "each id once"},
		{spec: "machineClass: a, providerID: 'omni://x'", refusal: "only together with machineID"},
		{spec: "machineClass: a, reservedID: $A", edit: "reservedID: $B"},
		{spec: "machineClass: a, reservedID: $A, providerID: x", edit: "reservedID: $B", refusal: "once the host has joined"},
		{spec: "machineID: $A, reservedID: $A", edit: "machineID: $B", refusal: "machineID cannot change"},
		{spec: "machineID: $A, ownerID: x", edit: "ownerID: null", refusal: "ownerID cannot change"},
		{spec: listed, edit: "reservedID: $B"},
		{spec: listed, edit: "hosts: [{id: $A, install: {disk: /dev/sda}, kernelArgs: [quiet]}, {id: $B, install: {disk: /dev/sdc}}]"},
		{spec: listed, edit: "hosts: [{id: $A}]", refusal: "install.disk cannot change"},
		{spec: listed, edit: "hosts: [{id: $B}]", refusal: "must keep the reserved host"},
	} {
		g, m := NewWithT(t), &unstructured.Unstructured{}
		g.Expect(yaml.Unmarshal([]byte(expand("{kind: OmniMachine, metadata: {generateName: x-}, spec: {"+test.spec+"}}")), m)).To(Succeed())
		m.SetAPIVersion(infrav1.GroupVersion.String())
		m.SetNamespace(namespace)
		err := env.Client.Create(t.Context(), m, client.FieldValidation("Strict"))
		if test.edit != "" {
			g.Expect(err).NotTo(HaveOccurred(), test.spec)
			var patch []byte
			patch, err = yaml.YAMLToJSON([]byte(expand("{spec: {" + test.edit + "}}")))
			g.Expect(err).NotTo(HaveOccurred())
			err = env.Client.Patch(t.Context(), m, client.RawPatch(types.MergePatchType, patch))
		}
		if test.refusal == "" {
			g.Expect(err).NotTo(HaveOccurred(), "%+v", test)
		} else {
			g.Expect(err).To(MatchError(ContainSubstring(test.refusal)), "%+v", test)
		}
	}
}
