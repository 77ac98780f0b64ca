package framework

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	operatorv1 "sigs.k8s.io/cluster-api-operator/api/v1alpha2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	utilyaml "sigs.k8s.io/cluster-api/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/internal/release"
)

// ManifestOf turns objects into the manifest that a release would hold.
func ManifestOf(objects ...client.Object) Manifest {
	GinkgoHelper()
	text, err := release.Manifest(objects)
	Expect(err).NotTo(HaveOccurred())
	manifest, err := utilyaml.ToUnstructured(text)
	Expect(err).NotTo(HaveOccurred())
	return manifest
}

// Sync applies a manifest on the server side, as a GitOps tool does. The field manager is that of the sandbox's own
// installation, so a field that the manifest leaves out is removed.
func (s *Sandbox) Sync(ctx context.Context, manifest Manifest) {
	GinkgoHelper()
	for _, object := range manifest {
		Expect(s.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(object.DeepCopy()), client.FieldOwner("omnebula"), client.ForceOwnership)).To(Succeed())
	}
}

// WaitInstalled waits until the operator has installed a provider object's latest spec and its manager runs that.
// It returns the manager's Deployment.
func (s *Sandbox) WaitInstalled(ctx context.Context, named operatorv1.GenericProvider) *appsv1.Deployment {
	GinkgoHelper()
	var deployment *appsv1.Deployment
	Eventually(ctx, func(g Gomega) {
		provider := named.DeepCopyObject().(operatorv1.GenericProvider)
		g.Expect(s.Client.Get(ctx, client.ObjectKeyFromObject(named), provider)).To(Succeed())
		g.Expect(provider.GetConditions()).To(HaveEach(BeTrueCondition()))
		g.Expect(conditions.IsTrue(provider, clusterv1.ReadyCondition)).To(BeTrue(), "it is not Ready")
		g.Expect(provider.GetStatus().ObservedGeneration).To(Equal(provider.GetGeneration()))
		g.Expect(provider.GetStatus().InstalledVersion).To(HaveValue(Equal(provider.GetSpec().Version)))

		deployments := s.Deployments(ctx, provider.GetNamespace())
		g.Expect(deployments).To(HaveLen(1))
		deployment = &deployments[0]
		g.Expect(deployment.OwnerReferences).To(ConsistOf(HaveField("UID", provider.GetUID())))
		g.Expect(deployment.Status.ObservedGeneration).To(Equal(deployment.Generation))
		g.Expect(deployment.Status.AvailableReplicas).To(BeNumerically(">", 0), "%v", deployment.Status.Conditions)
	}).Should(Succeed(), "the provider in "+named.GetNamespace())
	return deployment
}

// InstallProblem returns a function for Eventually that reads why the operator does not install a provider.
func (s *Sandbox) InstallProblem(named operatorv1.GenericProvider) func(context.Context) (metav1.Condition, error) {
	return s.Condition(named.DeepCopyObject().(operatorv1.GenericProvider), operatorv1.ProviderInstalledCondition)
}

// Deployments returns the Deployments of a namespace.
func (s *Sandbox) Deployments(ctx context.Context, namespace string) []appsv1.Deployment {
	GinkgoHelper()
	list := &appsv1.DeploymentList{}
	Expect(s.Client.List(ctx, list, client.InNamespace(namespace))).To(Succeed())
	return list.Items
}
