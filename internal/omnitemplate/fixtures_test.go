package omnitemplate

import (
	"encoding/json"
	"testing"

	"github.com/cosi-project/runtime/pkg/resource"
	. "github.com/onsi/gomega"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/omni"
)

const (
	firstID  = "11111111-1111-4111-8111-111111111111"
	secondID = "22222222-2222-4222-8222-222222222222"
)

var owner = Owner{Cluster: "team_prod", Mark: "omnebula/v1/test"}

func jsonPatch(name, inline string) bootstrapv1.Patch {
	return bootstrapv1.Patch{Name: name, Inline: &apiextensionsv1.JSON{Raw: []byte(inline)}}
}

func textPatch(text string) bootstrapv1.Patch {
	quoted, _ := json.Marshal(text)
	return jsonPatch("p", string(quoted))
}

func labelPatch(name string) bootstrapv1.Patch {
	return jsonPatch(name, `{"machine": {"nodeLabels": {"`+name+`": "yes"}}}`)
}

func sample() Cluster {
	return Cluster{
		Name:              owner.Cluster,
		KubernetesVersion: "v1.34.3",
		Settings: controlplanev1.ClusterSettings{
			Talos:         controlplanev1.Talos{Version: "v1.12.6"},
			TalosSettings: bootstrapv1.TalosSettings{Patches: []bootstrapv1.Patch{labelPatch("one"), labelPatch("two")}},
		},
		Pools: []Pool{{Deployment: "md-0"}},
		Nodes: []Node{
			{ID: firstID, Machine: "cp", Set: ControlPlaneSet, ProviderID: "one://1"},
			{ID: secondID, Machine: "worker", Set: WorkerSet("md-0"), ProviderID: "one://2", Config: bootstrapv1.OmniConfigSpec{
				Install:       bootstrapv1.Install{Disk: "/dev/vda"},
				TalosSettings: bootstrapv1.TalosSettings{SystemExtensions: []string{}, KernelArgs: []string{"console=ttyS0"}},
			}},
		},
	}
}

func resourcesOf(t *testing.T, cluster Cluster) []resource.Resource {
	t.Helper()
	template, err := Render(cluster)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	resources, err := template.Resources()
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return resources
}

// synced returns an Omni that holds the cluster.
func synced(t *testing.T, cluster Cluster) *omni.Cache {
	t.Helper()
	actual := &omni.Cache{}
	apply(actual, owner.Diff(resourcesOf(t, cluster), actual).Changes)
	return actual
}

func apply(actual *omni.Cache, changes []Change) {
	for _, change := range changes {
		if change.Verb == Teardown {
			actual.Remove(change.Resource.Metadata())
		} else {
			actual.Put(change.Resource)
		}
	}
}

func describe(changes []Change) []string {
	var lines []string
	for _, change := range changes {
		lines = append(lines, change.String())
	}
	return lines
}

func dataOf(t *testing.T, actual omni.Reader, id string) string {
	t.Helper()
	data, err := omni.Get[*omnires.ConfigPatch](actual, id).TypedSpec().Value.GetUncompressedData()
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return string(data.Data())
}
