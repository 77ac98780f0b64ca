package omni_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/siderolabs/omni/client/api/omni/specs"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	"github.com/siderolabs/omni/client/pkg/omni/resources/siderolink"

	"github.com/omnebula/omnebula/internal/sandbox/omni"
	"github.com/omnebula/omnebula/internal/sandbox/omni/omnitest"
)

func labelled[T resource.Resource](key string) func(T) bool {
	return func(res T) bool {
		_, ok := res.Metadata().Labels().Get(key)
		return ok
	}
}

func etcdIs(want specs.ControlPlaneStatusSpec_Condition_Status) func(*omnires.ControlPlaneStatus) bool {
	return func(s *omnires.ControlPlaneStatus) bool {
		return slices.ContainsFunc(s.TypedSpec().Value.Conditions, func(c *specs.ControlPlaneStatusSpec_Condition) bool {
			return c.Type == specs.ConditionType_Etcd && c.Status == want
		})
	}
}

func TestClusterComesAndGoes(t *testing.T) {
	r := newRig(t, omni.Options{})
	controlPlanes, workers := r.readyCluster(3, 2)

	identity := omnitest.Await[*omnires.ClusterMachineIdentity](t, r.client, controlPlanes[0]).TypedSpec().Value
	if identity.EtcdMemberId == 0 || identity.Nodename != "host-"+controlPlanes[0][:8] {
		t.Errorf("identity of a control-plane machine: %v", identity)
	}
	omnitest.Await(t, r.client, "c", func(s *omnires.KubernetesStatus) bool {
		spec := s.TypedSpec().Value
		return len(spec.Nodes) == 5 && len(spec.StaticPods) == 3 && spec.Nodes[0].KubeletVersion == omnitest.KubernetesVersion
	})
	omnitest.Await(t, r.client, "c", func(s *omnires.KubernetesUpgradeStatus) bool {
		return s.TypedSpec().Value.LastUpgradeVersion == omnitest.KubernetesVersion
	})

	r.teardown(omnitest.NewCluster("c"))
	omnitest.AwaitGone[*omnires.Cluster](t, r.client, "c")
	inventory := r.inventory()
	if len(inventory.Patches) != 0 || len(inventory.Links) != 5 {
		t.Errorf("want no patches and all five Links: %+v", inventory)
	}
	for _, id := range slices.Concat(controlPlanes, workers) {
		omnitest.Await(t, r.client, id, labelled[*omnires.MachineStatus](omnires.MachineStatusLabelAvailable),
			func(s *omnires.MachineStatus) bool { return s.TypedSpec().Value.Maintenance })
	}
	if history, _ := r.server.ControlPlaneHistory("c"); history.QuorumLost || history.MaxLeaving != 0 {
		t.Errorf("deleting the cluster was recorded as scaling: %+v", history)
	}
}

func TestWithoutCNIEtcdIsHealthyButNothingIsReady(t *testing.T) {
	r := newRig(t, omni.Options{})
	r.startCluster(3, 1, omnitest.NewPatch("c", "no-cni", "cluster: {network: {cni: {name: none}}}"))

	omnitest.Await(t, r.client, "c-control-planes", etcdIs(specs.ControlPlaneStatusSpec_Condition_Ready))
	status := omnitest.Await(t, r.client, "c", func(s *omnires.ClusterStatus) bool {
		return s.TypedSpec().Value.Phase == specs.ClusterStatusSpec_RUNNING && s.TypedSpec().Value.Machines.Total == 4
	}).TypedSpec().Value
	if status.Ready || status.Machines.Healthy != 0 || !status.KubernetesAPIReady {
		t.Errorf("status: %v", status)
	}
	if phase := omnitest.Await[*omnires.KubernetesUpgradeStatus](t, r.client, "c").TypedSpec().Value.Phase; phase != specs.KubernetesUpgradeStatusSpec_Upgrading {
		t.Errorf("upgrade phase: %s", phase)
	}
}

