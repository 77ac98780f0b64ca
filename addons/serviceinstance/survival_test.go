package serviceinstance

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
)

// takeAway deletes objects as clusterctl does from the source of a move, and returns their copies for the target.
// One API server plays both sides: neither can see the other anyway.
func (r *rig) takeAway(objects ...client.Object) (copies []client.Object) {
	r.t.Helper()
	for _, obj := range objects {
		copies = append(copies, read(r, env.Client, obj).DeepCopyObject().(client.Object))
	}
	for _, obj := range slices.Backward(objects) {
		r.patch(env.Client, obj, `{"metadata":{"annotations":{"clusterctl.cluster.x-k8s.io/delete-for-move":""}}}`)
		r.delete(env.Client, obj)
		r.Expect(client.IgnoreNotFound(env.Client.Patch(r.ctx, obj, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))))).To(Succeed())
	}
	return copies
}

// bring makes the copies, which get new UIDs and no status. As clusterctl does, it overwrites what is there.
func (r *rig) bring(copies ...client.Object) {
	r.t.Helper()
	for _, obj := range copies {
		obj.SetResourceVersion("")
		obj.SetUID("")
		if env.Client.Create(r.ctx, obj) != nil {
			r.Expect(env.Client.Update(r.ctx, obj)).To(Succeed())
		}
	}
}

func (r *rig) pause(paused bool) {
	r.patch(env.Client, r.cluster, fmt.Sprintf(`{"spec":{"paused":%t}}`, paused))
}

// footprint identifies all that a move must not change in the workload cluster.
func (r *rig) footprint(i *instance) []string {
	r.t.Helper()
	footprint := []string{r.password(i), string(read(r, r.east.Client, databaseOf(i)).GetUID()), read(r, r.east.Client, consoleOf(i)).ResourceVersion}
	for _, namespace := range []string{r.author, i.Spec.InstanceID} {
		revisions := &corev1.SecretList{}
		r.Expect(r.east.Client.List(r.ctx, revisions, client.InNamespace(namespace), client.MatchingLabels{"owner": "helm"})).To(Succeed())
		r.Expect(revisions.Items).To(HaveLen(1))
		footprint = append(footprint, revisions.Items[0].Name)
	}
	return footprint
}

func (r *rig) authorsObjects(p *plan, i *instance) []client.Object {
	objects := []client.Object{p, r.cluster, recordOf(i)}
	for _, release := range r.releases() {
		objects = append(objects, &release, &corev1.Secret{ObjectMeta: named(r.author, valuesName(release.Name))})
	}
	return objects
}

func TestThePlansNamespaceMayMoveWithoutTheTenants(t *testing.T) {
	r := newRig(t)
	p := r.publish("1", r.withConsole)
	i := r.ready(r.order("shop"))
	before := r.footprint(i)

	r.pause(true)
	r.await(i, clusterv1.PausedCondition, clusterv1.PausedReason)
	copies := r.takeAway(r.authorsObjects(p, i)...)
	r.reason(i, addonsv1.RecordUnavailableReason)

	// The plan and a Cluster that could take the instance come before its record.
	r.bring(copies[0])
	r.east.AddCluster(t, env.Client, r.author, "west", nil)
	r.planReason(p, clusterv1.ReadyReason)
	r.edit(i, onVersion("1"))
	r.reason(i, addonsv1.RecordUnavailableReason)
	r.Expect(r.exists(env.Client, recordOf(i))).To(BeFalse())

	r.bring(copies[1:]...)
	r.await(i, clusterv1.PausedCondition, clusterv1.PausedReason)
	r.pause(false)
	r.Expect(r.ready(i).Status.ClusterName).To(Equal("east"))
	r.Expect(r.footprint(i)).To(Equal(before))
	r.Expect(r.releases()).To(HaveLen(2))
}

func TestTheTenantsNamespaceMayMoveWithoutThePlans(t *testing.T) {
	r := newRig(t)
	p := r.publish("1", r.withConsole)
	i := r.ready(r.order("shop"))
	before, status := r.footprint(i), i.Status.DeepCopy()

	copies := r.takeAway(i, passwordsOf(i))
	r.delete(env.Client, p)
	r.planReason(p, addonsv1.PlanInUseReason)
	r.Expect(r.footprint(i)).To(Equal(before))

	r.bring(copies[0])
	r.ready(i)
	r.Expect(read(r, env.Client, passwordsOf(i)).Data).To(HaveKeyWithValue("password", []byte(before[0])), "its Secret has not arrived yet")
	r.bring(copies[1])
	r.Expect(r.footprint(i)).To(Equal(before))
	status.Conditions, status.ObservedGeneration = i.Status.Conditions, i.Generation
	r.Expect(i.Status).To(Equal(*status))
}

