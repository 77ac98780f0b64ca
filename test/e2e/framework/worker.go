package framework

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
)

// Worker is a Machine outside any MachineDeployment: its name is known beforehand, and nothing replaces it.
type Worker struct {
	Machine        *clusterv1.Machine
	Infrastructure *infrav1.OpenNebulaMachine
	Config         *bootstrapv1.OmniConfig

	sandbox *Sandbox
}

// NewWorker prepares a worker with the settings of the template's. It may be edited until it is created.
func (c *Cluster) NewWorker(ctx context.Context, name string) *Worker {
	GinkgoHelper()
	template := &infrav1.OpenNebulaMachineTemplate{ObjectMeta: c.Deployment().ObjectMeta}
	Expect(c.sandbox.Client.Get(ctx, client.ObjectKeyFromObject(template), template)).To(Succeed())
	w := &Worker{
		Machine:        &clusterv1.Machine{ObjectMeta: c.meta(name)},
		Infrastructure: &infrav1.OpenNebulaMachine{ObjectMeta: c.meta(name)},
		Config:         &bootstrapv1.OmniConfig{ObjectMeta: c.meta(name)},
		sandbox:        c.sandbox,
	}
	w.Infrastructure.Spec.OpenNebulaMachineSettings = template.Spec.Template.Spec
	w.Machine.Spec = clusterv1.MachineSpec{
		ClusterName: c.Name,
		InfrastructureRef: clusterv1.ContractVersionedObjectReference{
			APIGroup: infrav1.GroupVersion.Group, Kind: "OpenNebulaMachine", Name: name,
		},
		Bootstrap: clusterv1.Bootstrap{ConfigRef: clusterv1.ContractVersionedObjectReference{
			APIGroup: bootstrapv1.GroupVersion.Group, Kind: "OmniConfig", Name: name,
		}},
	}
	return w
}

// AddWorker creates a worker with the settings of the template's, and does not wait for it.
func (c *Cluster) AddWorker(ctx context.Context, name string) *Worker {
	GinkgoHelper()
	w := c.NewWorker(ctx, name)
	w.Create(ctx)
	return w
}

// Create creates the worker's objects.
func (w *Worker) Create(ctx context.Context) {
	GinkgoHelper()
	DeferCleanup(func(ctx context.Context) {
		// A fault that a failed spec left behind would hold the deletion up.
		w.sandbox.ClearFaults(ctx)
		w.Delete(ctx)
		w.WaitGone(ctx)
	})
	for _, object := range w.objects() {
		Expect(w.sandbox.Client.Create(ctx, object)).To(Succeed())
	}
}

// Delete deletes the Machine, and does not wait.
func (w *Worker) Delete(ctx context.Context) {
	GinkgoHelper()
	Expect(client.IgnoreNotFound(w.sandbox.Client.Delete(ctx, w.Machine))).To(Succeed())
}

// WaitAvailable waits until Cluster API calls the Machine available.
func (w *Worker) WaitAvailable(ctx context.Context) {
	GinkgoHelper()
	Eventually(ctx, w.sandbox.Condition(w.Machine, clusterv1.MachineAvailableCondition)).Should(BeTrueCondition())
	// Core writes a Machine's conditions first, then its spec, and the rest of its status last.
	Eventually(ctx, func(g Gomega) {
		g.Expect(w.sandbox.Exists(ctx, w.Machine)).To(BeTrue())
		g.Expect(w.Machine.Spec.ProviderID).NotTo(BeEmpty())
		g.Expect(w.Machine.Status.NodeRef.Name).NotTo(BeEmpty())
	}).Should(Succeed())
}

// WaitGone waits until all of the worker's objects are gone.
func (w *Worker) WaitGone(ctx context.Context) {
	GinkgoHelper()
	for _, object := range w.objects() {
		Eventually(ctx, w.sandbox.Exists).WithArguments(object).Should(BeFalse(), "%T %s still exists", object, object.GetName())
	}
}

func (w *Worker) objects() []client.Object {
	return []client.Object{w.Infrastructure, w.Config, w.Machine}
}
