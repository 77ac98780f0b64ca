package faults_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/cluster-api/util/conditions"
)

// contractKinds must report a pause, by Cluster API's contracts.
var contractKinds = regexp.MustCompile(`(Cluster|Machine|Config|ControlPlane)$`)

func followsCluster(object *unstructured.Unstructured) bool {
	return object.GetLabels()[clusterv1.ClusterNameLabel] != "" && !strings.HasSuffix(object.GetKind(), "Image")
}

// pause returns once the providers have said that they are paused. From then on, a write is a violation.
func (c *cluster) pause() {
	c.run.t.Helper()
	c.run.patch(c.cluster(), "spec: {paused: true}")
	c.run.await("the pause to be seen", func() error {
		for _, object := range c.ownObjects() {
			_, blocks := object.GetAnnotations()[clusterctlv1.BlockMoveAnnotation]
			paused, _ := conditions.UnstructuredGet(&object, clusterv1.PausedCondition)
			if blocks || (paused == nil && contractKinds.MatchString(object.GetKind())) || (paused != nil && paused.Status != "True" && followsCluster(&object)) {
				return fmt.Errorf("%s is not paused", nameOf(&object))
			}
		}
		return c.run.quiet()
	})
	c.run.setPaused(true)
}

func (c *cluster) resume() {
	c.run.t.Helper()
	c.run.setPaused(false)
	c.run.patch(c.cluster(), "spec: {paused: null}")
}

// whilePaused makes a change on which the providers must not act until the pause ends. So that each of their
// controllers is tempted, their objects also lose their finalizers.
func (c *cluster) whilePaused(change func()) {
	c.run.t.Helper()
	c.pause()
	change()
	for _, object := range c.ownObjects() {
		if contractKinds.MatchString(object.GetKind()) && finalizers.concernsUs(&object) {
			c.run.patch(&object, "metadata: {finalizers: null}")
		}
	}
	sleep(c.run.ctx, 2*time.Second) // Only time can show that nothing happens.
	c.resume()
	c.awaitSettled()
}

func (r *run) setPaused(paused bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.paused = paused
}

// move makes the writes of `clusterctl move`, with one API server as both source and target: the objects are
// deleted under the old managers' eyes, and new managers meet copies with new UIDs and no status.
func (c *cluster) move() {
	r := c.run
	r.t.Helper()
	c.pause()
	objects := ownersFirst(r.list(management.Client))
	for _, object := range slices.Backward(objects) {
		source := object.DeepCopy()
		r.patch(source, "metadata: {annotations: {%s: ''}}", clusterctlv1.DeleteForMoveAnnotation)
		r.must(discard(r.ctx, source))
	}
	r.await("the source to be empty", func() error { return differs("objects", strings.Join(namesOf(r.objects()), ", "), "") })
	for _, d := range r.providers {
		p := d.process()
		p.end()
		<-p.ended
	}
	uids := map[types.UID]types.UID{}
	for _, object := range objects {
		owners, old := object.GetOwnerReferences(), object.GetUID()
		for i := range owners {
			owners[i].UID = uids[owners[i].UID]
		}
		object.SetOwnerReferences(owners)
		object.SetResourceVersion("")
		r.must(insist(func() error { return management.Client.Create(r.ctx, &object) }))
		uids[old] = object.GetUID()
	}
	c.resume()
	c.awaitSettled()
}

func ownersFirst(objects []unstructured.Unstructured) (sorted []unstructured.Unstructured) {
	waiting := map[types.UID]bool{}
	for _, object := range objects {
		waiting[object.GetUID()] = true
	}
	for range objects {
		for _, object := range objects {
			ready := waiting[object.GetUID()]
			for _, owner := range object.GetOwnerReferences() {
				ready = ready && !waiting[owner.UID]
			}
			if ready {
				sorted, waiting[object.GetUID()] = append(sorted, object), false
			}
		}
	}
	return sorted
}
