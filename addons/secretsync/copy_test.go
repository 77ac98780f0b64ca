package secretsync

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/connection"
)

func TestCopyFollowsItsSourceAndGoesWithTheObject(t *testing.T) {
	r := newRig(t)
	sync := r.sync("copy", func(spec *addonsv1.ClusterSecretSyncSpec) {
		spec.TargetSecretRef.Labels = map[string]addonsv1.LabelValue{"app": "db"}
	})
	r.awaitReason(sync, clusterv1.ReadyReason)
	r.Expect(sync.Status.Summary).To(Equal("1/1"))
	r.Expect(r.copyIn(r.east, "copy")()).To(And(holds("one"), HaveField("Labels", HaveKeyWithValue("app", "db"))))

	source := r.secret("source")
	r.patch(env.Client, source, `{"stringData":{"token":"two"}}`)
	r.Expect(source.Labels).To(HaveKey(connection.MoveLabel))
	r.Eventually(r.copyIn(r.east, "copy")).Should(holds("two"))

	r.delete(env.Client, source)
	r.Expect(r.awaitReason(sync, addonsv1.SourceUnavailableReason)).To(ContainSubstring("Secret source does not exist"))
	r.Expect(r.copyIn(r.east, "copy")()).To(holds("two"))

	r.delete(env.Client, sync)
	r.awaitGone(env.Client, sync)
	r.Expect(r.copyIn(r.east, "copy")()).Error().To(MatchError(ContainSubstring("not found")))
}

func TestDriftIsRepaired(t *testing.T) {
	r := newRig(t)
	r.awaitReason(r.sync("copy", often), clusterv1.ReadyReason)

	r.patch(r.east.Client, r.secret("copy"), `{"metadata":{"labels":{"theirs":"kept"}},"stringData":{"token":"edited","extra":"x"}}`)
	r.Eventually(r.copyIn(r.east, "copy")).Should(And(holds("one"), HaveField("Labels", HaveKey("theirs"))))

	r.patch(r.east.Client, r.secret("copy"), `{"immutable":true,"stringData":{"token":"frozen"}}`)
	r.Eventually(r.copyIn(r.east, "copy")).Should(holds("one"))

	r.delete(r.east.Client, r.secret("copy"))
	r.Eventually(r.copyIn(r.east, "copy")).Should(holds("one"))
}

func TestATypeThatDoesNotFitLosesNothing(t *testing.T) {
	r := newRig(t)
	r.patch(env.Client, r.secret("source"), `{"data":{"token":null},"stringData":{".dockerconfigjson":"hunter2"}}`)
	sync := r.sync("copy")
	r.awaitReason(sync, clusterv1.ReadyReason)

	r.patch(env.Client, sync, `{"spec":{"targetSecretRef":{"type":"kubernetes.io/dockerconfigjson"}}}`)
	r.Expect(r.awaitReason(sync, addonsv1.SecretRefusedReason)).To(HaveSuffix("data[.dockerconfigjson] (Invalid value)"))
	r.Expect(r.copyIn(r.east, "copy")()).To(HaveField("Type", corev1.SecretTypeOpaque))

	r.patch(env.Client, r.secret("source"), `{"stringData":{".dockerconfigjson":"{}"}}`)
	r.awaitReason(sync, clusterv1.ReadyReason)
	r.Expect(r.copyIn(r.east, "copy")()).To(HaveField("Type", corev1.SecretTypeDockerConfigJson))
}

func TestSomeoneElsesSecretIsLeftAloneUntilAdopted(t *testing.T) {
	r := newRig(t)
	r.create(r.east.Client, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: r.namespace}})
	r.create(r.east.Client, &corev1.Secret{ObjectMeta: r.meta("copy"), StringData: map[string]string{"token": "theirs"}})
	sync := r.sync("copy")
	r.awaitReason(sync, addonsv1.NotOwnedReason)
	r.delete(env.Client, sync)
	r.awaitGone(env.Client, sync)
	r.Expect(r.copyIn(r.east, "copy")()).To(holds("theirs"))

	adopt := func(spec *addonsv1.ClusterSecretSyncSpec) {
		spec.TargetSecretRef.Name, spec.TargetSecretRef.Adopt, spec.DeletionPolicy = "copy", true, addonsv1.DeletionPolicyOrphan
	}
	first := r.sync("first", adopt)
	r.awaitReason(first, clusterv1.ReadyReason)
	r.Expect(r.copyIn(r.east, "copy")()).To(holds("one"))
	r.Expect(r.awaitReason(r.sync("second", adopt, func(spec *addonsv1.ClusterSecretSyncSpec) { spec.OwnerID = first.Spec.OwnerID }),
		addonsv1.NotOwnedReason)).To(ContainSubstring("belongs to another add-on object"))
}

func TestOrphanLeavesAnUnmarkedCopy(t *testing.T) {
	r := newRig(t)
	sync := r.sync("copy", func(spec *addonsv1.ClusterSecretSyncSpec) { spec.DeletionPolicy = addonsv1.DeletionPolicyOrphan })
	r.awaitReason(sync, clusterv1.ReadyReason)
	r.delete(env.Client, sync)
	r.awaitGone(env.Client, sync)
	r.Expect(r.copyIn(r.east, "copy")()).To(And(holds("one"), HaveField("Labels", BeEmpty())))
}

func TestANamespaceIsMadeOnlyIfAllowed(t *testing.T) {
	r := newRig(t)
	sync := r.sync("copy", func(spec *addonsv1.ClusterSecretSyncSpec) { spec.TargetSecretRef.CreateNamespace = new(false) })
	r.awaitReason(sync, addonsv1.NamespaceUnavailableReason)
	r.Expect(r.east.Client.Get(t.Context(), client.ObjectKey{Name: r.namespace}, &corev1.Namespace{})).To(MatchError(ContainSubstring("not found")))
}

func TestALabelThatTheClusterRefusesIsReported(t *testing.T) {
	r := newRig(t)
	sync := r.sync("copy")
	r.awaitReason(sync, clusterv1.ReadyReason)
	r.patch(env.Client, sync, `{"spec":{"targetSecretRef":{"labels":{"not a key":"x"}}}}`)
	r.Expect(r.awaitReason(sync, addonsv1.SecretRefusedReason)).To(ContainSubstring("not a key"))
}
