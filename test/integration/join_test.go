package integration_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	omnisim "github.com/omnebula/omnebula/internal/sandbox/omni"
)

func TestNamedJoinToken(t *testing.T) {
	r := runningRig(t)
	worker := r.addWorker("w", vm, func(n node) { n.config.Spec.JoinTokenSecretRef.Name = "join" })
	r.await(worker.config, ready, "False "+bootstrapv1.JoinTokenUnavailableReason, "Secret join does not exist")
	secret := &corev1.Secret{ObjectMeta: r.meta("join")}
	r.create(secret)
	r.await(worker.config, ready, `no value under the key "token"`)

	token, err := r.omni.NewJoinToken(t.Context(), "workers")
	r.must(err)
	r.patch(secret, "stringData: {token: %q}", token+"\r\n")
	r.awaitMember(worker)
	data := &corev1.Secret{ObjectMeta: r.meta("w")}
	r.must(r.refresh(data))
	joinConfig, err := r.omni.JoinConfig(t.Context(), token)
	r.must(err)
	r.Expect(string(data.Data["value"])).To(HavePrefix(strings.TrimSpace(joinConfig) + "\n---\napiVersion: v1alpha1\nkind: TrustedRootsConfig\n"))

	// The machine has read its data, so the token is needed no more.
	r.delete(secret)
	r.Consistently(func() (*bootstrapv1.OmniConfig, error) { return worker.config, r.refresh(worker.config) }).
		Should(HaveField("Status.Conditions", ContainElement(And(HaveField("Type", ready), HaveField("Reason", "Ready")))))
}

func TestForeignDataSecretIsKept(t *testing.T) {
	r := runningRig(t)
	theirs := &corev1.Secret{ObjectMeta: r.meta("w"), StringData: map[string]string{"value": "theirs"}}
	r.create(theirs)
	version := theirs.ResourceVersion
	worker := r.addWorker("w", vm)
	r.await(worker.config, ready, "False "+bootstrapv1.DataSecretTakenReason)
	r.must(r.refresh(theirs))
	r.Expect(theirs.ResourceVersion).To(Equal(version))

	r.delete(theirs)
	r.awaitMember(worker)
}

func TestForeignMachineIsMatchedByProviderID(t *testing.T) {
	r := runningRig(t)
	worker := r.runningWorker("w", testMachineSpec{Anonymous: true})
	r.must(r.refresh(worker.infrastructure))
	r.Expect(r.inventory().Patches).To(ContainElement(And(
		HaveField("Machine", worker.id), HaveField("Data", ContainSubstring(worker.infrastructure.Spec.ProviderID)))))

	// It is not known to be disposable, so it is wiped and stays registered.
	r.delete(worker.machine)
	r.awaitRemoval(worker.machine)
	r.Expect(r.inOmni(worker)).To(And(HaveField("Cluster", ""), HaveField("Stage", omnisim.StageMaintenance)))
}

func TestForeignMachineIsMatchedByMAC(t *testing.T) {
	r := runningRig(t)
	const inventoryID = "00000000-0000-4000-8000-000000000001"
	worker := r.addWorker("w", testMachineSpec{Anonymous: true, ProviderID: "metal://" + inventoryID})
	r.Eventually(func() (string, error) {
		err := r.refresh(worker.config)
		return worker.config.Status.Machine.ID, err
	}).Should(Equal(inventoryID), "until there is a status, the providerID is all there is to go by")

	r.patch(worker.infrastructure, "status: {identity: {macAddresses: [%q]}}", strings.ToUpper(macOf(worker.id)))
	r.awaitMember(worker)
}
