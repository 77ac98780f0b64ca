package provider

import (
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
)

func TestAnObjectIsBehindOnlyJustAfterAPatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, pod := NewWithT(t), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "a", UID: "first"}}
		c := TrackWrites(fake.NewClientBuilder().WithObjects(pod).Build())
		created := pod.DeepCopy()
		g.Expect(c.Behind(created)).To(BeFalse())

		pod.Labels = map[string]string{"a": "b"}
		g.Expect(c.Patch(t.Context(), pod, client.MergeFrom(created))).To(Succeed())
		labelled := pod.DeepCopy()
		g.Expect(c.Behind(created)).To(BeTrue())
		g.Expect(c.Behind(labelled)).To(BeFalse())

		pod.Status.Message = "c"
		g.Expect(c.Status().Patch(t.Context(), pod, client.MergeFrom(labelled))).To(Succeed())
		g.Expect(c.Behind(labelled)).To(BeTrue())
		created.UID = "second"
		g.Expect(c.Behind(created)).To(BeFalse(), "a namesake")

		time.Sleep(AwaitCache.RequeueAfter)
		g.Expect(c.Behind(labelled)).To(BeFalse(), "a cache that never catches up holds nothing")
	})
}
