package offline_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/manifest"
	"github.com/omnebula/omnebula/internal/offline"
)

func TestRenderUsesListedHostsAndPlaceholders(t *testing.T) {
	NewWithT(t).Expect(render(t, prod, false)).To(And(
		ContainSubstring("kind: ControlPlane\nmachines:\n- "+hostA+"\n"),
		ContainSubstring("disk: /dev/sdb"),
		ContainSubstring("omni://"+hostA),
		ContainSubstring("- 00000000-0000-0000-0000-000000000002\nname: workers_md\n"),
		ContainSubstring("stands for a machine that has yet to be made or chosen"),
	))
}

func TestRenderHidesSecretsUnlessAsked(t *testing.T) {
	g := NewWithT(t)
	text := edit(prod,
		"serviceAccountKey: key", `serviceAccountKey: key, username: me, password: hunter2, object: "apiVersion: v1\nkind: Secret\nmetadata: {name: hunter2}"`,
		"# control plane", "manifests: [{name: m, mode: full, valueFrom: {secretKeyRef: {name: omni, key: object}}}]\n"+
			"  registryMirrors: [{registry: docker.io, endpoints: ['https://pulp.example.com'], credentialsSecretRef: {name: omni}}]")
	g.Expect(render(t, text, false)).To(And(Not(ContainSubstring("hunter2")), ContainSubstring("key patch of Secret omni")))
	g.Expect(strings.Count(render(t, text, true), "hunter2")).To(Equal(3))
	g.Expect(render(t, without(text, "Secret"), true)).To(ContainSubstring("key object of Secret omni"))
}

func TestHowManifestsAreWrittenMakesNoDifference(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 6))
	want := render(t, prod, true)
	for range 20 {
		documents := strings.Split(prod, "---\n")
		random.Shuffle(len(documents), func(i, j int) { documents[i], documents[j] = documents[j], documents[i] })
		separators := []string{"---\n", "---\n---\n", "--- #\tnext\n", "...\n---\n", "---\n# empty\n---\n"}
		text := strings.Join(documents, separators[random.IntN(len(separators))])
		for _, habit := range [][2]string{{hostA, strings.ToUpper(hostA)}, {"\nspec:\n", "\nspec:  \n\n"}, {"\n", "\r\n"}} {
			if random.IntN(2) == 0 {
				text = strings.ReplaceAll(text, habit[0], habit[1])
			}
		}
		text = []string{"", "\uFEFF", "---\n"}[random.IntN(3)] + text + []string{"", "---", "\n\n"}[random.IntN(3)]
		NewWithT(t).Expect(render(t, text, true)).To(Equal(want), text)
	}
}

func TestDamagedManifestsAreRenderedOrRefusedAtALine(t *testing.T) {
	g := NewWithT(t)
	random := rand.New(rand.NewPCG(4, 7))
	values := []string{"", " null", " []", " {}", " 1.5", " -1", " yes", " [{}]", " [null]", " x", " {name: 1}", " *a"}
	for range 200 {
		lines := strings.Split(prod, "\n")
		i := random.IntN(len(lines))
		if key, _, found := strings.Cut(lines[i], ":"); found && random.IntN(4) > 0 {
			lines[i] = key + ":" + values[random.IntN(len(values))]
		} else {
			lines[i] = ""
		}
		text := strings.Join(lines, "\n")
		documents, problems := manifest.Parse("f", []byte(text))
		manifests, err := offline.Load(t.Context(), documents, offline.Options{Namespace: "default"})
		g.Expect(err).NotTo(HaveOccurred())
		problems = append(problems, manifests.Problems...)
		for _, problem := range problems {
			g.Expect(problem.Position.Line).To(And(BeNumerically(">", 0), BeNumerically("<=", len(lines))), text)
		}
		for _, cluster := range manifests.Clusters {
			if problems.Err() == nil {
				g.Expect(cluster.Render(false)).NotTo(ContainSubstring("hunter2"), text)
			}
		}
	}
}
