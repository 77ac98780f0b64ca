package integration_test

import (
	"testing"

	. "github.com/onsi/gomega"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	omnisim "github.com/omnebula/omnebula/internal/sandbox/omni"
	"github.com/omnebula/omnebula/internal/sandbox/omni/omnitest"
)

const versionsUpToDate = controlplanev1.VersionsUpToDateCondition

func rigAtKubernetes(t *testing.T, kubernetes string) *rig {
	const talos = "v1.12.6"
	r := newRig(t)
	r.controlPlane.Spec.Version, r.controlPlane.Spec.Talos.Version = kubernetes, talos
	r.apply()
	r.awaitVersions(kubernetes, talos)
	return r
}

func (r *rig) awaitVersions(kubernetes, talos string) {
	r.t.Helper()
	r.Eventually(func(g Gomega) {
		g.Expect(r.refresh(r.controlPlane)).To(Succeed())
		g.Expect(r.controlPlane.Status.Versions).To(ConsistOf(HaveField("Version", kubernetes)))
		g.Expect(r.controlPlane.Status.TalosVersions).To(ConsistOf(HaveField("Version", talos)))
	}).Should(Succeed())
	r.await(r.controlPlane, versionsUpToDate, "True ")
}

// versionHistory lists what happened to the cluster as a whole, each as "kind version".
func (r *rig) versionHistory() (history []string) {
	for _, event := range r.inventory().Clusters[0].Upgrades {
		if event.Machine == "" {
			history = append(history, event.Kind+" "+event.Version)
		}
	}
	return history
}

func TestQuickEditsRunInTurn(t *testing.T) {
	r := rigAtKubernetes(t, "v1.33.7")
	r.omni.HoldUpgrades(0)
	r.patch(r.controlPlane, "spec: {version: v1.34.3}")
	r.patch(r.controlPlane, "spec: {version: v1.35.0}")
	r.await(r.controlPlane, versionsUpToDate, "False Upgrading", "to run Kubernetes v1.34.3")
	r.Expect(r.controlPlane.Status.Versions).To(ConsistOf(HaveField("Version", "v1.33.7")))
	r.Eventually(func() (controlplanev1.Upgrade, error) {
		err := r.refresh(r.controlPlane)
		return r.controlPlane.Status.Upgrade, err
	}).Should(And(HaveField("Version", "v1.34.3"), HaveField("Step", ContainSubstring("kube-apiserver")), HaveField("UpgradedMachines", HaveValue(BeZero()))))

	worker := r.addWorker("w", vm)
	r.await(r.controlPlane, joined, "w: waiting for the API servers to be upgraded to v1.34.3")
	r.omni.ResumeUpgrades()
	r.awaitVersions("v1.35.0", "v1.12.6")
	r.awaitMember(worker)
	r.Expect(r.versionHistory()).To(Equal([]string{
		"pre-checks 1.34.3", "kubernetes 1.34.3", "manifests 1.34.3", "pre-checks 1.35.0", "kubernetes 1.35.0", "manifests 1.35.0",
	}))
}

func TestImpossibleVersionsNeverReachOmni(t *testing.T) {
	r := rigAtKubernetes(t, "v1.33.7")
	for edit, cause := range map[string]string{
		"version: v1.35.0":          "skips a minor version; go to v1.34 first",
		"version: v1.32.0":          "only an unfinished upgrade can be undone",
		"version: v1.34.99":         "does not offer Kubernetes v1.34.99 on Talos v1.12.6",
		"talos: {version: v1.14.0}": "skips a minor version; go to v1.13 first",
		"talos: {version: v1.11.6}": "created or adopted with v1.12.6",
		"talos: {version: 1.14.0}":  "skips a minor version; go to v1.13 first",
	} {
		r.patch(r.controlPlane, "spec: {%s}", edit)
		r.await(r.controlPlane, versionsUpToDate, "False UpgradeRefused", cause)
		r.patch(r.controlPlane, "spec: {version: v1.33.7, talos: {version: 1.12.6}}") // The same version, without its v.
		r.await(r.controlPlane, versionsUpToDate, "True ")
	}

	r.patch(r.controlPlane, "spec: {version: v1.35.0, patches: [{name: labels, inline: {machine: {nodeLabels: {a: b}}}}]}")
	r.Eventually(r.inventory).Should(HaveField("Patches", ContainElement(HaveField("Data", ContainSubstring("nodeLabels")))))
	r.runningWorker("w", vm)
	r.awaitSettled()
	r.Expect(r.versionHistory()).To(BeEmpty())
}

