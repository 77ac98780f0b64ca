package framework

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Forget removes a namespace's Objects with no remote effect, as if the management cluster had been lost.
func (s *Sandbox) Forget(ctx context.Context, namespace string) {
	GinkgoHelper()
	merge := func(object client.Object, patch string) {
		Expect(client.IgnoreNotFound(s.Client.Patch(ctx, object, client.RawPatch(types.MergePatchType, []byte(patch))))).To(Succeed())
	}
	for _, object := range s.Objects(ctx, namespace) {
		merge(&object, `{"metadata": {"annotations": {"cluster.x-k8s.io/paused": "", "clusterctl.cluster.x-k8s.io/delete-for-move": ""}}}`)
	}
	Eventually(ctx, func(g Gomega) {
		objects := s.Objects(ctx, namespace)
		for _, object := range objects {
			Expect(client.IgnoreNotFound(s.Client.Delete(ctx, &object))).To(Succeed())
			merge(&object, `{"metadata": {"finalizers": null}}`)
		}
		g.Expect(objects).To(BeEmpty())
	}).Should(Succeed())
}
