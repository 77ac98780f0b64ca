package kubeconfigexport_test

import (
	"bytes"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/connection"
	omnisim "github.com/omnebula/omnebula/internal/sandbox/omni"
)

func TestOthersSecretsAreLeftAlone(t *testing.T) {
	r := clusterRig(t)
	theirs := &corev1.Secret{ObjectMeta: r.meta("ci-access"), Data: map[string][]byte{"kubeconfig": []byte("theirs")}}
	passing := r.newExport("passing", theirs.Name)
	r.create(theirs, r.export, passing)
	r.awaitUnready(addonsv1.NotOwnedReason)
	r.await(passing, clusterv1.ReadyCondition, addonsv1.NotOwnedReason)
	r.delete(passing)
	r.awaitGone(passing)
	r.Expect(r.secret().ResourceVersion).To(Equal(theirs.ResourceVersion))
	r.Expect(r.tokens()).To(BeZero())

	r.delete(theirs)
	r.awaitReady()
	copied := r.newExport("copy", theirs.Name)
	copied.Spec.OwnerID = r.export.Spec.OwnerID
	squatter := r.newExport("squatter", "prod-ca")
	r.create(copied, squatter)
	r.await(copied, clusterv1.ReadyCondition, addonsv1.NotOwnedReason)
	r.await(squatter, clusterv1.ReadyCondition, "Cluster API keeps the name prod-ca")
	late := r.newExport("late", "prod-etcd")
	r.create(&corev1.Secret{ObjectMeta: r.meta("prod-etcd")}, late)
	r.await(late, clusterv1.ReadyCondition, "Cluster API keeps the name prod-etcd")
	r.Expect(r.tokens()).To(Equal(1))
}

func TestANameIsFreeOnceTheClusterThatKeptItHasGone(t *testing.T) {
	r := clusterRig(t)
	other := &clusterv1.Cluster{ObjectMeta: r.meta("other"), Spec: clusterv1.ClusterSpec{Paused: new(true)}}
	r.create(other, r.export)
	r.awaitReady()
	waiting := r.newExport("waiting", "other-ca")
	r.create(waiting)
	r.await(waiting, clusterv1.ReadyCondition, "Cluster API keeps the name other-ca")
	r.delete(other)
	r.await(waiting, clusterv1.ReadyCondition, addonsv1.TokenIssuedReason)
}

func TestDriftIsRepaired(t *testing.T) {
	r := exportingRig(t)
	edit := func(old, replacement string) {
		secret := r.secret()
		secret.Data["kubeconfig"], secret.Data["note"] = bytes.ReplaceAll(secret.Data["kubeconfig"], []byte(old), []byte(replacement)), []byte("mine")
		secret.Labels = nil
		r.must(env.Client.Update(t.Context(), secret))
	}
	original := r.secret()
	edit("    token:", "    as: someone\n    token:")
	r.Eventually(r.secret).Should(HaveField("Data", Equal(map[string][]byte{"kubeconfig": original.Data["kubeconfig"], "note": []byte("mine")})))
	r.Expect(r.secret().Labels).To(Equal(original.Labels))
	r.Expect(r.tokens()).To(Equal(1), "the token was still good")

	r.skip(time.Minute)
	edit(r.omni.ProxyURL(), "https://elsewhere.invalid")
	r.Eventually(r.kubeconfig).Should(HaveField("Server.String()", r.omni.ProxyURL()))

	edit("kind: Config", "{")
	r.Eventually(r.readKubeconfig).ShouldNot(BeZero())
	r.delete(r.secret())
	r.Eventually(r.readKubeconfig).ShouldNot(BeZero())
}

func TestDeleteNeedsNeitherOmniNorTheCluster(t *testing.T) {
	r := exportingRig(t)
	r.Expect(metav1.IsControlledBy(r.secret(), r.export)).To(BeTrue())
	r.omni.SetFaults(omnisim.Faults{Down: true})
	r.awaitUnready(shared.UnreachableReason)

	r.patch(r.cluster, "metadata: {finalizers: [example.com/hold]}")
	r.delete(r.cluster)
	r.awaitUnready(addonsv1.ClusterDeletingReason)
	r.must(r.refresh(r.cluster))
	r.Expect(r.cluster.Finalizers).To(ConsistOf("example.com/hold"))
	r.Expect(r.kubeconfig().Token).NotTo(BeEmpty())

	r.delete(r.export)
	r.awaitGone(r.export)
	r.awaitGone(r.target())
}

