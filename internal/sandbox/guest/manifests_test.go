package guest_test

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/siderolabs/omni/client/api/omni/specs"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/omnebula/omnebula/internal/sandbox/omni/omnitest"
)

func TestManifestsReachTheCluster(t *testing.T) {
	r, g := startCluster(t), NewWithT(t)
	configMaps := r.throughProxy("system:masters").CoreV1().ConfigMaps("default")
	holding := func(name, value string) func(*omnires.KubernetesManifestGroup) {
		return func(group *omnires.KubernetesManifestGroup) {
			const object = "apiVersion: v1\nkind: ConfigMap\nmetadata: {namespace: default, name: %s, labels: {test: a}}\ndata: {key: %s}\n"
			must(t, group.TypedSpec().Value.SetUncompressedData(fmt.Appendf(nil, object, name, value)))
		}
	}
	add := func(id string, mode specs.KubernetesManifestGroupSpec_Mode) *omnires.KubernetesManifestGroup {
		group := omnires.NewKubernetesManifestGroup(id)
		group.Metadata().Labels().Set(omnires.LabelCluster, "c")
		group.TypedSpec().Value.Mode = mode
		holding(id, "first")(group)
		r.create(group)
		return group
	}
	await := func(want map[string]string) {
		t.Helper()
		g.Eventually(func(g Gomega) {
			list, err := configMaps.List(t.Context(), metav1.ListOptions{LabelSelector: "test"})
			g.Expect(err).NotTo(HaveOccurred())
			values := map[string]string{}
			for _, item := range list.Items {
				values[item.Name] = item.Data["key"]
			}
			g.Expect(values).To(Equal(want))
		}, "90s", "100ms").Should(Succeed())
	}

	once, full := add("a-once", specs.KubernetesManifestGroupSpec_ONE_TIME), add("b-full", specs.KubernetesManifestGroupSpec_FULL)
	await(map[string]string{"a-once": "first", "b-full": "first"})
	must(t, omnitest.Edit(t, r.omni.State(), once, holding("a-once", "second")))
	must(t, omnitest.Edit(t, r.omni.State(), full, holding("renamed", "second")))
	await(map[string]string{"a-once": "first", "renamed": "second"})
	r.teardown(once)
	r.teardown(full)
	await(map[string]string{"a-once": "first"})
}
