package record_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/record"
	rt "github.com/omnebula/omnebula/internal/record/recordtest"
)

const next = "v1.35.0"

func scaled(c *rt.Cluster)   { c.Apps().Replicas = new(int32(5)) }
func edited(c *rt.Cluster)   { c.Cluster.Generation++ }
func upgraded(c *rt.Cluster) { c.Cluster.Spec.Topology.Version = next }
func removed(c *rt.Cluster)  { c.Cluster.Spec.Topology.Workers.MachineDeployments = nil }
func newTalos(c *rt.Cluster) { c.ControlPlane.Spec.Talos.Version = "v1.13.0" }
func held(c *rt.Cluster) {
	c.Apps().Metadata.Annotations = map[string]string{clusterv1.ClusterTopologyDeferUpgradeAnnotation: ""}
}
func added(c *rt.Cluster) {
	workers := &c.Cluster.Spec.Topology.Workers
	workers.MachineDeployments = append(workers.MachineDeployments, clusterv1.MachineDeploymentTopology{Name: "gpu", Replicas: new(int32(0))})
}
func controlPlaneUpgraded(c *rt.Cluster) {
	upgraded(c)
	c.ControlPlane.Spec.Version, c.ControlPlane.Status.Versions[0].Version = next, next
	rt.ControlPlaneDenies(controlplanev1.VersionsUpToDateCondition, controlplanev1.PoolsBehindReason, "")(c)
}
func unborn(c *rt.Cluster) {
	c.Cluster.Spec.ControlPlaneRef, c.Cluster.Spec.InfrastructureRef = clusterv1.ContractVersionedObjectReference{}, clusterv1.ContractVersionedObjectReference{}
	c.Cluster.Status, c.ControlPlane, c.Deployments, c.Machines = clusterv1.ClusterStatus{}, nil, nil, nil
}
func uninitialized(c *rt.Cluster) {
	c.Cluster.Status.Initialization = clusterv1.ClusterInitializationStatus{}
}
func topologyError(message string) rt.Change {
	return rt.ClusterDenies(clusterv1.ClusterTopologyReconciledCondition, clusterv1.ClusterTopologyReconciledFailedReason, message)
}
func leaving(machine, reason string) rt.Change {
	return func(c *rt.Cluster) {
		c.Machine(machine).DeletionTimestamp = new(metav1.Now())
		rt.Set(c.Machine(machine), clusterv1.MachineDeletingCondition, metav1.ConditionTrue, reason, "core's words")
	}
}
func omniSays(message string) rt.Change {
	return rt.ControlPlaneDenies(controlplanev1.MachinesJoinedCondition, controlplanev1.MachinesChangingReason, message)
}

var notReady = rt.Node("apps-0", clusterv1.MachineNodeNotReadyReason)