func TestOrphan(t *testing.T) {
	t.Parallel()
	r := newRig(t, env, omnisim.Options{})
	r.createCluster()
	stop := r.startController()
	early := r.newExport("early", "early")
	early.Spec.DeletionPolicy = addonsv1.DeletionPolicyOrphan
	r.create(r.export, early)
	r.awaitReady()
	r.await(early, clusterv1.ReadyCondition, "True")
	unowned := &corev1.Secret{ObjectMeta: r.meta("early")}
	r.must(r.refresh(unowned))
	r.Expect(unowned.OwnerReferences).To(BeEmpty(), "the garbage collector must never take it")
	r.Expect(unowned.Labels).To(HaveKey(connection.MoveLabel))

	// The controller learns of the policy and of the deletion at once.
	before := r.secret()
	stop()
	r.patch(r.export, "spec: {deletionPolicy: Orphan}")
	r.delete(r.export)
	r.startController()
	r.awaitGone(r.export)
	left := r.secret()
	r.Expect(left.Data).To(Equal(before.Data))
	r.Expect(left.OwnerReferences).To(BeEmpty())
	r.Expect(left.Labels).NotTo(HaveKey(addonsv1.OwnerLabel))
}

func TestPauseComesFirst(t *testing.T) {
	r := exportingRig(t)
	before := r.secret()
	r.patch(r.cluster, "spec: {paused: true}")
	r.await(r.export, clusterv1.PausedCondition, "True")
	r.skip(13 * time.Hour)
	r.delete(r.export)
	r.Consistently(r.secret, time.Second, 100*time.Millisecond).Should(Equal(before))
	r.patch(r.cluster, "spec: {paused: false}")
	r.awaitGone(r.export)
	r.awaitGone(r.target())
	r.Expect(r.tokens()).To(Equal(1))
}

func TestMoveCostsNoToken(t *testing.T) {
	t.Parallel()
	r := newRig(t, env, omnisim.Options{})
	r.createCluster()
	stop := r.startController()
	r.create(r.export)
	r.awaitReady()
	secret, export, cluster := r.secret(), r.export.DeepCopy(), r.cluster.DeepCopy()

	// The source's side, as clusterctl leaves it.
	r.patch(r.cluster, "spec: {paused: true}")
	r.await(r.export, clusterv1.PausedCondition, "True")
	for _, obj := range []client.Object{r.cluster, r.export, r.target()} {
		r.patch(obj, "metadata: {finalizers: null, annotations: {clusterctl.cluster.x-k8s.io/delete-for-move: ''}}")
		r.delete(obj)
		r.awaitGone(obj)
	}
	stop()

	// The target's: new UIDs and no status, with the export ahead of the rest.
	r.startController()
	arrive := func(obj client.Object) {
		obj.SetResourceVersion("")
		obj.SetUID("")
		r.create(obj)
	}
	r.export = export.DeepCopy()
	arrive(r.export)
	r.awaitUnready(addonsv1.ClusterNotFoundReason)
	cluster.Spec.Paused = new(true)
	arrive(cluster)
	r.await(r.export, clusterv1.PausedCondition, "True")
	arrive(secret.DeepCopy())
	r.patch(cluster, "spec: {paused: false}")

	r.awaitReady()
	r.Eventually(func() (addonsv1.TokenStatus, error) {
		err := r.refresh(r.export)
		return r.export.Status.Token, err
	}).Should(Equal(export.Status.Token))
	r.Expect(r.tokens()).To(Equal(1))
	r.Expect(r.secret().Data).To(Equal(secret.Data))
	r.Expect(r.secret().OwnerReferences).To(ConsistOf(HaveField("UID", r.export.UID)))
}
