package openchami

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
)

func TestMachineSchema(t *testing.T) {
	t.Parallel()
	namespace := env.Namespace(t)
	const pool = "nodeSelector: {role: Compute}"
	at := func(stage string) string {
		return pool + ", providerID: 'openchami://x1c0s0b0n0/a', allocation: {xname: x1c0s0b0n0, stage: " + stage + "}"
	}
	for _, tc := range []struct{ spec, edit, refusal string }{
		{spec: "nodeSelector: {xnames: [x1000c0s0b0n0]}, bootNetwork: 10.0.0.0/8"},
		{spec: "nodeSelector: {architecture: amd64}", refusal: "whole inventory"},
		{spec: "nodeSelector: {groups: [Compute]}", refusal: "nodeSelector.groups"},
		{spec: "nodeSelector: {xnames: [nid0001]}", refusal: "nodeSelector.xnames"},
		{spec: pool + ", bootNetwork: 10.0.0.1", refusal: "must be a network"},
		{spec: pool + ", cloudInit: {}", refusal: "exposure"},
		{spec: pool + ", providerID: 'openchami://x1c0s0b0n0/a'", refusal: "use nodeSelector.xnames"},
		{spec: pool + ", ownerID: a", edit: "ownerID: null", refusal: "ownerID cannot change"},
		{spec: pool + ", allocation: {xname: x1c0s0b0n0, stage: Claimed}", edit: "allocation: null"},
		{spec: at("Starting"), edit: "allocation: {stage: Joined}"},
		{spec: at("Starting"), edit: "allocation: {stage: Claimed}", refusal: "cannot go back"},
		{spec: at("Joined"), edit: "allocation: {stage: Started}", refusal: "cannot go back"},
		{spec: at("Started"), edit: "allocation: {xname: x2c0s0b0n0}", refusal: "xname cannot change"},
		{spec: at("Started"), edit: "allocation: null", refusal: "xname cannot change"},
		{spec: at("Started") + ", connectionRef: {name: a}", edit: "connectionRef: {name: b}", refusal: "connectionRef cannot change"},
	} {
		g, m := NewWithT(t), &infrav1.OpenCHAMIMachine{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, GenerateName: "m-"}}
		g.Expect(yaml.UnmarshalStrict([]byte("{boot: {kernel: 'http://a.invalid/k'}, "+tc.spec+"}"), &m.Spec)).To(Succeed())
		err := env.Client.Create(t.Context(), m)
		if tc.edit != "" {
			g.Expect(err).NotTo(HaveOccurred())
			var edit []byte
			edit, err = yaml.YAMLToJSON([]byte("spec: {" + tc.edit + "}"))
			g.Expect(err).NotTo(HaveOccurred())
			err = env.Client.Patch(t.Context(), m, merging(string(edit)))
		}
		if tc.refusal == "" {
			g.Expect(err).NotTo(HaveOccurred(), "%+v", tc)
		} else {
			g.Expect(err).To(MatchError(ContainSubstring(tc.refusal)), "%+v", tc)
		}
	}
}
