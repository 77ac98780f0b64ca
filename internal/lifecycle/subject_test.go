package lifecycle

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/profile"
)

// The tables of the decisions start from one cluster, web, and alter it.
type alteration = func(*subject)

var generalClass = sync.OnceValues(func() (*clusterv1.ClusterClass, error) {
	p, err := profile.Shipped("general")
	if err != nil {
		return nil, err
	}
	objects, err := p.Build(context.Background(), "team")
	if err != nil {
		return nil, err
	}
	class := &clusterv1.ClusterClass{}
	return class, runtime.DefaultUnstructuredConverter.FromUnstructured(objects[len(objects)-1].Object, class)
})

// web is a settled cluster of the family general at v1.34.3: standalone, with the groups apps (3 small) and gpu (1 large).
func web(t *testing.T, alterations ...alteration) *subject {
	t.Helper()
	g := NewWithT(t)
	class, err := generalClass()
	g.Expect(err).NotTo(HaveOccurred())
	s := &subject{controlPlane: &controlplanev1.OmniControlPlane{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "web"}}}
	s.useClass(class.DeepCopy())
	s.family.Networks = []string{"private", "public"}
	s.family.profile.KubernetesVersions = []string{"v1.33.1", "v1.34.1", "v1.34.3", "v1.34.5", "v1.35.0", "v1.36.0"}
	s.cluster, err = s.family.newCluster(CreateClusterRequest{
		Name: "web", Kubernetes: "v1.34.3", PublicNetwork: "public", PrivateNetwork: "private",
		NodeGroups: []CreateNodeGroupRequest{{Name: "apps", Count: count(3)}, {Name: "gpu", Flavour: "large"}},
	})
	g.Expect(err).NotTo(HaveOccurred())
	s.controlPlane.Spec.Replicas, s.controlPlane.Spec.Version, s.controlPlane.Spec.Talos.Version = count(1), "v1.34.3", "v1.12.6"
	for _, entry := range s.cluster.Spec.Topology.Workers.MachineDeployments {
		deployment := clusterv1.MachineDeployment{ObjectMeta: metav1.ObjectMeta{
			Namespace: "team", Name: "web-" + entry.Name,
			Labels: map[string]string{clusterv1.ClusterTopologyOwnedLabel: "", clusterv1.ClusterTopologyMachineDeploymentNameLabel: entry.Name},
		}}
		deployment.Spec.Replicas, deployment.Spec.Template.Spec.Version = entry.Replicas, "v1.34.3"
		s.deployments = append(s.deployments, deployment)
	}
	for _, alter := range alterations {
		alter(s)
	}
	return s
}

func count(n int32) *int32 { return &n }

func gpuEntry(s *subject) *clusterv1.MachineDeploymentTopology {
	return &s.cluster.Spec.Topology.Workers.MachineDeployments[1]
}

// plain takes the topology away. web-apps then follows the cluster in place, and web-gpu keeps a version of its own.
func plain(s *subject) {
	s.cluster.Spec.Topology, s.class, s.family, s.whyNoFamily = clusterv1.Topology{}, nil, nil, "it has no topology"
	s.deployments[0].Labels, s.deployments[1].Labels, s.deployments[0].Spec.Template.Spec.Version = nil, nil, ""
}

func foreignClass(s *subject) {
	s.family, s.whyNoFamily = nil, "its class was not built from a profile"
}

func kubeadm(s *subject) {
	s.controlPlane = nil
	s.cluster.Spec.ControlPlaneRef = clusterv1.ContractVersionedObjectReference{APIGroup: "controlplane.cluster.x-k8s.io", Kind: "KubeadmControlPlane", Name: "web"}
	if s.class != nil {
		s.class.Spec.ControlPlane.TemplateRef.Kind = "KubeadmControlPlaneTemplate"
	}
}

func gpuHeld(s *subject)   { setHeld(gpuEntry(s), true) }
func gpuBehind(s *subject) { s.deployments[1].Spec.Template.Spec.Version = "v1.33.1" }

func gpuAutoscaled(s *subject) {
	s.deployments[1].Annotations = map[string]string{clusterv1.AutoscalerMinSizeAnnotation: "0", clusterv1.AutoscalerMaxSizeAnnotation: "5"}
	if s.hasTopology() {
		gpuEntry(s).Replicas = nil
	}
}

func noGroups(s *subject) {
	s.cluster.Spec.Topology.Workers.MachineDeployments, s.deployments = nil, nil
}

// outcome is what a table expects of a decision: a refusal, or words and manifests.
type outcome struct {
	reason Reason
	field  string
	valid  []string
	// says is part of the refusal, or of the plan's words.
	says                   string
	destructive, unchanged bool
	// has and lacks are about the manifests.
	has, lacks string
}

func (want outcome) check(t *testing.T, c *change, err error) {
	t.Helper()
	g := NewWithT(t)
	if want.reason != "" {
		want.checkRefusal(g, err)
		return
	}
	g.Expect(err).NotTo(HaveOccurred())
	p, err := (&Service{}).planOf(c)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(strings.Join(slices.Concat([]string{p.Summary}, p.Effects, p.Warnings), "\n")).To(ContainSubstring(want.says))
	g.Expect(p.Destructive).To(Equal(want.destructive), "destructive")
	g.Expect(p.Unchanged).To(Equal(want.unchanged), "unchanged")
	text := strings.Join(strings.Fields(p.Manifests), " ")
	g.Expect(text).To(ContainSubstring(want.has))
	if want.lacks != "" {
		g.Expect(text).NotTo(ContainSubstring(want.lacks))
	}
}

func (want outcome) checkRefusal(g Gomega, err error) {
	refusal, ok := errors.AsType[*Error](err)
	g.ExpectWithOffset(1, ok).To(BeTrue(), "not a refusal: %v", err)
	g.ExpectWithOffset(1, refusal.Message).To(ContainSubstring(want.says))
	g.ExpectWithOffset(1, []string{string(refusal.Reason), refusal.Field}).To(Equal([]string{string(want.reason), want.field}), refusal.Message)
	g.ExpectWithOffset(1, refusal.Valid).To(Equal(want.valid), refusal.Message)
	for _, value := range want.valid {
		g.ExpectWithOffset(1, refusal.Message).To(ContainSubstring(value))
	}
}
