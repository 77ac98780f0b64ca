package recovery

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/record"
	rt "github.com/omnebula/omnebula/internal/record/recordtest"
)

type given = []rt.Change

var (
	apiDown   = rt.ClusterDenies(clusterv1.ClusterRemoteConnectionProbeCondition, "ProbeFailed", "")
	upgrading = rt.ControlPlaneDenies(controlplanev1.VersionsUpToDateCondition, controlplanev1.UpgradingReason, "")
)

func dead(name string) rt.Change {
	return func(c *rt.Cluster) { c.With(rt.Silent(name), rt.Infrastructure(name, "VMFailed")) }
}

func backAfterAnHour(condition string) rt.Change {
	return func(c *rt.Cluster) {
		meta.FindStatusCondition(c.Cluster.Status.Conditions, condition).LastTransitionTime = metav1.NewTime(rt.Born.Add(time.Hour))
	}
}

func TestWhichMachinesGo(t *testing.T) {
	const w, goes, ifNamed = "apps-0", "", "if named"
	justMoved := func(c *rt.Cluster) { c.With(rt.Unjoined(w)).Machine(w).Annotations[controlplanev1.MemberHook] = "id" }
	neverUp := func(c *rt.Cluster) { c.Cluster.Status.Initialization.ControlPlaneInitialized = nil }
	wasUp := func(c *rt.Cluster) { c.ControlPlane.Annotations[controlplanev1.ClusterUUIDAnnotation] = "uuid" }
	annotated := func(key string) rt.Change { return func(c *rt.Cluster) { c.Machine(w).Annotations[key] = "" } }
	for name, c := range map[string]struct {
		size    int32
		given   given
		age     time.Duration
		machine string
		want    string
	}{
		"healthy":                          {1, nil, time.Hour, w, "healthy"},
		"VM failed":                        {1, given{dead(w)}, 0, w, goes},
		"VM failed, but its Node works":    {1, given{rt.Infrastructure(w, "VMFailed")}, time.Hour, w, "healthy"},
		"VM destroyed a moment ago":        {1, given{rt.Infrastructure(w, "VMGone")}, 0, w, goes},
		"VM busy with a backup":            {1, given{rt.Infrastructure(w, "VMNotRunning")}, time.Hour, w, "healthy"},
		"VM migrating and Node silent":     {1, given{rt.Silent(w), rt.Infrastructure(w, "VMNotRunning")}, time.Minute, w, ifNamed},
		"VM off for long, in an upgrade":   {1, given{rt.Silent(w), rt.Infrastructure(w, "VMNotRunning"), upgrading}, record.NodeGrace, w, goes},
		"the API has just come back":       {1, given{rt.Silent(w), backAfterAnHour(clusterv1.ClusterRemoteConnectionProbeCondition)}, time.Hour + time.Minute, w, ifNamed},
		"the control plane is just back":   {1, given{rt.Silent(w), backAfterAnHour(clusterv1.ClusterControlPlaneAvailableCondition)}, time.Hour + time.Minute, w, ifNamed},
		"still silent after an outage":     {1, given{rt.Silent(w), backAfterAnHour(clusterv1.ClusterRemoteConnectionProbeCondition)}, time.Hour + record.NodeGrace, w, goes},
		"a lost claim, and no news":        {1, given{rt.Node(w, "ConnectionDown"), rt.Infrastructure(w, "ClaimLost")}, time.Hour, w, "cannot be looked at"},
		"other MACs, and the API is down":  {1, given{rt.Silent(w), rt.Infrastructure(w, "NodeChanged"), apiDown}, time.Hour, w, "cannot be looked at"},
		"a lost claim, silent for long":    {1, given{rt.Silent(w), rt.Infrastructure(w, "ClaimLost")}, record.NodeGrace, w, goes},
		"a lost claim, never joined":       {1, given{rt.Unjoined(w), rt.Infrastructure(w, "ClaimLost")}, 0, w, goes},
		"rebooting":                        {1, given{rt.Silent(w)}, time.Minute, w, ifNamed},
		"host rebooting":                   {1, given{rt.Silent(w), rt.Infrastructure(w, "HostDisconnected")}, time.Minute, w, ifNamed},
		"silent for long":                  {1, given{rt.Silent(w)}, record.NodeGrace, w, goes},
		"silent during an upgrade":         {1, given{rt.Silent(w), upgrading}, time.Hour, w, ifNamed},
		"no CNI":                           {1, given{rt.Node(w, "NodeNotReady")}, time.Hour, w, ifNamed},
		"never joined":                     {1, given{rt.Unjoined(w)}, time.Hour, w, ifNamed},
		"OpenNebula is down":               {1, given{rt.Silent(w), rt.Infrastructure(w, "Unreachable")}, time.Hour, w, "cannot be looked at"},
		"the cluster's API is down":        {1, given{rt.Silent(w), apiDown}, time.Hour, w, "cannot be looked at"},
		"core has lost the connection":     {1, given{rt.Node(w, "ConnectionDown")}, time.Hour, w, "cannot be looked at"},
		"a member that was just moved":     {1, given{justMoved}, time.Minute, w, "cannot be looked at"},
		"paused cluster":                   {1, given{dead(w), rt.Paused}, 0, w, "paused"},
		"paused Machine":                   {1, given{dead(w), annotated(clusterv1.PausedAnnotation)}, 0, w, "paused"},
		"kept for a post-mortem":           {1, given{dead(w), annotated(clusterv1.MachineSkipRemediationAnnotation)}, 0, w, "skip-remediation"},
		"suspended":                        {1, given{dead(w), func(c *rt.Cluster) { c.ControlPlane.Spec.Suspend = true }}, 0, w, "suspended"},
		"of no group":                      {1, given{dead(w), func(c *rt.Cluster) { c.Machine(w).Labels = nil }}, 0, w, "nothing would replace it"},
		"a namesake":                       {1, given{dead(w), func(c *rt.Cluster) { c.Machine(w).UID = "newer" }}, 0, w, "gone already"},
		"the only member":                  {1, given{dead("cp-0")}, 0, "cp-0", "only etcd member"},
		"the only member, after a move":    {1, given{dead("cp-0"), neverUp, wasUp}, 0, "cp-0", "only etcd member"},
		"a first member that never worked": {1, given{dead("cp-0"), neverUp}, 0, "cp-0", goes},
		"one of three":                     {3, given{dead("cp-0")}, 0, "cp-0", goes},
		"two of three":                     {3, given{dead("cp-0"), dead("cp-1")}, 0, "cp-0", "no quorum"},
		"one of three, the others unknown": {3, given{dead("cp-0"), rt.Node("cp-1", "ConnectionDown")}, 0, "cp-0", "no quorum"},
		"another is leaving": {
			5, given{dead("cp-0"), func(c *rt.Cluster) { c.Machine("cp-1").DeletionTimestamp = new(metav1.Now()) }}, 0, "cp-0", "one at a time",
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, judge := NewWithT(t), NewJudge(rt.Running(c.size, 2, c.given...).Observation, rt.Born.Add(c.age))
			spared := func(named bool) string {
				verdicts, _ := judge.Decide(Request{Machines: []Target{{Name: c.machine, UID: rt.Running(c.size, 2).Machine(c.machine).UID, Named: named}}})
				return verdicts[0].Spared
			}
			switch got := []string{spared(false), spared(true)}; c.want {
			case goes:
				g.Expect(got).To(HaveEach(BeEmpty()))
			case ifNamed:
				g.Expect(got).To(HaveExactElements(ContainSubstring("may yet recover"), BeEmpty()))
			default:
				g.Expect(got).To(HaveEach(ContainSubstring(c.want)))
			}
		})
	}
}

