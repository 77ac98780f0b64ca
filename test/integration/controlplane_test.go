package integration_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/omni"
	omnisim "github.com/omnebula/omnebula/internal/sandbox/omni"
)

func (r *rig) storedKubeconfig() omni.Kubeconfig {
	r.t.Helper()
	secret := &corev1.Secret{ObjectMeta: r.meta("prod-kubeconfig")}
	r.must(r.refresh(secret))
	stored, err := omni.ParseKubeconfig(secret.Data["value"])
	r.must(err)
	return stored
}

// machineParts lists the names of the OmniConfigs and the infrastructure machines.
func (r *rig) machineParts() (names []string) {
	for _, kind := range []metav1.TypeMeta{
		{APIVersion: bootstrapv1.GroupVersion.String(), Kind: "OmniConfigList"}, {APIVersion: infrav1.GroupVersion.String(), Kind: "TestMachineList"},
	} {
		list := &metav1.PartialObjectMetadataList{TypeMeta: kind}
		r.must(env.Client.List(r.t.Context(), list, client.InNamespace(r.namespace)))
		for _, item := range list.Items {
			names = append(names, item.Name)
		}
	}
	return names
}

func TestFailedRenewalKeepsTheOldToken(t *testing.T) {
	r := runningRig(t)
	old := r.storedKubeconfig()
	r.Expect(old.CA).To(Equal(string(r.omni.CA())))
	r.Expect(old.Server.String()).To(Equal(r.omni.ProxyURL()))
	reader, err := r.omni.NewServiceAccount("reader", omnisim.RoleReader)
	r.must(err)
	watches := r.omni.Calls()["Watch"]
	r.setKey(reader)
	r.Eventually(r.omni.Calls).Should(HaveKeyWithValue("Watch", BeNumerically(">=", 2*watches)), "both managers sign in again")

	r.patch(r.controlPlane, "spec: {kubeconfig: {ttl: 1h}}")
	r.await(r.controlPlane, kubeconfig, "False "+controlplanev1.KubeconfigRenewalFailedReason)
	r.await(r.controlPlane, clusterv1.AvailableCondition, "True ")
	r.Expect(r.storedKubeconfig()).To(Equal(old))

	r.setKey(r.omni.ServiceAccountKey())
	r.await(r.controlPlane, kubeconfig, "True ")
	renewed := r.storedKubeconfig()
	r.Expect(renewed.Expires.Sub(renewed.Issued).Seconds()).To(BeEquivalentTo(3600))
}

func TestInterruptedCreationLeavesNoRemains(t *testing.T) {
	r := runningRig(t)
	name := r.controlPlaneNodes()[0].machine.Name
	r.writes.setFault("POST machines", requestLost)
	r.patch(r.controlPlane, "spec: {replicas: 3}")
	r.await(r.controlPlane, clusterv1.ScalingUpCondition, "the request was lost")
	tries := len(r.writes.matching("POST machines"))
	r.Consistently(r.writes.matching).WithArguments("POST machines").Should(WithTransform(func(writes []string) int { return len(writes) }, BeNumerically("<=", tries+1)))

	r.patch(r.controlPlane, "spec: {replicas: 1}")
	r.Eventually(r.machineParts).Should(ConsistOf(name, name))
	r.awaitSettled()
}

func TestLostReplyToACreationGivesOneWholeMachine(t *testing.T) {
	r := newRig(t)
	r.writes.setFault("POST machines", replyLost)
	r.apply()
	r.awaitSettled()
	r.Expect(r.writes.matching("POST machines")).To(HaveLen(1))
	name := r.controlPlaneNodes()[0].machine.Name
	r.Expect(r.machineParts()).To(ConsistOf(name, name))
}

func TestForeignKubeconfigSecretIsKept(t *testing.T) {
	r := newRig(t)
	theirs := &corev1.Secret{ObjectMeta: r.meta("prod-kubeconfig"), StringData: map[string]string{"value": "theirs"}}
	r.create(theirs)
	version := theirs.ResourceVersion
	r.apply()
	r.await(r.controlPlane, clusterv1.AvailableCondition, "False ", "Secret prod-kubeconfig was not made by this control plane")
	r.must(r.refresh(theirs))
	r.Expect(theirs.ResourceVersion).To(Equal(version))
	r.Expect(r.omni.Calls()).NotTo(HaveKey("Kubeconfig"))

	r.delete(theirs)
	r.awaitPass()
	r.awaitSettled()
}

func TestSettledClusterIsNotWritten(t *testing.T) {
	r := runningRig(t)
	worker := r.runningWorker("w", vm)
	r.awaitPass()
	r.awaitSettled()
	r.Eventually(func(g Gomega) {
		before := len(r.writes.matching(""))
		g.Consistently(r.writes.matching, "1s", "100ms").WithArguments("").Should(HaveLen(before))
	}).Should(Succeed(), "the last writes never end")

	writes, calls := r.writes.matching(""), r.omni.Calls()
	for _, obj := range []client.Object{r.controlPlane, r.connection, r.secret, worker.machine, worker.config} {
		r.patch(obj, "metadata: {annotations: {look: again}}")
	}
	r.Consistently(r.writes.matching).WithArguments("").WithTimeout(2 * time.Second).Should(Equal(writes))
	r.Expect(r.omni.Calls()).To(Equal(calls))
}