func TestStateAndItsCause(t *testing.T) {
	type given = []rt.Change
	for name, c := range map[string]struct {
		given    given
		previous record.State
		// want is the state, the states of the pools, and the start of the cause.
		want string
	}{
		"settled":                          {nil, "", "RUNNING [RUNNING RUNNING]"},
		"just created":                     {given{unborn}, "", "PENDING [PENDING PENDING] Cluster web WaitingForController"},
		"no such class":                    {given{unborn, topologyError("ClusterClass x not found")}, "", "PROVISIONING_FAILURE [PENDING PENDING] Cluster web ReconcileFailed ClusterClass x"},
		"a conflict in core is no failure": {given{unborn, topologyError("the object has been modified")}, "", "PENDING [PENDING PENDING] Cluster web ReconcileFailed"},
		"a name is no passing error":       {given{topologyError("no template web-cache")}, "", "WARNING [RUNNING RUNNING] Cluster web ReconcileFailed"},
		"the topology breaks later":        {given{topologyError("no template")}, "", "WARNING [RUNNING RUNNING] Cluster web ReconcileFailed"},
		"no connection to Omni": {
			given{uninitialized, rt.Unjoined("cp-0"), rt.ControlPlaneDenies("Synced", "ConnectionNotFound", "create it")}, "",
			"PROVISIONING_FAILURE [PROVISIONING RUNNING] OmniControlPlane web-cp ConnectionNotFound create it",
		},
		"machines wait for the router": {
			given{uninitialized, rt.Unjoined("cp-0"), rt.Infrastructure("cp-0", "WaitingForClusterInfrastructureReady"), rt.ClusterDenies("InfrastructureReady", "RouterStarting", "")}, "",
			"PROVISIONING [PROVISIONING RUNNING] OpenNebulaCluster web-infra RouterStarting",
		},
		"one refusal among machines that start": {
			given{rt.Unjoined("apps-0"), rt.Infrastructure("apps-0", "VMStarting"), rt.Unjoined("apps-1"), rt.Infrastructure("apps-1", "QuotaExceeded")}, "",
			"SCALING_FAILURE [RUNNING PROVISIONING_FAILURE] OpenNebulaMachine apps-1 QuotaExceeded the provider's words",
		},
		"lost before it joined": {given{rt.Unjoined("apps-0"), rt.Infrastructure("apps-0", "VMGone")}, "", "SCALING_FAILURE [RUNNING SCALING_FAILURE] OpenNebulaMachine apps-0 VMGone"},
		"an edit may be the remedy": {
			given{rt.Unjoined("apps-0"), rt.Infrastructure("apps-0", "QuotaExceeded"), edited}, "", "SCALING [RUNNING SCALING_FAILURE] Cluster web WaitingForController",
		},
		"Omni knows why it has not joined": {
			given{rt.Unjoined("apps-1"), omniSays("* x: other\n* a, b, apps-1 and 2 more: Omni says: bad disk")}, "",
			"SCALING [RUNNING SCALING] Machine apps-1 WaitingForNode Omni says: bad disk",
		},
		"a drain":                {given{leaving("apps-0", "DrainingNode")}, "", "SCALING [RUNNING SCALING] Machine apps-0 DrainingNode core's words"},
		"our own hook explained": {given{leaving("apps-0", "WaitingForPreTerminateHook"), omniSays("* apps-0: wiping")}, "", "SCALING [RUNNING SCALING] Machine apps-0 WaitingForPreTerminateHook wiping"},

		"scaled in the topology only":   {given{scaled}, "", "SCALING [RUNNING SCALING] MachineDeployment web-apps WaitingForMachines"},
		"an empty group is asked for":   {given{added}, "", "SCALING [RUNNING RUNNING PENDING] Cluster web WaitingForController"},
		"removed in the topology only":  {given{removed}, "", "SCALING [RUNNING DEPROVISIONING] MachineDeployment web-apps Deleting"},
		"upgraded in the topology only": {given{upgraded}, "", "UPGRADING [UPGRADING UPGRADING] Cluster web WaitingForController"},
		"a variable was edited":         {given{edited}, "", "UPGRADING [RUNNING RUNNING] Cluster web WaitingForController"},
		"a template was exchanged":      {given{func(c *rt.Cluster) { c.Deployments[0].Generation++ }}, "", "UPGRADING [RUNNING RUNNING] MachineDeployment web-apps"},
		"Talos edited":                  {given{newTalos, func(c *rt.Cluster) { c.ControlPlane.Generation++ }}, "", "UPGRADING [UPGRADING RUNNING] OmniControlPlane web-cp"},
		"a group is next":               {given{controlPlaneUpgraded}, "", "UPGRADING [RUNNING UPGRADING] MachineDeployment web-apps"},
		"a group has its version, its machines not": {
			given{controlPlaneUpgraded, func(c *rt.Cluster) { c.Deployments[0].Spec.Template.Spec.Version = next }}, "", "UPGRADING [RUNNING UPGRADING] MachineDeployment web-apps RollingOut",
		},
		"a group is held back":          {given{controlPlaneUpgraded, held}, "", "RUNNING [RUNNING RUNNING]"},
		"a held group keeps Talos back": {given{controlPlaneUpgraded, held, newTalos}, "", "UPGRADING [RUNNING RUNNING] OmniControlPlane web-cp PoolsBehind"},

		"a new Node is not ready yet": {given{notReady}, record.Scaling, "SCALING [RUNNING SCALING] Machine apps-0 NodeNotReady"},
		"a first Node is not":         {given{notReady}, record.Provisioning, "PROVISIONING [RUNNING PROVISIONING] Machine apps-0 NodeNotReady"},
		"an old Node is not":          {given{notReady}, record.Running, "WARNING [RUNNING WARNING] Machine apps-0 NodeNotReady"},
		"the VM explains the Node": {
			given{rt.Silent("apps-0"), rt.Silent("apps-1"), rt.Infrastructure("apps-1", "VMGone")}, "", "WARNING [RUNNING WARNING] OpenNebulaMachine apps-1 VMGone",
		},
		"core cannot look at Nodes": {given{rt.Node("apps-0", "ConnectionDown")}, "", "RUNNING [RUNNING RUNNING]"},
		"a stray":                   {given{rt.Strays(controlplanev1.Stray{ID: "x"})}, "", "WARNING [RUNNING RUNNING] OmniControlPlane web-cp StrayMachines the Omni cluster has x"},
		"paused and whole":          {given{rt.Paused, edited}, "", "RUNNING [RUNNING RUNNING]"},
		"paused and scaled":         {given{rt.Paused, scaled}, "", "SCALING [RUNNING SCALING] Cluster web Paused"},
		"workers go first": {
			given{rt.Deleted, leaving("cp-0", "X"), leaving("apps-0", "WaitingForInfrastructureDeletion"), rt.Infrastructure("apps-0", "VMTerminating")}, "",
			"DEPROVISIONING [DEPROVISIONING DEPROVISIONING] OpenNebulaMachine apps-0 VMTerminating",
		},
	} {
		a := record.Assess(rt.Running(1, 2, c.given...).Observation, c.previous)
		var pools []record.State
		for _, pool := range a.Pools {
			pools = append(pools, a.StateOf(pool))
		}
		got := fmt.Sprint(a.State, " ", pools)
		if a.Cause != nil {
			got += fmt.Sprintf(" %s %s %s %s", a.Cause.Kind, a.Cause.Name, a.Cause.Reason, a.Cause.Message)
		}
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestOnlyAWholeClusterRunsAndAllOthersHaveACause(t *testing.T) {
	g, random := NewWithT(t), rand.New(rand.NewPCG(9, 9))
	unfinished := []rt.Change{scaled, upgraded, added, uninitialized, notReady, rt.Unjoined("cp-0"), leaving("apps-1", "X"), rt.Deleted, rt.Silent("cp-0")}
	others := []rt.Change{
		held, rt.Paused, edited, rt.Infrastructure("apps-0", "Unreachable"), rt.Infrastructure("cp-0", "QuotaExceeded"), topologyError("x"),
		rt.ClusterDenies("ControlPlaneAvailable", "Down", ""), omniSays("* : \n*"), func(c *rt.Cluster) { c.Deployments = nil },
	}
	for range 3000 {
		c := rt.Running(1, 2, unfinished[random.IntN(len(unfinished))])
		for range random.IntN(4) {
			c.With(others[random.IntN(len(others))])
		}
		previous := []record.State{"", record.Running, record.Provisioning, record.ScalingFailure, "made up"}[random.IntN(5)]
		a := record.Assess(c.Observation, previous)
		g.Expect(a.State).NotTo(Equal(record.Running))
		g.Expect([]*record.Cause{a.Cause, a.Reported.Cause}).To(HaveEach(Not(BeNil())))

		random.Shuffle(len(c.Machines), func(i, j int) { c.Machines[i], c.Machines[j] = c.Machines[j], c.Machines[i] })
		g.Expect(record.Assess(c.Observation, previous).Standing).To(Equal(a.Standing), "the order of a list changes nothing")
		g.Expect(record.Assess(c.Observation, a.Reported.State).Reported.State).To(Equal(a.Reported.State), "a state does not flap by being remembered")
	}
}

func BenchmarkAssess1000Machines(b *testing.B) {
	c := rt.Running(3, 997)
	for b.Loop() {
		record.Assess(c.Observation, record.Running)
	}
}
