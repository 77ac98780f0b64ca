package opennebula

import (
	"net/http/httptest"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/sandbox/factory"
)

const (
	allocateImage = "one.image.allocate"
	updateImage   = "one.image.update"
)

func (r *rig) startFactory() string {
	server := httptest.NewServer(factory.New())
	r.t.Cleanup(server.Close)
	return server.URL
}

func (r *rig) linuxSource() infrav1.OpenNebulaImageSource {
	return infrav1.OpenNebulaImageSource{URL: r.startFactory() + factory.LinuxImagePath}
}

// neighbour is another management cluster on the same OpenNebula user.
func (r *rig) neighbour() *rig {
	return startRig(r.t, func(other *rig) { other.cloud = r.cloud })
}

func (r *rig) machineFrom(name string, source infrav1.OpenNebulaImageSource, adjust ...func(*infrav1.OpenNebulaMachine, *clusterv1.Machine)) *infrav1.OpenNebulaMachine {
	return r.addMachine(name, append(adjust, func(m *infrav1.OpenNebulaMachine, _ *clusterv1.Machine) { m.Spec.Image = &source })...)
}

// templateFrom stands for a pool, which keeps its image while it has no machine.
func (r *rig) templateFrom(source infrav1.OpenNebulaImageSource) *infrav1.OpenNebulaMachineTemplate {
	template := &infrav1.OpenNebulaMachineTemplate{ObjectMeta: r.meta("pool")}
	settings := &template.Spec.Template.Spec
	settings.Image, settings.VCPU, settings.Memory = &source, 1, quantity("1Gi")
	r.create(template)
	return template
}

func (r *rig) imageObjects() []infrav1.OpenNebulaImage {
	var list infrav1.OpenNebulaImageList
	r.Expect(env.Client.List(r.t.Context(), &list, client.InNamespace(r.namespace))).To(Succeed())
	return list.Items
}

func (r *rig) onlyImageObject() *infrav1.OpenNebulaImage {
	r.t.Helper()
	var images []infrav1.OpenNebulaImage
	r.Eventually(func() []infrav1.OpenNebulaImage { images = r.imageObjects(); return images }).Should(HaveLen(1))
	return &images[0]
}

// remove deletes machines, and waits until their VMs are gone.
func (r *rig) remove(objects ...client.Object) {
	r.t.Helper()
	r.delete(objects...)
	r.awaitRemoval(objects...)
}

func (r *rig) awaitNoImageObjects() {
	r.t.Helper()
	r.Eventually(r.imageObjects).Should(BeEmpty())
}

// underTalos gives the Cluster an OmniControlPlane whose machines run v1.12.6.
func (r *rig) underTalos() client.Object {
	controlPlane := &unstructured.Unstructured{}
	r.Expect(yaml.Unmarshal([]byte(`{apiVersion: controlplane.cluster.x-k8s.io/v1alpha1, kind: OmniControlPlane, metadata: {name: cp}, spec: {
		connectionRef: {name: omni}, version: v1.34.3, talos: {version: v1.13.0},
		machineTemplate: {spec: {infrastructureRef: {apiGroup: example.com, kind: T, name: t}}}}}`), controlPlane)).To(Succeed())
	controlPlane.SetNamespace(r.namespace)
	r.create(controlPlane)
	r.runTalos(controlPlane, "v1.12.6")
	r.patch(r.cluster, `{"spec":{"controlPlaneRef":{"apiGroup":"controlplane.cluster.x-k8s.io","kind":"OmniControlPlane","name":"cp"}}}`)
	return controlPlane
}

func (r *rig) runTalos(controlPlane client.Object, version string) {
	patch := client.RawPatch("application/merge-patch+json", []byte(`{"status":{"talosVersions":[{"version":"`+version+`","replicas":1}]}}`))
	r.Expect(env.Client.Status().Patch(r.t.Context(), controlPlane, patch)).To(Succeed())
}
