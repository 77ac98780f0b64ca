package opennebula

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/sandbox/opennebula/tap"
)

func (r *rig) handMadeImage(name string, source infrav1.OpenNebulaImageSource) *infrav1.OpenNebulaImage {
	img := &infrav1.OpenNebulaImage{
		ObjectMeta: metav1.ObjectMeta{Namespace: r.namespace, Name: name},
		Spec:       infrav1.OpenNebulaImageSpec{ConnectionRef: shared.LocalReference{Name: "one"}, Source: source},
	}
	r.create(img)
	return img
}

func TestImageSurvivesALostReplyAtEveryWrite(t *testing.T) {
	r := newRig(t)
	source := r.linuxSource()
	losing := func(method string, step func()) {
		r.cloud.tap.LoseReplies(tap.Loss{Methods: []string{method}, Count: 1})
		step()
		r.Expect(r.cloud.tap.RepliesToLose()).To(BeZero(), method)
	}
	var first, second *infrav1.OpenNebulaImage
	losing(allocateImage, func() { first = r.handMadeImage("first", source); r.awaitReady(first) })
	losing(updateImage, func() { second = r.handMadeImage("second", source); r.awaitReady(second) })
	losing(updateImage, func() { r.remove(first) })
	r.Expect(r.cloud.Images()).To(HaveLen(1))
	losing("one.image.delete", func() { r.remove(second) })
	r.Expect(r.cloud.Images()).To(BeEmpty())
}

func TestLostReplyThenDeletionLeavesNoImage(t *testing.T) {
	r := newRig(t)
	r.cloud.tap.LoseReplies(tap.Loss{Methods: []string{allocateImage}, Count: 1, ThenDown: true})
	img := r.handMadeImage("linux", r.linuxSource())
	r.Eventually(r.cloud.Images).Should(HaveLen(1))
	r.delete(img)
	r.await(img, shared.UnreachableReason)

	r.stop()
	r.cloud.tap.Clear()
	r.start()
	r.awaitRemoval(img)
	r.Expect(r.cloud.Images()).To(BeEmpty())
}

// The test plays the namespace controller, which deletes every object at once.
func TestNamespacesDeletedWholeLeaveNoImage(t *testing.T) {
	a := newRig(t)
	b, source := a.neighbour(), a.linuxSource()
	machines := map[*rig]*infrav1.OpenNebulaMachine{a: a.machineFrom("a", source), b: b.machineFrom("b", source)}
	for r, m := range machines {
		r.awaitReady(m)
	}
	for r := range machines {
		img := r.onlyImageObject()
		r.delete(&corev1.Secret{ObjectMeta: r.meta("one")}, r.connection("one", ""), img, r.cluster, &infrav1.OpenNebulaCluster{ObjectMeta: r.meta("prod")})
		r.await(img, infrav1.ImageInUseReason)
	}
	a.delete(machines[a])
	b.delete(machines[b])
	for r := range machines {
		r.awaitRemoval(&corev1.Secret{ObjectMeta: r.meta("one")})
		r.Expect(r.imageObjects()).To(BeEmpty())
	}
	a.Expect(a.cloud.Images()).To(BeEmpty())
	a.expectEmptyCloud()
}

func TestImageUnderAStrangersVMStaysAndHoldsNothingUp(t *testing.T) {
	r := newRig(t)
	img := r.handMadeImage("linux", r.linuxSource())
	r.awaitReady(img)
	r.byHand(allocate, fmt.Sprintf("CPU=1\nMEMORY=64\nDISK=[IMAGE_ID=%d]", *img.Status.ImageID), false)
	r.remove(img)
	r.Expect(r.cloud.Images()).To(ConsistOf(HaveField("State", "USED")))
}