func TestWhichStraysGo(t *testing.T) {
	g := NewWithT(t)
	judge := NewJudge(rt.Running(3, 1, rt.Strays(
		controlplanev1.Stray{ID: "off"}, controlplanev1.Stray{ID: "on", Connected: true}, controlplanev1.Stray{ID: "id-apps-0"},
		controlplanev1.Stray{ID: "wiping", Connected: true, Leaving: true}, controlplanev1.Stray{ID: "needed", ControlPlane: true, KeptBecause: "quorum"},
		controlplanev1.Stray{ID: "first", ControlPlane: true}, controlplanev1.Stray{ID: "second", ControlPlane: true},
	)).Observation, rt.Born)
	request := judge.Candidates()
	_, verdicts := judge.Decide(request)
	g.Expect(going(verdicts)).To(Equal([]Target{{Name: "off"}, {Name: "first"}}))

	request.Strays = append(request.Strays, Target{Name: "another cluster's"}, Target{Name: "off"})
	for i := range request.Strays {
		request.Strays[i].Named = true
	}
	_, verdicts = judge.Decide(request)
	g.Expect(going(verdicts)).To(HaveExactElements(HaveField("Name", "off"), HaveField("Name", "on"), HaveField("Name", "first")))
}

// Whatever the cluster looks like and whatever the request claims.
func TestNoRequestDestroysWhatWorks(t *testing.T) {
	g, random := NewWithT(t), rand.New(rand.NewPCG(9, 1))
	nodes := []string{"", "", "", "NodeNotReady", "NodeReadyUnknown", "NodeDeleted", "ConnectionDown", "InspectionFailed"}
	infrastructures := []string{"", "", "", "VMFailed", "VMGone", "VMNotRunning", "HostLost", "ClaimLost", "HostDisconnected", "Unreachable", "AuthenticationFailed"}
	destroyed := 0
	for range 3000 {
		size, down := []int32{1, 3, 5}[random.IntN(3)], random.IntN(4) == 0
		c := rt.Running(size, 3)
		var request Request
		node, infrastructure, answering := map[string]string{}, map[string]string{}, map[string]bool{}
		for _, m := range c.Machines {
			if node[m.Name] = nodes[random.IntN(len(nodes))]; node[m.Name] != "" {
				c.With(rt.Node(m.Name, node[m.Name]))
			}
			if infrastructure[m.Name] = infrastructures[random.IntN(len(infrastructures))]; infrastructure[m.Name] != "" {
				c.With(rt.Infrastructure(m.Name, infrastructure[m.Name]))
			}
			if strings.HasPrefix(m.Name, "cp") && (node[m.Name] == "" || node[m.Name] == "NodeNotReady") {
				answering[m.Name] = true
			}
			request.Machines = append(request.Machines, Target{Name: m.Name, UID: m.UID, Named: random.IntN(2) == 0})
		}
		if down {
			c.With(apiDown)
		}
		verdicts, _ := NewJudge(c.Observation, rt.Born.Add(time.Duration(random.IntN(10))*time.Minute)).Decide(request)
		members := 0
		for _, target := range going(verdicts) {
			destroyed++
			reason := infrastructure[target.Name]
			lost := reason == "VMFailed" || reason == "VMGone" || reason == "HostLost"
			g.Expect(conditions.IsTrue(c.Machine(target.Name), clusterv1.MachineNodeReadyCondition) && reason != "VMGone").To(BeFalse(), "its Node is ready")
			g.Expect(reason).NotTo(BeElementOf("Unreachable", "AuthenticationFailed"))
			blind := down || node[target.Name] == "ConnectionDown" || node[target.Name] == "InspectionFailed"
			g.Expect(lost || !blind).To(BeTrue(), "nobody has seen a fault")
			if strings.HasPrefix(target.Name, "cp") {
				members++
				delete(answering, target.Name)
				g.Expect(len(answering)).To(BeNumerically(">", size/2), "the others are no quorum")
			}
		}
		g.Expect(members).To(BeNumerically("<=", 1))
	}
	g.Expect(destroyed).To(BeNumerically(">", 1000))
}

