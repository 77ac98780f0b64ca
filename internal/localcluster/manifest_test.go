package localcluster

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestParseManifestIgnoresHowAFileWasSaved(t *testing.T) {
	g, random := NewWithT(t), rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for range 200 {
		var want []string
		text := pick("", "\ufeff") + pick("", "---\n", "# A comment.\n")
		for i := range random.IntN(4) {
			name := fmt.Sprintf("object-%d", i)
			want = append(want, name)
			text += fmt.Sprintf(pick(
				"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: %s\ndata:\n  text: |\n    ---\n",
				"apiVersion: v1\nkind: List\nitems:\n- {apiVersion: v1, kind: ConfigMap, metadata: {name: %s}}\n",
			), name) + pick("---\n", "--- # Next.\n", "---\n\n---\n")
		}
		text = strings.ReplaceAll(strings.TrimSuffix(text, pick("", "\n")), "\n", pick("\n", "\r\n"))

		objects, err := ParseManifest([]byte(text))
		g.Expect(err).NotTo(HaveOccurred(), "%q", text)
		var got []string
		for _, object := range objects {
			got = append(got, object.GetName())
		}
		g.Expect(got).To(Equal(want), "%q", text)
	}
}

func TestParseManifestRefusesWhatIsNoObject(t *testing.T) {
	for _, text := range []string{"just text", "- a list", "kind: [", "apiVersion: v1\nkind: Secret", "items: [1]"} {
		NewWithT(t).Expect(ParseManifest([]byte(text))).Error().To(MatchError(ContainSubstring("document 1")), text)
	}
}