func TestDeadMachineBlocksUntilItsLinkIsTornDown(t *testing.T) {
	r := newRig(t, omni.Options{DisconnectAfter: omni.Never})
	_, workers := r.readyCluster(1, 1)
	dead := workers[0]
	must(t, r.fleet.SetHung(dead, true))
	r.create(omnires.NewKernelArgs(dead))

	r.teardown(omnitest.NewCluster("c"))
	omnitest.AwaitGone[*omnires.MachineSetNode](t, r.client, dead)
	r.settle()
	if got := r.leaving(); !slices.Equal(got, workers) {
		t.Fatalf("leaving: %v, want only the dead worker, which holds up the control plane", got)
	}
	omnitest.Await(t, r.client, dead, labelled[*omnires.MachineStatus](omnires.MachineStatusLabelConnected))
	r.server.SetDisconnectAfter(50 * time.Millisecond)
	omnitest.Await(t, r.client, dead, labelled[*omnires.MachineStatus](omnires.MachineStatusLabelDisconnected))
	omnitest.Await[*omnires.ClusterMachine](t, r.client, dead)

	r.teardown(siderolink.NewLink(dead, nil))
	omnitest.AwaitGone[*omnires.Cluster](t, r.client, "c")
	omnitest.AwaitGone[*siderolink.Link](t, r.client, dead)
	omnitest.AwaitGone[*omnires.MachineStatus](t, r.client, dead)
	omnitest.AwaitGone[*omnires.KernelArgs](t, r.client, dead)
}

func TestControlPlaneShrinksOneAtATimeButNeverToNothing(t *testing.T) {
	r := newRig(t, omni.Options{})
	ids, _ := r.readyCluster(3, 0)
	must(t, r.fleet.SetHung(ids[0], true))
	omnitest.Await(t, r.client, "c-control-planes", etcdIs(specs.ControlPlaneStatusSpec_Condition_NotReady))

	r.teardown(controlPlaneNode(ids[1]))
	r.settle()
	if got := r.leaving(); len(got) != 0 {
		t.Fatalf("%v left, though the rest has no quorum", got)
	}
	r.teardown(controlPlaneNode(ids[0]))
	r.teardown(controlPlaneNode(ids[2]))
	r.settle()
	if got := r.leaving(); !slices.Equal(got, ids[:1]) {
		t.Fatalf("leaving: %v, want only the dead member", got)
	}

	must(t, r.fleet.SetHung(ids[0], false))
	omnitest.Await(t, r.client, "c", func(s *omnires.ClusterStatus) bool { return s.TypedSpec().Value.Machines.Total == 1 })
	r.settle()
	cluster := r.inventory().Clusters[0]
	if len(cluster.EtcdMembers) != 1 || len(r.leaving()) != 0 || cluster.History.QuorumLost || cluster.History.MaxLeaving != 3 {
		t.Errorf("cluster: %+v", cluster)
	}
}

func TestEtcdForgetsAMemberWhoseLinkWasTornDown(t *testing.T) {
	r := newRig(t, omni.Options{EtcdAuditAfter: 50 * time.Millisecond})
	ids, _ := r.readyCluster(3, 0)
	r.fleet.PowerOff(ids[0])
	omnitest.Await(t, r.client, "c-control-planes", etcdIs(specs.ControlPlaneStatusSpec_Condition_NotReady))

	r.teardown(siderolink.NewLink(ids[0], nil))
	omnitest.AwaitGone[*omnires.MachineSetNode](t, r.client, ids[0])
	omnitest.Await(t, r.client, "c-control-planes", etcdIs(specs.ControlPlaneStatusSpec_Condition_Ready))
	if members := r.inventory().Clusters[0].EtcdMembers; len(members) != 2 || slices.Contains(members, ids[0]) {
		t.Errorf("etcd members: %v", members)
	}
}

