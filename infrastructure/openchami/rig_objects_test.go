package openchami

import (
	"fmt"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func (r *rig) create(objects ...client.Object) {
	r.t.Helper()
	for _, obj := range objects {
		r.Expect(env.Client.Create(r.t.Context(), obj)).To(Succeed())
	}
}

func (r *rig) delete(objects ...client.Object) {
	r.t.Helper()
	for _, obj := range objects {
		r.Expect(env.Client.Delete(r.t.Context(), obj)).To(Succeed())
	}
}

func merging(text string) client.Patch { return client.RawPatch(types.MergePatchType, []byte(text)) }

func (r *rig) patch(obj client.Object, text string) {
	r.t.Helper()
	r.Expect(env.Client.Patch(r.t.Context(), obj, merging(text))).To(Succeed())
}

func (r *rig) patchStatus(obj client.Object, status string) {
	r.t.Helper()
	r.Expect(env.Client.Status().Patch(r.t.Context(), obj, merging(`{"status":`+status+`}`))).To(Succeed())
}

func (r *rig) annotate(obj client.Object, key, value string) {
	r.t.Helper()
	r.patch(obj, fmt.Sprintf(`{"metadata":{"annotations":{%q:%q}}}`, key, value))
}

func (r *rig) setSecret(name, key, value string) {
	r.t.Helper()
	r.patch(&corev1.Secret{ObjectMeta: r.meta(name)}, fmt.Sprintf(`{"stringData":{%q:%q}}`, key, value))
}

func (r *rig) refresh(obj client.Object) error {
	return env.Client.Get(r.t.Context(), client.ObjectKeyFromObject(obj), obj)
}

type conditioned interface {
	client.Object
	conditions.Getter
}

// await waits for a Ready condition that, written "Status Reason: message", holds all the parts.
func (r *rig) await(obj conditioned, parts ...string) {
	r.t.Helper()
	r.awaitCondition(obj, clusterv1.ReadyCondition, parts...)
}

func (r *rig) awaitCondition(obj conditioned, conditionType string, parts ...string) {
	r.t.Helper()
	r.Eventually(func(g Gomega) {
		g.Expect(r.refresh(obj)).To(Succeed())
		condition := conditions.Get(obj, conditionType)
		g.Expect(condition).NotTo(BeNil())
		text := string(condition.Status) + " " + condition.Reason + ": " + condition.Message
		r.record(text)
		for _, part := range parts {
			g.Expect(text).To(ContainSubstring(part))
		}
	}).Should(Succeed())
}

func (r *rig) awaitRemoval(obj conditioned) {
	r.t.Helper()
	r.Eventually(func() string {
		if err := r.refresh(obj); apierrors.IsNotFound(err) {
			return "gone"
		}
		return fmt.Sprint(obj.GetConditions())
	}).Should(Equal("gone"))
}

// awaitPolls gives the controllers n more looks at the site in which to do something wrong.
func (r *rig) awaitPolls(n int) {
	r.t.Helper()
	target := r.site.Calls()[listGroups] + n
	r.Eventually(func() int { return r.site.Calls()[listGroups] }).Should(BeNumerically(">=", target))
}
