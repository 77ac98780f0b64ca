package kubeconfigexport_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/google/uuid"
	. "github.com/onsi/gomega"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	authenticationv1 "k8s.io/api/authentication/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/sandbox/guest"
	omnisim "github.com/omnebula/omnebula/internal/sandbox/omni"
	"github.com/omnebula/omnebula/internal/sandbox/omni/omnitest"
)

// sameServer has the tests' API server stand behind Omni's proxy too.
type sameServer struct{}

func (sameServer) Start(context.Context, string) (*rest.Config, error) { return env.Config, nil }
func (sameServer) Stop(string) error                                   { return nil }

func (r *rig) bootControlPlane() {
	ctx, id, set := r.t.Context(), uuid.NewString(), omnitest.NewControlPlane(omniCluster)
	fleet, err := guest.Start(ctx, guest.Options{Omni: r.omni, PollInterval: 50 * time.Millisecond, StepDelay: 20 * time.Millisecond})
	r.must(err)
	r.t.Cleanup(fleet.Close)
	userData, err := guest.UserData(ctx, r.omni)
	r.must(err)
	fleet.Boot(id, "node", userData)
	omnitest.Await[*omnires.MachineStatus](r.t, r.omni.State(), id)
	r.must(r.omni.State().Create(ctx, set))
	r.must(r.omni.State().Create(ctx, omnitest.NewPatch(omniCluster, "trust", guest.TrustDocument(r.omni.CA()))))
	r.must(r.omni.State().Create(ctx, omnires.NewMachineSetNode(id, set)))
}

// awaitIdentity uses the Secret as any client would, and waits for the API server to know it as the user.
func (r *rig) awaitIdentity(user string, groups ...string) kubernetes.Interface {
	r.t.Helper()
	config, err := clientcmd.RESTConfigFromKubeConfig(r.secret().Data["kubeconfig"])
	r.must(err)
	workload, err := kubernetes.NewForConfig(config)
	r.must(err)
	r.Eventually(func() (authenticationv1.UserInfo, error) {
		review, err := workload.AuthenticationV1().SelfSubjectReviews().Create(r.t.Context(), &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
		return review.Status.UserInfo, err
	}).Should(And(HaveField("Username", user), HaveField("Groups", ConsistOf(append(groups, "system:authenticated")))))
	return workload
}

func TestKubeconfigWorksWithTheRightsOfItsGroups(t *testing.T) {
	t.Parallel()
	r := newRig(t, env, omnisim.Options{Workloads: sameServer{}})
	r.createCluster()
	r.bootControlPlane()
	r.startController()
	r.create(r.export)
	r.awaitReady()

	workload := r.awaitIdentity("robot", "deployers", "auditors")
	list := func() error {
		_, err := workload.CoreV1().ConfigMaps(r.namespace).List(t.Context(), metav1.ListOptions{})
		return err
	}
	r.Expect(list()).To(MatchError(apierrors.IsForbidden, "Forbidden"))
	r.create(
		&rbacv1.Role{ObjectMeta: r.meta("read"), Rules: []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"configmaps"}, Verbs: []string{"list"}}}},
		&rbacv1.RoleBinding{ObjectMeta: r.meta("read"), RoleRef: rbacv1.RoleRef{Kind: "Role", Name: "read"}, Subjects: []rbacv1.Subject{{Kind: "Group", Name: "auditors"}}},
	)
	r.Eventually(list).Should(Succeed())

	r.awaitReissue(func() { r.patch(r.export, "spec: {serviceAccount: {user: 'Zoë: #1'}}") })
	r.awaitIdentity("Zoë: #1", "deployers", "auditors")
	r.awaitReissue(func() {
		r.patch(r.export, "spec: {serviceAccount: {groups: ['system:masters'], allowClusterAdmin: true}}")
	})
	r.awaitIdentity("Zoë: #1", "system:masters")
	r.Expect(list()).To(Succeed(), "the first token was not revoked")
}

func TestRenewsInPlaceByItself(t *testing.T) {
	r := clusterRig(t)
	r.export.Spec.TTL, r.export.Spec.RenewBefore = &metav1.Duration{Duration: time.Hour}, &metav1.Duration{Duration: time.Hour - time.Second}
	r.export.Spec.TargetSecretRef.Key = "config"
	r.create(r.export)
	r.awaitReady()
	first, uid := r.kubeconfig(), r.secret().UID
	r.Eventually(r.kubeconfig).Should(HaveField("Expires", BeTemporally(">", first.Expires)))
	r.Expect(r.secret()).To(And(HaveField("UID", uid), HaveField("Data", HaveLen(1))))
}

