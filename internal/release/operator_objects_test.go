package release_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	operatorv1 "sigs.k8s.io/cluster-api-operator/api/v1alpha2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	utilyaml "sigs.k8s.io/cluster-api/util/yaml"

	"github.com/omnebula/omnebula/internal/release"
)

// addon is a provider whose components are a Namespace and a comment.
func addon(comment string) release.Provider {
	return release.Provider{
		Name: "example", Type: clusterctlv1.AddonProviderType, Version: "v1.2.3",
		Components: []byte("apiVersion: v1\nkind: Namespace\nmetadata: {name: example, labels: {a: b}}\n---\n# " + comment + "\n"),
		Files:      map[string][]byte{"metadata.yaml": []byte("kind: Metadata\n")},
	}
}

func TestTheSelectorMatchesOneVersion(t *testing.T) {
	g := NewWithT(t)
	p := addon("")
	built, err := release.OperatorObjects([]release.Provider{p}, release.Fetch{Form: release.FetchSelector})
	g.Expect(err).NotTo(HaveOccurred())
	manifest, err := release.Manifest(built)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(string(manifest)).NotTo(Or(ContainSubstring("status:"), ContainSubstring("{}")))
	objects, err := utilyaml.ToUnstructured(manifest)
	g.Expect(err).NotTo(HaveOccurred())

	g.Expect(ofKind[corev1.Namespace](g, objects, "Namespace")).To(ConsistOf(HaveField("Labels", HaveKeyWithValue("a", "b"))))
	selector := ofKind[operatorv1.AddonProvider](g, objects, "AddonProvider")[0].Spec.FetchConfig.Selector.MatchLabels
	g.Expect(selector).To(HaveKeyWithValue(operatorv1.ConfigMapVersionLabelName, "v1.2.3"))
	g.Expect(ofKind[corev1.ConfigMap](g, objects, "ConfigMap")).To(ConsistOf(And(
		HaveField("Namespace", "example"), HaveField("Labels", selector),
		HaveField("Data", map[string]string{"metadata": "kind: Metadata\n", "components": string(p.Components)}),
	)))
}

func TestComponentsTooLargeForKubectlApplyAreCompressed(t *testing.T) {
	g := NewWithT(t)
	g.Expect(addon(strings.Repeat("a", 240<<10)).ConfigMap()).To(HaveField("BinaryData", BeEmpty()))

	// JSON doubles the quotes, and it is as JSON that kubectl keeps its copy.
	for _, comment := range []string{strings.Repeat(`"`, 130<<10), strings.Repeat("a", 2<<20)} {
		p := addon(comment)
		configMap, err := p.ConfigMap()
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(configMap.Annotations).To(HaveKeyWithValue(operatorv1.CompressedAnnotation, "true"))
		g.Expect(configMap.Data).To(And(HaveLen(1), HaveKey("metadata")))
		r, err := gzip.NewReader(bytes.NewReader(configMap.BinaryData["components"]))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(io.ReadAll(r)).To(Equal(p.Components))
	}
}

func TestComponentsThatOutgrowAConfigMapAreRefused(t *testing.T) {
	g := NewWithT(t)
	noise := make([]byte, 1<<20)
	g.Expect(rand.NewChaCha8([32]byte{}).Read(noise)).To(Equal(len(noise)))
	p := addon(base64.StdEncoding.EncodeToString(noise))
	tooLarge := MatchError(MatchRegexp(`addon-components.yaml of addon-example takes \d+ bytes when compressed, and a ConfigMap holds 1048576`))
	_, err := p.ConfigMap()
	g.Expect(err).To(tooLarge)
	_, err = p.Artifact()
	g.Expect(err).To(tooLarge)
}
