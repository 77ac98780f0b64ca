package omnitemplate

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	"github.com/omnebula/omnebula/internal/omni"
)

// The IDs are a stored format: changing one would remove and recreate that resource in every cluster.
func TestANewClusterIsWrittenInOrderUnderStableIDs(t *testing.T) {
	cluster := sample()
	cluster.Settings.AllowSchedulingOnControlPlanes = true
	cluster.CA = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"
	NewWithT(t).Expect(describe(owner.Diff(resourcesOf(t, cluster), &omni.Cache{}).Changes)).To(Equal([]string{
		"create Cluster team_prod",
		"create ExtensionsConfiguration schematic-" + secondID,
		"create ConfigPatch 100-cluster-team_prod.omnebula.scheduling",
		"create ConfigPatch 100-cluster-team_prod.omnebula.trust",
		"create ConfigPatch 400-cluster-team_prod.one",
		"create ConfigPatch 400-cluster-team_prod.two",
		"create ConfigPatch 899-cm-" + firstID + ".omnebula.provider-id",
		"create ConfigPatch 000-cm-" + secondID + "-install-disk",
		"create ConfigPatch 899-cm-" + secondID + ".omnebula.provider-id",
		"create MachineSet team_prod-control-planes",
		"create MachineSet team_prod-workers_md-0",
		"create MachineSetNode " + firstID,
		"create MachineSetNode " + secondID,
		"create KernelArgs " + secondID,
	}))
}

func TestTheOrderOfListsChangesNothing(t *testing.T) {
	reordered := sample()
	slices.Reverse(reordered.Nodes)
	slices.Reverse(reordered.Settings.Patches)
	want, _ := Render(sample())
	NewWithT(t).Expect(Render(reordered)).To(Equal(want))
}

func randomText(random *rand.Rand, pieces []string, most int) string {
	var text strings.Builder
	for range 1 + random.IntN(most) {
		text.WriteString(pieces[random.IntN(len(pieces))])
	}
	return text.String()
}

func TestUsersTextArrivesAsTyped(t *testing.T) {
	g, random := NewWithT(t), rand.New(rand.NewPCG(1, 2))
	pieces := []string{"no", "0123", "1e3", " ", "#", ": ", "\n", "\n---\n", "\t", `"`, "'", `\`, "{a: 1}", "$x", "é", "😀", "file: /etc/passwd", "|", "&a", "*"}
	for range 300 {
		text := randomText(random, pieces, 6)
		inline, err := json.Marshal(map[string]map[string]map[string]string{"machine": {"nodeAnnotations": {"note": text}}})
		g.Expect(err).NotTo(HaveOccurred())
		cluster := sample()
		cluster.Nodes[0].ProviderID = text
		cluster.Settings.Patches = []bootstrapv1.Patch{jsonPatch("note", string(inline))}
		actual := synced(t, cluster)

		var got struct {
			Machine struct {
				NodeAnnotations map[string]string
				Kubelet         struct{ ExtraConfig map[string]string }
			}
		}
		for _, id := range []string{"400-cluster-team_prod.note", "899-cm-" + firstID + ".omnebula.provider-id"} {
			g.Expect(yaml.Unmarshal([]byte(dataOf(t, actual, id)), &got)).To(Succeed())
		}
		g.Expect(got.Machine.NodeAnnotations).To(Equal(map[string]string{"note": text}))
		g.Expect(got.Machine.Kubelet.ExtraConfig).To(Equal(map[string]string{"providerID": text}))
	}
}

func TestDefaultNamesNeverCollide(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	words := []string{"a", "workers", "control", "planes"}
	name := func(joints ...string) string {
		text := words[random.IntN(len(words))]
		for range random.IntN(3) {
			text += joints[random.IntN(len(joints))] + words[random.IntN(len(words))]
		}
		return text
	}
	owners := map[string]string{}
	claim := func(id, by string) {
		if other, taken := owners[id]; taken && other != by {
			t.Fatalf("%s and %s are both %s", other, by, id)
		}
		owners[id] = by
	}
	for range 100_000 {
		namespace, cluster, deployment := name("-"), name("-", "."), name("-", ".")
		omniName, who := ClusterName(namespace, cluster), namespace+"/"+cluster
		claim("cluster "+omniName, who)
		claim(SetID(omniName, ControlPlaneSet), who+" control plane")
		claim(SetID(omniName, WorkerSet("")), who+" loose workers")
		claim(SetID(omniName, WorkerSet(deployment)), who+"/"+deployment)
	}
}
