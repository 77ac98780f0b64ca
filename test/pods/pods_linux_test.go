package pods

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	operatorv1 "sigs.k8s.io/cluster-api-operator/api/v1alpha2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/release"
)

var wanted = flag.Bool("pods", false, "run the test that needs root and containerd")

func TestPods(t *testing.T) {
	ctrllog.SetLogger(logr.Discard())
	if work := os.Getenv(workVariable); work != "" {
		testConfined(t, folder(work))
		return
	}
	if !*wanted {
		t.Skip("Run it with `make test-pods`.")
	}
	nodePrograms, err := findPrograms()
	if err := errors.Join(err, checkPrivilege()); err != nil {
		t.Fatal(err)
	}
	work := newFolder(t)
	prepare(t, work, nodePrograms)
	runConfined(t, work)
}

// scenario is a story whose steps build on each other.
type scenario struct {
	node
	work     folder
	backEnds backEnds
	// providers are the operator objects of Omnebula, without core.
	providers []operatorv1.GenericProvider
}

var workload = metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "small"}

func testConfined(t *testing.T, work folder) {
	s := &scenario{node: startNode(t, work), work: work}
	s.backEnds = startBackEnds(t, s.node)
	s.describeOnFailure(t)
	for _, step := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"the operator starts every provider as a pod", s.install},
		{"the managers run without privileges on a read-only root", s.inspectProcesses},
		{"each manager takes its Lease", s.checkLeases},
		{"both connections and a cluster become ready", s.createCluster},
		{"charts are installed without a writable file system", s.installCharts},
		{"a second replica takes over from a deleted leader", s.failOver},
		{"deleting the cluster leaves no VM", s.deleteCluster},
		{"every manager passes its liveness probe and has never restarted", s.checkLiveness},
	} {
		if !t.Run(step.name, step.run) {
			return
		}
	}
}

func (s *scenario) apply(t *testing.T, file string) {
	g := newG(t)
	manifest, err := os.ReadFile(s.work.path("manifests", file))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(s.Apply(t.Context(), manifest)).To(Succeed())
}