func TestDeletionWaitsOutAMove(t *testing.T) {
	r := newRig(t)
	p := r.publish("1")
	i := r.ready(r.order("shop"))
	r.pause(true)
	r.delete(env.Client, i)
	r.await(i, clusterv1.PausedCondition, clusterv1.PausedReason)

	copies := r.takeAway(r.authorsObjects(p, i)...)
	r.Expect(r.reason(i, addonsv1.RecordUnavailableReason)).To(ContainSubstring("Orphan"))
	r.untouched(i)

	r.bring(copies...)
	r.pause(false)
	r.finishNamespace(i)
	r.gone(env.Client, i)
}

func TestARecordThatCannotBeReadIsLeftAlone(t *testing.T) {
	r := newRig(t)
	r.publish("1")
	i := r.ready(r.order("shop"))
	r.patch(env.Client, recordOf(i), `{"stringData":{"record.json":"{\"formatVersion\":2}"}}`)
	r.Expect(r.reason(i, addonsv1.RecordUnavailableReason)).To(ContainSubstring("format 2"))
	r.delete(env.Client, i)
	r.Expect(r.reason(i, addonsv1.RecordUnavailableReason)).To(ContainSubstring("Orphan"))
	r.untouched(i)
}

// forgetful carries out every write, and then loses the reply. A controller thus never gets past one in a pass.
type forgetful struct {
	client.Client
	mu      *sync.Mutex
	created map[string]int
}

func lose(err error) error {
	if err != nil {
		return err
	}
	return errors.New("the reply was lost")
}

func (f forgetful) Create(ctx context.Context, obj client.Object, options ...client.CreateOption) error {
	err := f.Client.Create(ctx, obj, options...)
	if err == nil {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.created[obj.GetName()]++
	}
	return lose(err)
}

func (f forgetful) Patch(ctx context.Context, obj client.Object, patch client.Patch, options ...client.PatchOption) error {
	return lose(f.Client.Patch(ctx, obj, patch, options...))
}

func (f forgetful) Delete(ctx context.Context, obj client.Object, options ...client.DeleteOption) error {
	return lose(f.Client.Delete(ctx, obj, options...))
}

func TestAnyWriteCanBeTheLast(t *testing.T) {
	f := forgetful{mu: &sync.Mutex{}, created: map[string]int{}}
	r := newRig(t, func(r *rig) {
		r.around = func(c client.Client) client.Client { f.Client = c; return f }
	})
	r.publish("1", r.withConsole, dedicated("v1.34.0"))
	i := r.order("shop")
	cluster := r.dedicatedTo(i)
	password := read(r, env.Client, passwordsOf(i)).Data["password"]
	r.stop()
	r.east.Publish(t, env.Client, r.author, cluster.Name)
	r.start()
	r.Expect(r.password(r.ready(i))).To(Equal(string(password)))

	r.delete(env.Client, i)
	r.finishNamespace(i)
	r.gone(env.Client, i)
	r.stop()
	r.Expect(r.exists(env.Client, cluster)).To(BeFalse())
	r.Expect(r.exists(env.Client, recordOf(i))).To(BeFalse())
	r.Expect(f.created).To(And(HaveLen(7), HaveEach(1)), "a record, a Cluster, the passwords, and two releases with their values")
}

// movedMidway lets a move happen just before the Cluster is read.
type movedMidway struct {
	client.Reader
	move func()
}

func (m movedMidway) Get(ctx context.Context, key client.ObjectKey, obj client.Object, options ...client.GetOption) error {
	if _, ok := obj.(*clusterv1.Cluster); ok {
		m.move()
	}
	return m.Reader.Get(ctx, key, obj, options...)
}

func TestAMoveBetweenTwoReadsIsNotTakenForADeletedCluster(t *testing.T) {
	r := newRig(t)
	p := r.publish("1")
	i := r.ready(r.order("shop"))
	r.pause(true)
	r.await(i, clusterv1.PausedCondition, clusterv1.PausedReason)

	var copies []client.Object
	reader := movedMidway{env.Client, sync.OnceFunc(func() { copies = r.takeAway(r.authorsObjects(p, i)...) })}
	seen, err := (&reconciler{cache: reader, live: reader}).observe(t.Context(), i)
	r.Expect(err).NotTo(HaveOccurred())
	r.Expect(seen.lost).To(MatchError(ContainSubstring("moves with that namespace")))
	r.bring(copies...)
}