func TestLossOfQuorumStopsTheAPIAndIsRecorded(t *testing.T) {
	r := newRig(t, omni.Options{})
	ids, _ := r.readyCluster(3, 0)
	for _, hung := range []bool{true, false} {
		must(t, r.fleet.SetHung(ids[0], hung))
		must(t, r.fleet.SetHung(ids[1], hung))
		omnitest.Await(t, r.client, "c", func(s *omnires.ClusterStatus) bool { return s.TypedSpec().Value.KubernetesAPIReady != hung })
	}
	if history, _ := r.server.ControlPlaneHistory("c"); !history.QuorumLost {
		t.Errorf("history: %+v", history)
	}
}

func TestUnknownMachinesKeepASetScalingUp(t *testing.T) {
	r := newRig(t, omni.Options{})
	r.readyCluster(1, 0)
	r.create(controlPlaneNode("unknown-1"), controlPlaneNode("unknown-2"))
	r.settle()
	phase := omnitest.Await[*omnires.MachineSetStatus](t, r.client, "c-control-planes").TypedSpec().Value.Phase
	if history, _ := r.server.ControlPlaneHistory("c"); phase != specs.MachineSetPhase_ScalingUp || history.MaxJoining != 2 {
		t.Errorf("phase %s, history %+v", phase, history)
	}
	r.teardown(controlPlaneNode("unknown-1"))
	r.teardown(controlPlaneNode("unknown-2"))
	r.awaitReady(1)
}

func TestLocksHoldPatchesBack(t *testing.T) {
	r := newRig(t, omni.Options{})
	controlPlanes, workers := r.readyCluster(1, 1)
	upToDate := func(want bool) func(*omnires.ClusterMachineStatus) bool {
		return func(s *omnires.ClusterMachineStatus) bool { return s.TypedSpec().Value.ConfigUpToDate == want }
	}
	must(t, omnitest.Edit(t, r.client, workerNode(workers[0]), func(n *omnires.MachineSetNode) { n.Metadata().Annotations().Set(omnires.MachineLocked, "") }))
	must(t, r.server.SetClusterLocked(t.Context(), "c", true))
	must(t, r.server.AddClusterPatch(t.Context(), "c", "by-hand", "machine: {nodeLabels: {a: b}}"))
	omnitest.Await(t, r.client, controlPlanes[0], upToDate(false), labelled[*omnires.ClusterMachineStatus](omnires.UpdateLocked))

	must(t, r.server.SetClusterLocked(t.Context(), "c", false))
	omnitest.Await(t, r.client, controlPlanes[0], upToDate(true))
	omnitest.Await(t, r.client, workers[0], upToDate(false))

	r.teardown(omnitest.NewWorkers("c"))
	omnitest.AwaitGone[*omnires.ClusterMachine](t, r.client, workers[0])
}

func TestSettledClusterIsNotWrittenAgain(t *testing.T) {
	r := newRig(t, omni.Options{})
	ids, _ := r.readyCluster(1, 1)
	versions := func() string {
		r.settle()
		return fmt.Sprint(
			omnitest.Await[*omnires.MachineStatus](t, r.client, ids[0]).Metadata(),
			omnitest.Await[*omnires.ClusterMachineStatus](t, r.client, ids[0]).Metadata(),
			omnitest.Await[*omnires.ClusterStatus](t, r.client, "c").Metadata(),
			omnitest.Await[*omnires.KubernetesStatus](t, r.client, "c").Metadata(),
			omnitest.Await[*omnires.Cluster](t, r.client, "c").Metadata(),
		)
	}
	if before, after := versions(), versions(); before != after {
		t.Errorf("versions changed from %s to %s", before, after)
	}
}

func BenchmarkClusterOfAThousand(b *testing.B) {
	for b.Loop() {
		r := newRig(b, omni.Options{})
		r.readyCluster(3, 997)
		r.teardown(omnitest.NewCluster("c"))
		omnitest.AwaitGone[*omnires.Cluster](b, r.client, "c")
	}
}