func TestRequestHoldsForOneClusterOnly(t *testing.T) {
	g, cluster := NewWithT(t), rt.Running(1, 0).Cluster
	text, err := Request{Strays: []Target{{Name: "x", Named: true}}}.Encode(cluster)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(text).To(Equal(`{"formatVersion":1,"clusterUID":"uid-web","strays":[{"name":"x","named":true}]}`))
	cluster.Annotations[controlplanev1.RecoverAnnotation] = text
	g.Expect(RequestOf(cluster)).To(HaveField("Strays", HaveLen(1)))

	for value, refusal := range map[string]string{
		strings.Replace(text, "uid-web", "other", 1): "before a move",
		strings.Replace(text, ":1", ":2", 1):         "format 1",
		"yes":                                        "format 1",
		strings.Replace(text, "[", "["+strings.Repeat("{},", MaxTargets), 1): "more than 100",
	} {
		cluster.Annotations[controlplanev1.RecoverAnnotation] = value
		g.Expect(RequestOf(cluster)).Error().To(MatchError(ContainSubstring(refusal)))
	}
}

// going returns the targets that are not spared.
func going(verdicts []Verdict) (targets []Target) {
	for _, v := range verdicts {
		if v.Spared == "" {
			targets = append(targets, v.Target)
		}
	}
	return targets
}
