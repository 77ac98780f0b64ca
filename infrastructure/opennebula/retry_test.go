package opennebula

import (
	"fmt"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	one "github.com/omnebula/omnebula/internal/opennebula"
	sim "github.com/omnebula/omnebula/internal/sandbox/opennebula"
)

func (r *rig) askForRetry(obj client.Object, value string) {
	r.patch(obj, fmt.Sprintf(`{"metadata":{"annotations":{%q:%q}}}`, shared.RetryAnnotation, value))
}

func TestConnectionListsItsNetworksAndARetryEndsThePause(t *testing.T) {
	r := newRig(t, func(r *rig) { r.timing.FirstRetry, r.timing.SlowestRetry = never, never })
	networks := func() (names []string, _ error) {
		conn := r.connection("one", "")
		err := r.refresh(conn)
		for _, network := range conn.Status.Networks {
			names = append(names, network.Name)
		}
		return names, err
	}
	r.Eventually(networks).Should(And(ContainElements(sim.PrivateNetwork, sim.PublicNetwork), Satisfy(slices.IsSorted[[]string])))

	m := r.addMachine("worker", func(m *infrav1.OpenNebulaMachine, _ *clusterv1.Machine) { m.Spec.Networks[0].Name = "late" })
	r.await(m, infrav1.ReferenceNotFoundReason, "valid networks: ", `"private", "public"`)

	var private int
	conn := r.connection("one", "")
	r.Expect(r.refresh(conn)).To(Succeed())
	for _, network := range conn.Status.Networks {
		if network.Name == sim.PrivateNetwork {
			private = int(network.ID)
		}
	}
	r.byHand("one.vn.reserve", private, "NAME=late\nSIZE=2")
	r.byHand("one.vn.reserve", private, "NAME="+nameFromMark("omnebula/v1/abc", "vip")+"\nSIZE=1")
	r.askForRetry(conn, "1")
	r.Eventually(networks).Should(And(ContainElement("late"), Not(ContainElement(HaveSuffix("-vip")))))

	r.askForRetry(&clusterv1.Cluster{ObjectMeta: r.meta("prod")}, "1")
	r.awaitReady(m)
}

func TestLongListOfNetworksIsCut(t *testing.T) {
	listed, truncated := publishable(make([]one.Object, infrav1.MaxConnectionNetworks+1))
	NewWithT(t).Expect(listed).To(HaveLen(infrav1.MaxConnectionNetworks))
	NewWithT(t).Expect(truncated).To(BeTrue())
}

func TestRetryImportsAFailedImageAgain(t *testing.T) {
	r := newRig(t)
	source := r.linuxSource()
	r.templateFrom(source)
	r.cloud.Fail(sim.StepImageCopy, 1)
	m := r.machineFrom("first", source)
	r.await(m, infrav1.ImageFailedReason, imageInError)
	r.askForRetry(&clusterv1.Cluster{ObjectMeta: r.meta("prod")}, "1")
	r.awaitReady(m)

	good := r.onlyImageObject().UID
	r.askForRetry(&clusterv1.Cluster{ObjectMeta: r.meta("prod")}, "2")
	r.awaitPolls(3)
	r.Expect(r.onlyImageObject()).To(And(HaveField("UID", good), HaveField("DeletionTimestamp", BeNil())))
}

func TestRetryReplacesTheVMsOfAFailedRouter(t *testing.T) {
	r := newRig(t)
	r.cloud.Fail(sim.StepBoot, 2)
	infra := r.addCluster("edge", flatNetwork+"router: {image: {name: talos}}")
	r.await(infra, infrav1.RouterFailedReason)
	cluster := &clusterv1.Cluster{ObjectMeta: r.meta("edge")}
	r.askForRetry(cluster, "1")
	r.awaitReady(infra)

	r.cloud.tap.ResetCounts()
	r.askForRetry(cluster, "2")
	r.awaitPolls(3)
	r.Expect(r.cloud.tap.Counts().Writes()).To(BeEmpty(), "a router that runs is left alone")
}