func TestFailingChecksAndSyncsAreReportedAndPaced(t *testing.T) {
	r := rigAtKubernetes(t, "v1.34.3")
	r.omni.FailPreChecks("flowschemas.v1beta3 is in use")
	r.omni.FailManifestSync("kube-proxy is invalid")
	expectPaced := func(method string) {
		calls := r.omni.Calls()[method]
		r.patch(r.controlPlane, "metadata: {annotations: {look: %s}}", method)
		r.Consistently(r.omni.Calls).Should(HaveKeyWithValue(method, BeNumerically("<=", calls+1)))
	}
	r.patch(r.controlPlane, "spec: {version: v1.35.0}")
	r.await(r.controlPlane, versionsUpToDate, "False PreChecksFailed", "flowschemas.v1beta3 is in use")
	r.runningWorker("w", vm)
	expectPaced("KubernetesUpgradePreChecks")
	r.Expect(r.versionHistory()).To(BeEmpty())

	r.omni.FailPreChecks("")
	r.awaitPass()
	r.await(r.controlPlane, versionsUpToDate, "False ManifestSyncFailed", "kube-proxy is invalid")
	expectPaced("KubernetesSyncManifests")
	r.omni.FailManifestSync("")
	r.awaitPass()
	r.awaitVersions("v1.35.0", "v1.12.6")
	r.Expect(r.versionHistory()).To(Equal([]string{"pre-checks 1.35.0", "kubernetes 1.35.0", "manifests 1.35.0"}))
	r.Expect(r.omni.Calls()["KubernetesUpgradePreChecks"]).To(BeNumerically("<=", 3))
}

func TestUnfinishedUpgradeIsUndoneWithNoEarlierRecord(t *testing.T) {
	r := rigAtKubernetes(t, "v1.34.3")
	r.omni.HoldUpgrades(1)
	r.patch(r.controlPlane, "spec: {version: v1.35.0}")
	r.Eventually(r.inventory).Should(HaveField("Clusters", ConsistOf(HaveField("Upgrades", ContainElement(HaveField("Kind", "kube-apiserver"))))))
	r.must(env.Client.Status().Patch(t.Context(), r.controlPlane, mergePatch(t, "status: {versions: null, talosVersions: null, upgrade: null}")))
	r.patch(r.controlPlane, "{metadata: {annotations: {%s: null, %s: null}}, spec: {version: v1.34.3}}",
		controlplanev1.BootstrapManifestsAnnotation, controlplanev1.InitialTalosAnnotation)
	r.await(r.controlPlane, versionsUpToDate, "to run Kubernetes v1.34.3")
	r.omni.ResumeUpgrades()
	r.awaitVersions("v1.34.3", "v1.12.6")
	r.Expect(r.versionHistory()).To(Equal([]string{"pre-checks 1.35.0", "kubernetes 1.35.0", "kubernetes 1.34.3"}))
}

func TestVersionedPoolIsLockedApartFromLocksMadeByHand(t *testing.T) {
	r := rigAtKubernetes(t, "v1.34.3")
	pool := &clusterv1.MachineDeployment{ObjectMeta: r.meta("pool")}
	pool.Spec.ClusterName, pool.Spec.Selector.MatchLabels = "prod", pool.Labels
	pool.Spec.Template.Spec = r.controlPlaneNodes()[0].machine.Spec
	r.create(pool)
	inPool := func(n node) {
		n.machine.Labels[clusterv1.MachineDeploymentNameLabel], n.machine.Spec.Version = "pool", "v1.34.3"
	}
	ours, theirs, spare := r.addWorker("ours", vm, inPool), r.addWorker("theirs", vm, inPool), r.addWorker("spare", vm, inPool)
	for _, n := range []node{ours, theirs, spare} {
		r.awaitMember(n)
	}
	r.must(omnitest.Edit(t, r.omni.State(), omnires.NewMachineSetNode(theirs.id, omnitest.NewWorkers("")), func(n *omnires.MachineSetNode) {
		n.Metadata().Annotations().Set(omnires.MachineLocked, "")
	}))

	r.patch(r.controlPlane, "spec: {version: v1.35.0}")
	r.await(r.controlPlane, versionsUpToDate, "False PoolsBehind", "MachineDeployment pool")
	r.Expect(r.inOmni(ours).Locked).To(BeTrue())
	r.patch(r.controlPlane, "spec: {talos: {version: v1.13.2}}")
	late := r.addWorker("late", vm, inPool)
	r.await(r.controlPlane, joined, "late: it asks for Kubernetes v1.34.3")
	r.delete(spare.machine, late.machine)
	r.expectNoTrace(spare)
	r.Expect(r.inventory().Clusters[0].Upgrades).NotTo(ContainElement(Or(HaveField("Machine", ours.id), HaveField("Kind", omnisim.TalosChanged))))

	r.patch(pool, "spec: {template: {spec: {version: null}}}")
	r.await(r.controlPlane, versionsUpToDate, "waiting for theirs to run Kubernetes v1.35.0")
	r.Expect(r.inOmni(ours).Locked).To(BeFalse())
	r.Expect(r.inOmni(theirs).Locked).To(BeTrue())
	r.delete(theirs.machine)
	r.awaitVersions("v1.35.0", "v1.13.2")
}