func TestOwnVMThatIsTooYoungForTheListHoldsTheImage(t *testing.T) {
	r := newRig(t, func(r *rig) { r.timing.IdlePoll = never })
	infra, img := r.declare("{}", "True "), r.handMadeImage("linux", r.linuxSource())
	r.awaitReady(img)
	// As a router's VM whose create was served late.
	r.byHand(allocate, fmt.Sprintf("CPU=1\nMEMORY=64\nDISK=[IMAGE_ID=%d]\nLABELS=%q", *img.Status.ImageID, ownership.Mark(infra, infra.Spec.OwnerID)), false)
	r.delete(img)
	r.await(img, infrav1.ImageInUseReason)
}

func TestPausedMovedOrOrphanedImageIsNotTouched(t *testing.T) {
	r := newRig(t)
	source, controlPlane := r.linuxSource(), r.underTalos()
	template, m := r.templateFrom(source), r.machineFrom("worker", source)
	r.awaitReady(m)
	r.remove(m)
	r.cloud.tap.ResetCounts()

	img := r.onlyImageObject()
	r.patch(r.cluster, `{"metadata":{"finalizers":["example.com/core"]},"spec":{"paused":true}}`)
	r.Eventually(func() bool { return r.refresh(img) == nil && conditions.IsTrue(img, clusterv1.PausedCondition) }).Should(BeTrue())
	r.delete(template)
	r.awaitPolls(2)

	// As clusterctl move does it, with this namespace as the target too.
	moved := &infrav1.OpenNebulaImage{Spec: img.Spec, ObjectMeta: metav1.ObjectMeta{
		Namespace: img.Namespace, Name: img.Name, OwnerReferences: img.OwnerReferences, Finalizers: img.Finalizers,
	}}
	r.patch(img, `{"metadata":{"annotations":{"clusterctl.cluster.x-k8s.io/delete-for-move":""}}}`)
	r.delete(img)
	r.awaitPolls(2)
	r.patch(img, `{"metadata":{"finalizers":null}}`)
	r.create(moved)
	r.templateFrom(source)
	r.awaitPolls(1)
	r.patch(r.cluster, `{"spec":{"paused":false}}`)
	r.awaitReady(moved)
	r.Expect(moved.Status.ImageID).To(Equal(img.Status.ImageID))

	r.patch(controlPlane, `{"spec":{"deletePolicy":{"orphan":true}}}`)
	r.delete(r.cluster)
	r.Eventually(func() bool { return r.refresh(moved) == nil && isKept(moved) }).Should(BeTrue())
	r.patch(r.cluster, `{"metadata":{"annotations":{"`+controlplanev1.OrphanedAnnotation+`":"true"}}}`)
	r.remove(controlPlane)
	r.patch(r.cluster, `{"metadata":{"finalizers":null}}`)
	r.awaitNoImageObjects()
	r.Expect(r.cloud.Images()).To(HaveLen(1))
	r.Expect(r.cloud.tap.Counts().Writes()).To(BeEmpty())
}

func TestImageGoesWhenOrphaningIsTakenBack(t *testing.T) {
	for name, userKeeps := range map[string]bool{"kept by the controller": false, "kept by the user": true} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			source, controlPlane := r.linuxSource(), r.underTalos()
			r.templateFrom(source)
			m := r.machineFrom("worker", source)
			r.awaitReady(m)
			r.remove(m)
			img := r.onlyImageObject()
			if userKeeps {
				r.patch(img, `{"metadata":{"annotations":{"`+infrav1.KeepImageAnnotation+`":"true"}}}`)
			}

			r.patch(r.cluster, `{"metadata":{"finalizers":["example.com/core"]}}`)
			r.patch(controlPlane, `{"spec":{"deletePolicy":{"orphan":true}}}`)
			r.delete(r.cluster)
			r.Eventually(func() bool { return r.refresh(img) == nil && isKept(img) }).Should(BeTrue())
			// The garbage collector does this at once for a deletion in the foreground.
			r.delete(img)
			if !userKeeps {
				r.await(img, "False Deleting", "orphaning")
			}

			r.patch(controlPlane, `{"spec":{"deletePolicy":null}}`)
			r.awaitNoImageObjects()
			kept := len(r.cloud.Images()) == 1
			r.Expect(kept).To(Equal(userKeeps))
		})
	}
}
