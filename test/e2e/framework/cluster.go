package framework

import (
	"context"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
)

// Cluster is a workload cluster made from the shipped template.
type Cluster struct {
	Namespace, Name string
	// Manifest may be edited before it is applied.
	Manifest Manifest

	sandbox *Sandbox
}

// NewCluster renders a cluster for a new namespace, and does not apply it.
func (s *Sandbox) NewCluster(ctx context.Context, name string, size Size, variables ...string) *Cluster {
	GinkgoHelper()
	c := s.Cluster(s.NewNamespace(ctx, name), name)
	c.Manifest = s.Render(ctx, c.Namespace, name, size, variables...)
	DeferCleanup(s.Delete, c.Manifest)
	return c
}

// CreateCluster renders and applies a cluster, and waits until it is available.
func (s *Sandbox) CreateCluster(ctx context.Context, name string, size Size) *Cluster {
	GinkgoHelper()
	c := s.NewCluster(ctx, name, size)
	c.Apply(ctx)
	c.WaitAvailable(ctx, size)
	return c
}

// Cluster refers to a cluster that something else creates.
func (s *Sandbox) Cluster(namespace, name string) *Cluster {
	return &Cluster{Namespace: namespace, Name: name, sandbox: s}
}

// Apply applies the whole manifest.
func (c *Cluster) Apply(ctx context.Context) {
	GinkgoHelper()
	Expect(c.sandbox.Apply(ctx, c.Manifest)).To(Succeed())
}

// Delete deletes the Cluster object alone, and waits until it is gone.
func (c *Cluster) Delete(ctx context.Context) {
	GinkgoHelper()
	Expect(c.sandbox.Client.Delete(ctx, c.Object())).To(Succeed())
	Eventually(ctx, c.sandbox.Exists).WithArguments(c.Object()).Should(BeFalse(), "the Cluster still exists")
}

// Object names the Cluster. Like the other objects that a Cluster names, it is empty until it is read.
func (c *Cluster) Object() *clusterv1.Cluster {
	return &clusterv1.Cluster{ObjectMeta: c.meta(c.Name)}
}

// ControlPlane names the OmniControlPlane.
func (c *Cluster) ControlPlane() *controlplanev1.OmniControlPlane {
	return &controlplanev1.OmniControlPlane{ObjectMeta: c.meta(c.Name)}
}

// Deployment names the template's MachineDeployment.
func (c *Cluster) Deployment() *clusterv1.MachineDeployment {
	return &clusterv1.MachineDeployment{ObjectMeta: c.meta(c.Name + "-md-0")}
}

// Secret names a Secret of the cluster's namespace.
func (c *Cluster) Secret(name string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: c.meta(name)}
}

func (c *Cluster) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: c.Namespace, Name: name}
}

// EditControlPlane changes the OmniControlPlane in the management cluster.
func (c *Cluster) EditControlPlane(ctx context.Context, change func(*controlplanev1.OmniControlPlaneSpec)) {
	GinkgoHelper()
	controlPlane := c.ControlPlane()
	c.sandbox.Edit(ctx, controlPlane, func() { change(&controlPlane.Spec) })
}

// SetPaused pauses or resumes the cluster.
func (c *Cluster) SetPaused(ctx context.Context, paused bool) {
	GinkgoHelper()
	cluster := c.Object()
	c.sandbox.Edit(ctx, cluster, func() { cluster.Spec.Paused = &paused })
}

// Scale sets the replicas of the control plane and of the MachineDeployment, through their scale subresources.
func (c *Cluster) Scale(ctx context.Context, size Size) error {
	for object, replicas := range map[client.Object]int32{c.ControlPlane(): size.ControlPlane, c.Deployment(): size.Workers} {
		patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec": {"replicas": %d}}`, replicas))
		if err := c.sandbox.Client.SubResource("scale").Patch(ctx, object, patch, client.WithSubResourceBody(&autoscalingv1.Scale{})); err != nil {
			return err
		}
	}
	return nil
}

// Machines returns the cluster's Machines.
func (c *Cluster) Machines(ctx context.Context) []clusterv1.Machine {
	GinkgoHelper()
	list := &clusterv1.MachineList{}
	Expect(c.sandbox.Client.List(ctx, list, client.InNamespace(c.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: c.Name})).To(Succeed())
	return list.Items
}

// Describe returns what `clusterctl describe cluster` prints, with its wrapped lines joined.
func (c *Cluster) Describe(ctx context.Context) (string, error) {
	text, err := c.sandbox.Clusterctl(ctx, nil, "describe", "cluster", c.Name, "--namespace", c.Namespace)
	return strings.Join(strings.Fields(strings.ReplaceAll(text, "│", "")), " "), err
}
