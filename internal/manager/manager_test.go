package manager

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
)

var testProviders = map[string]Provider{"infrastructure": {AddToScheme: infrav1.AddToScheme}}

func TestEveryFlagOfTheOperatorTakesEffect(t *testing.T) {
	g := NewWithT(t)
	scheme, err := newScheme(testProviders)
	g.Expect(err).NotTo(HaveOccurred())

	o, err := parseOptions([]string{
		"--provider=infrastructure", "--diagnostics-address=:8443",
		"--opennebulamachine-concurrency=7", "--opennebulacluster.infrastructure.cluster.x-k8s.io-concurrency=2",
		"--max-concurrent-reconciles=3", "--namespace=team", "--health-addr=:1", "--metrics-bind-addr=:2",
		"--webhook-host=localhost", "--webhook-cert-dir=/certs", "--webhook-port=9443", "--profiler-address=:3",
		"--leader-elect=true", "--leader-election-id=locks/mine", "--leader-elect-lease-duration=60s",
		"--leader-elect-renew-deadline=40s", "--leader-elect-retry-period=5s", "--insecure-diagnostics=true",
		"--sync-period=90s", "--v=4", "--feature-gates=MachinePool=true",
	}, nil, providerKinds(scheme))
	g.Expect(err).NotTo(HaveOccurred())
	got, err := managerOptions(o, scheme)
	g.Expect(err).NotTo(HaveOccurred())

	g.Expect(got.Controller.MaxConcurrentReconciles).To(Equal(3))
	g.Expect(got.Controller.GroupKindConcurrency).To(Equal(map[string]int{
		"OpenNebulaMachine.infrastructure.cluster.x-k8s.io": 7,
		"OpenNebulaCluster.infrastructure.cluster.x-k8s.io": 2,
	}))
	g.Expect(got.Cache.DefaultNamespaces).To(And(HaveLen(1), HaveKey("team")))
	g.Expect(got.Cache.SyncPeriod).To(HaveValue(Equal(90 * time.Second)))
	g.Expect([]string{got.HealthProbeBindAddress, got.Metrics.BindAddress, got.PprofBindAddress}).To(HaveExactElements(":1", ":2", ":3"))
	g.Expect(got.Metrics.SecureServing).To(BeFalse())
	g.Expect(got.LeaderElection).To(BeTrue())
	g.Expect([]string{got.LeaderElectionNamespace, got.LeaderElectionID}).To(HaveExactElements("locks", "mine"))
	g.Expect([]time.Duration{*got.LeaseDuration, *got.RenewDeadline, *got.RetryPeriod}).To(HaveExactElements(time.Minute, 40*time.Second, 5*time.Second))
}

func TestDefaultsAreSafe(t *testing.T) {
	g := NewWithT(t)
	t.Setenv("POD_NAMESPACE", "home")
	o, err := parseOptions([]string{"--provider=bootstrap"}, nil, nil)
	g.Expect(err).NotTo(HaveOccurred())
	got, err := managerOptions(o, runtime.NewScheme())
	g.Expect(err).NotTo(HaveOccurred())

	g.Expect(got.Metrics.SecureServing).To(BeTrue())
	g.Expect(got.Metrics.FilterProvider).NotTo(BeNil())
	g.Expect(got.PprofBindAddress).To(BeEmpty())
	g.Expect([]string{got.LeaderElectionNamespace, got.LeaderElectionID}).To(HaveExactElements("home", "omnebula-bootstrap"))
}

func TestBadCommandLinesAreExplained(t *testing.T) {
	for want, args := range map[string][]string{
		`must be one of infrastructure, not ""`:      nil,
		`must be one of infrastructure, not "infra"`: {"--provider=infra"},
		`unexpected argument "false"`:                {"--leader-elect", "false"},
		"--concurrency must be at least 1":           {"--concurrency=0"},
		"--sync-period must be positive":             {"--sync-period=0"},
		"-concurrency must not be negative":          {"--opennebulamachine-concurrency=-1"},
	} {
		t.Run(want, func(t *testing.T) {
			NewWithT(t).Expect(Run(t.Context(), args, testProviders)).To(MatchError(ContainSubstring(want)))
		})
	}
}

func TestCachedMetadataHoldsNoCopyOfASecret(t *testing.T) {
	g := NewWithT(t)
	metadata := metav1.ObjectMeta{
		Annotations:   map[string]string{corev1.LastAppliedConfigAnnotation: `{"stringData":{"auth":"a:b"}}`, "kept": "yes"},
		ManagedFields: []metav1.ManagedFieldsEntry{{Manager: "kubectl"}},
	}
	transform := cacheOptions(&options{}).DefaultTransform

	g.Expect(transform(&metav1.PartialObjectMetadata{ObjectMeta: *metadata.DeepCopy()})).To(
		Equal(&metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{"kept": "yes"}}}))
	// Whole objects are written back, so they lose only the managed fields, which the API server keeps if a write has none.
	g.Expect(transform(&infrav1.OpenNebulaMachine{ObjectMeta: *metadata.DeepCopy()})).To(
		Equal(&infrav1.OpenNebulaMachine{ObjectMeta: metav1.ObjectMeta{Annotations: metadata.Annotations}}))
}