func TestRenewsOnlyWhenDue(t *testing.T) {
	r := exportingRig(t)
	first := r.kubeconfig()
	r.Expect(first.Expires.Sub(first.Issued)).To(Equal(24 * time.Hour))
	r.Expect(r.export.Status.Token.ExpiresAt.Time).To(BeTemporally("==", first.Expires))
	r.Expect(r.export.Status.Token.RenewAt.Time).To(BeTemporally("==", first.Issued.Add(12*time.Hour)))

	r.patch(r.export, "spec: {renewBefore: 4h, contextNamespace: apps, serviceAccount: {groups: [auditors, deployers]}}")
	r.skip(19 * time.Hour)
	r.awaitReady()
	r.patch(r.export, "spec: {contextNamespace: web}")
	r.awaitReady()
	r.Expect(r.export.Status.Token.RenewAt.Time).To(BeTemporally("==", first.Issued.Add(20*time.Hour)))
	r.Expect(string(r.secret().Data["kubeconfig"])).To(ContainSubstring("namespace: web"))
	r.Expect(r.tokens()).To(Equal(1))

	r.skip(time.Hour)
	r.Eventually(r.tokens).Should(BeNumerically(">", 1))
}

func TestReissuesWhenTheRequestChanges(t *testing.T) {
	r := exportingRig(t)
	shorter := r.awaitReissue(func() { r.patch(r.export, "spec: {ttl: 10h}") })
	r.Expect(shorter.Expires.Sub(shorter.Issued)).To(Equal(10 * time.Hour))

	other, err := omnisim.Start(t.Context(), omnisim.Options{})
	r.must(err)
	other.Close()
	bothCAs := string(r.omni.CA()) + string(other.CA())
	r.Expect(r.awaitReissue(func() { r.patch(r.connection, fmt.Sprintf("spec: {ca: %q}", bothCAs)) }).CA).To(Equal(bothCAs))

	r.awaitReissue(func() { r.patch(r.connection, fmt.Sprintf("spec: {endpoint: %q}", r.omni.Endpoint()+"/")) })
	r.awaitReissue(func() { r.patch(r.controlPlane, "spec: {controlPlaneEndpoint: {host: proxy.invalid}}") })

	remade := r.awaitReissue(func() {
		r.deleteInOmni()
		r.awaitUnready(addonsv1.ControlPlaneUnavailableReason)
		r.createInOmni(r.mark())
	})
	r.Expect(remade.ClusterUUID).NotTo(Equal(shorter.ClusterUUID))
}

func TestNotReadyWhileTheTokenIsSomeoneElses(t *testing.T) {
	r := exportingRig(t)
	r.skip(-time.Hour) // The token stays too young to be replaced, however slow the test.
	r.patch(r.export, "spec: {serviceAccount: {user: other}}")
	r.awaitUnready(addonsv1.TokenPendingReason)
	r.Expect(r.tokens()).To(Equal(1))
	r.skip(2 * time.Hour)
	r.awaitReady()
	r.Expect(r.tokens()).To(Equal(2))
}

func TestFailedRenewalKeepsTheOldToken(t *testing.T) {
	r := exportingRig(t)
	before := r.secret()
	readOnly, err := r.omni.NewServiceAccount("reader", omnisim.RoleReader)
	r.must(err)
	// This ends the session of the old key, which could otherwise renew before the new one is seen.
	r.patch(r.credential, "stringData: {serviceAccountKey: invalid}")
	r.awaitUnready(shared.InvalidConnectionReason)
	r.patch(r.credential, fmt.Sprintf("stringData: {serviceAccountKey: %q}", readOnly))
	r.omni.SetFaults(omnisim.Faults{Down: true})
	r.awaitUnready(shared.UnreachableReason)
	r.skip(13 * time.Hour)
	r.omni.SetFaults(omnisim.Faults{})
	r.await(r.export, clusterv1.ReadyCondition, "False "+addonsv1.TokenRenewalFailedReason+": Omni issued no token")
	r.Expect(r.secret()).To(Equal(before))
	r.Expect(r.export.Status.Token.ExpiresAt.Time).To(BeTemporally("==", r.kubeconfig().Expires))

	r.patch(r.export, "spec: {ttl: 100h}")
	r.patch(r.credential, fmt.Sprintf("stringData: {serviceAccountKey: %q}", r.omni.ServiceAccountKey()))
	r.skip(time.Minute)
	r.awaitReady()
	renewed := r.kubeconfig()
	r.Expect(renewed.Expires.Sub(renewed.Issued)).To(Equal(100 * time.Hour))
}
