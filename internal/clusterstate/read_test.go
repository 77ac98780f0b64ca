package clusterstate_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/internal/clusterstate"
	"github.com/omnebula/omnebula/internal/lifecycle/lifecycletest"
	"github.com/omnebula/omnebula/internal/record"
	rt "github.com/omnebula/omnebula/internal/record/recordtest"
	"github.com/omnebula/omnebula/internal/testenv"
)

var env *testenv.Environment

func TestMain(m *testing.M) { lifecycletest.Run(m, &env) }

type transport func(*http.Request) (*http.Response, error)

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) { return t(request) }

// readerWith answers the requests for which status gives a code itself.
func readerWith(t *testing.T, status func(path string) int) client.Reader {
	config := rest.CopyConfig(env.Config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return transport(func(request *http.Request) (*http.Response, error) {
			if code := status(request.URL.Path); code != 0 {
				answer := httptest.NewRecorder()
				answer.WriteHeader(code)
				return answer.Result(), nil
			}
			return next.RoundTrip(request)
		})
	})
	reader, err := client.New(config, client.Options{Scheme: env.Scheme, Mapper: env.Client.RESTMapper()})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return reader
}

func TestReading(t *testing.T) {
	g, ctx, namespace := NewWithT(t), t.Context(), lifecycletest.Namespace(t, env)
	groups := []lifecycletest.Group{{Name: "apps", Flavour: "small", Count: 2}}
	lifecycletest.Add(t, env, namespace, lifecycletest.Cluster{Name: "web", Flavour: "ha", Groups: groups, Stage: lifecycletest.Running})
	// The first list of a kind may be put off and repeated while the API server fills its cache.
	g.Expect(clusterstate.List(ctx, env.Client, namespace)).To(HaveLen(1))
	var calls atomic.Int32
	counting := readerWith(t, func(string) int { calls.Add(1); return 0 })
	g.Expect(clusterstate.List(ctx, counting, namespace)).To(HaveLen(1))
	forOne := calls.Swap(0)

	lifecycletest.Add(t, env, namespace, lifecycletest.Cluster{Name: "db", Groups: groups, Stage: lifecycletest.ScalingFailed})
	lifecycletest.Add(t, env, namespace, lifecycletest.Cluster{Name: "new", Stage: lifecycletest.Pending})
	states := HaveExactElements(
		And(HaveField("State", record.ScalingFailure), HaveField("Blocker.Message", ContainSubstring("CPU quota")), HaveField("Workers", clusterstate.Count{Ready: 1, Current: 2, Wanted: 2})),
		HaveField("State", record.Pending),
		And(HaveField("State", record.Running), HaveField("Blocker", BeNil()), HaveField("Family", "general"), HaveField("Flavour", "ha")),
	)
	g.Expect(clusterstate.List(ctx, counting, namespace)).To(states)
	g.Expect([]int32{forOne, calls.Load()}).To(HaveEach(int32(7)))

	web := client.ObjectKey{Namespace: namespace, Name: "web"}
	g.Expect(clusterstate.Get(ctx, counting, web)).To(And(
		HaveField("PublicNetwork", "public"), HaveField("Router.PublicIP", "192.0.2.10"), HaveField("OmniCluster", namespace+"_web"),
		HaveField("Groups", HaveExactElements(HaveField("Name", "control-plane"), And(HaveField("Name", "apps"), HaveField("Flavour", "small")))),
		HaveField("Machines", And(HaveLen(5), HaveEach(And(HaveField("VMID", Not(BeNil())), HaveField("OmniID", HaveLen(36)), HaveField("Address", HavePrefix("10.")))))),
	))
	g.Expect(clusterstate.Get(ctx, counting, client.ObjectKey{Namespace: namespace, Name: "none"})).Error().To(MatchError(apierrors.IsNotFound, "IsNotFound"))

	allButCore := func(code int) client.Reader {
		return readerWith(t, func(path string) int {
			if strings.HasPrefix(path, "/apis/"+clusterv1.GroupVersion.Group) {
				return 0
			}
			return code
		})
	}
	for _, code := range []int{http.StatusForbidden, http.StatusNotFound} {
		g.Expect(clusterstate.List(ctx, allButCore(code), namespace)).To(states)
		g.Expect(clusterstate.Get(ctx, allButCore(code), web)).To(And(HaveField("Machines", HaveLen(5)), HaveField("Management", BeEmpty())))
	}
	g.Expect(clusterstate.List(ctx, allButCore(http.StatusInternalServerError), namespace)).Error().To(HaveOccurred(), "a failure is not an absence")
}

func TestDetail(t *testing.T) {
	g := NewWithT(t)
	c := rt.Running(1, 2, rt.Unjoined("apps-1"), rt.ClusterDenies(clusterv1.ClusterTopologyReconciledCondition, "ReconcileFailed", "bad:\n  * a\x1b[2J\n  * b"))
	c.Cluster.Annotations[clusterstate.DescriptionAnnotation] = "<script>\r\nsecond\u202e line"
	c.Machine("apps-0").Spec.InfrastructureRef.Kind, c.Machine("apps-0").Spec.ProviderID = "OpenCHAMIMachine", "openchami://x"
	c.Machine("apps-0").Status.NodeInfo.KubeletVersion = "v1.9.0"
	d := clusterstate.Describe(c.Observation, map[string]string{"apps-0": "x1000c0s0b0n0"})

	g.Expect(d.Description).To(Equal("<script>\nsecond line"))
	g.Expect(d.Blocker.String()).To(Equal("Cluster web: ReconcileFailed: bad: a[2J; b"))
	g.Expect(d.Kubernetes).To(Equal(clusterstate.Versions{Wanted: rt.Kubernetes, Running: []string{"v1.9.0", rt.Kubernetes}}))
	g.Expect(d.Machines).To(HaveExactElements(
		And(HaveField("VMID", HaveValue(BeZero())), HaveField("Problem", BeNil()), HaveField("Group", "control-plane")),
		And(HaveField("VMID", BeNil()), HaveField("Host", "x1000c0s0b0n0")),
		And(HaveField("OmniID", ""), HaveField("Ready", false), HaveField("Problem.Reason", record.WaitingForNodeReason)),
	))
}