func (s *scenario) install(t *testing.T) {
	g := newG(t)
	s.apply(t, operatorManifest)
	s.awaitPods(t, "capi-operator-system", 1)
	s.apply(t, providersManifest)

	ours, err := release.Providers(release.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	for _, p := range ours {
		provider, err := p.OperatorProvider(release.Fetch{Form: release.FetchSelector})
		g.Expect(err).NotTo(HaveOccurred())
		s.providers = append(s.providers, provider)
		s.awaitCondition(t, provider, clusterv1.ReadyCondition)
		container := s.podOf(t, provider).Spec.Containers[0]
		g.Expect(container.Image).To(Equal(managerImage()))
		g.Expect(container.ReadinessProbe).NotTo(BeNil(), "being ready must mean that a probe passed")
	}
}

func (s *scenario) podOf(t *testing.T, provider operatorv1.GenericProvider) corev1.Pod {
	return s.awaitPods(t, provider.GetNamespace(), 1)[0]
}

// inspectProcesses asks the kernel, not the manifests.
func (s *scenario) inspectProcesses(t *testing.T) {
	g := newG(t)
	for _, provider := range s.providers {
		process := processOf(g, s.podOf(t, provider))
		g.Expect(os.ReadFile(filepath.Join(process, "cmdline"))).To(HavePrefix("/manager\x00"))
		status, err := os.ReadFile(filepath.Join(process, "status"))
		g.Expect(err).NotTo(HaveOccurred())
		for _, line := range []string{`Uid:(\s+65532){4}`, `Gid:(\s+65532){4}`, `CapBnd:\s+0+`, `NoNewPrivs:\s+1`, `Seccomp:\s+2`} {
			g.Expect(string(status)).To(MatchRegexp(`(?m)^%s$`, line), provider.GetNamespace())
		}
		g.Expect(os.WriteFile(filepath.Join(process, "root", "written"), nil, 0o600)).To(MatchError(syscall.EROFS), provider.GetNamespace())
	}
}

// checkLeases also shows that the mounted token works: a pod has no other credential.
func (s *scenario) checkLeases(t *testing.T) {
	for _, provider := range s.providers {
		newG(t).Eventually(s.leader).WithArguments(t.Context(), provider.GetNamespace()).Should(Equal(s.podOf(t, provider).Name))
	}
}

func (s *scenario) createCluster(t *testing.T) {
	g := newG(t)
	g.Expect(s.Apply(t.Context(), s.backEnds.clusterManifest(g, workload.Name))).To(Succeed())
	s.awaitCondition(t, &infrav1.OpenNebulaConnection{ObjectMeta: workload}, clusterv1.ReadyCondition)
	s.awaitCondition(t, &controlplanev1.OmniConnection{ObjectMeta: workload}, clusterv1.ReadyCondition)
	s.awaitCondition(t, &clusterv1.Cluster{ObjectMeta: workload}, clusterv1.ClusterAvailableCondition)

	var machines clusterv1.MachineList
	g.Expect(s.client.List(t.Context(), &machines)).To(Succeed())
	g.Expect(machines.Items).To(HaveLen(2))
	for _, machine := range machines.Items {
		s.awaitCondition(t, &machine, clusterv1.MachineAvailableCondition)
	}
	g.Expect(s.backEnds.openNebula.VMs()).To(HaveLen(2))
}

// failOver leaves the cluster's deletion to a leader that did not create it.
func (s *scenario) failOver(t *testing.T) {
	g := newG(t)
	provider := s.providers[0]
	namespace, first := provider.GetNamespace(), s.podOf(t, provider)
	g.Expect(s.client.Patch(t.Context(), provider, replicas(2))).To(Succeed())
	s.awaitPods(t, namespace, 2)
	g.Expect(s.leader(t.Context(), namespace)).To(Equal(first.Name), "the second replica must wait")

	g.Expect(s.client.Delete(t.Context(), &first)).To(Succeed())
	var successors []string
	for _, pod := range s.awaitPods(t, namespace, 2) {
		successors = append(successors, pod.Name)
	}
	g.Expect(successors).NotTo(ContainElement(first.Name))
	g.Eventually(s.leader).WithArguments(t.Context(), namespace).Should(BeElementOf(successors))
}

func replicas(count int) client.Patch {
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec": {"deployment": {"replicas": %d}}}`, count))
}

func (s *scenario) deleteCluster(t *testing.T) {
	g := newG(t)
	cluster := &clusterv1.Cluster{ObjectMeta: workload}
	g.Expect(s.client.Delete(t.Context(), cluster)).To(Succeed())
	g.Eventually(func() error {
		return s.client.Get(t.Context(), client.ObjectKeyFromObject(cluster), cluster)
	}).Should(MatchError(apierrors.IsNotFound, "IsNotFound"))
	g.Expect(s.backEnds.openNebula.VMs()).To(BeEmpty())
	g.Expect(s.backEnds.openNebula.UsedLeases()).To(BeZero())
}

// checkLiveness reads the kubelet's own counts of its probes.
func (s *scenario) checkLiveness(t *testing.T) {
	g := newG(t)
	for _, provider := range s.providers {
		var pods corev1.PodList
		g.Expect(s.client.List(t.Context(), &pods, client.InNamespace(provider.GetNamespace()))).To(Succeed())
		g.Expect(pods.Items).NotTo(BeEmpty())
		for _, pod := range pods.Items {
			g.Eventually(probeMetrics).Should(MatchRegexp(`prober_probe_total\{.*pod="%s".*probe_type="Liveness",result="successful"`, pod.Name))
			g.Expect(pod.Status.ContainerStatuses[0].RestartCount).To(BeZero(), pod.Name)
		}
	}
}
