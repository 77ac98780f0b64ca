package omni_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/uuid"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"

	"github.com/omnebula/omnebula/internal/sandbox/omni"
	"github.com/omnebula/omnebula/internal/sandbox/omni/omnitest"
)

func (r *rig) setVersions(kubernetes, talos string) {
	r.Helper()
	must(r, omnitest.Edit(r, r.client, omnires.NewCluster("c"), func(c *omnires.Cluster) {
		c.TypedSpec().Value.KubernetesVersion, c.TypedSpec().Value.TalosVersion = kubernetes, talos
	}))
}

func (r *rig) setLocked(id string, locked bool) {
	r.Helper()
	must(r, omnitest.Edit(r, r.client, workerNode(id), func(node *omnires.MachineSetNode) {
		if node.Metadata().Annotations().Delete(omnires.MachineLocked); locked {
			node.Metadata().Annotations().Set(omnires.MachineLocked, "")
		}
	}))
}

// wantSteps waits until the steps taken on machines are these, each written "kind machine", and sees that no more follow.
func (r *rig) wantSteps(want ...string) {
	r.Helper()
	check := func() error {
		var got []string
		for _, event := range r.inventory().Clusters[0].Upgrades {
			if event.Machine != "" {
				got = append(got, event.Kind+" "+event.Machine)
			}
		}
		if !slices.Equal(got, want) {
			return fmt.Errorf("got the steps %q, want %q", got, want)
		}
		return nil
	}
	omnitest.Eventually(r, check)
	r.settle()
	must(r, check())
}

func TestKubernetesUpgradeGoesStepByStepAndLeavesLockedNodes(t *testing.T) {
	t.Parallel()
	r := newRig(t, omni.Options{})
	controlPlanes, workers := r.readyCluster(1, 2)
	cp, locked, free := controlPlanes[0], workers[0], workers[1]
	r.create(omnitest.NewPatch("c", "400-pin", "machine: {kubelet: {image: 'ghcr.io/siderolabs/kubelet:v1.34.3'}}"))
	r.setLocked(locked, true)
	r.server.HoldUpgrades(0)
	r.setVersions("1.35.0", omnitest.TalosVersion)

	late := r.boot(1)[0]
	r.create(workerNode(late))
	omnitest.Await(t, r.client, late, func(m *omnires.ClusterMachine) bool { return m.TypedSpec().Value.KubernetesVersion == "1.35.0" })
	r.teardown(workerNode(late))
	r.wantSteps()

	r.server.ResumeUpgrades()
	steps := []string{"kube-apiserver " + cp, "kube-controller-manager " + cp, "kube-scheduler " + cp, "kubelet " + min(cp, free), "kubelet " + max(cp, free)}
	r.wantSteps(steps...)
	finished := func(version string) func(*omnires.KubernetesUpgradeStatus) bool {
		return func(s *omnires.KubernetesUpgradeStatus) bool {
			return s.TypedSpec().Value.LastUpgradeVersion == version
		}
	}
	omnitest.Await(t, r.client, "c", finished(omnitest.KubernetesVersion))

	r.setLocked(locked, false)
	omnitest.Await(t, r.client, "c", finished("1.35.0"))
	r.wantSteps(append(steps, "kubelet "+locked)...)
}

func TestLockedNodeWithAPendingRebootStallsKubernetes(t *testing.T) {
	t.Parallel()
	r := newRig(t, omni.Options{})
	controlPlanes, workers := r.readyCluster(1, 2)
	r.setLocked(workers[0], true)
	r.setVersions("1.35.0", "1.13.0")
	r.wantSteps("reboot "+controlPlanes[0], "reboot "+workers[1])

	r.setLocked(workers[0], false)
	omnitest.Await(t, r.client, workers[0], func(s *omnires.MachineStatus) bool { return s.TypedSpec().Value.TalosVersion == "v1.13.0" })
	omnitest.Await(t, r.client, "c", func(s *omnires.KubernetesUpgradeStatus) bool {
		return s.TypedSpec().Value.LastUpgradeVersion == "1.35.0"
	})
}

func TestKernelArgumentsRebootTheirMachine(t *testing.T) {
	t.Parallel()
	r := newRig(t, omni.Options{})
	_, workers := r.readyCluster(1, 1)
	args := omnires.NewKernelArgs(workers[0])
	args.TypedSpec().Value.Args = []string{"quiet"}
	r.create(args)
	r.wantSteps("reboot " + workers[0])
	r.awaitReady(2)
}

func TestMachineThatIsNotReadyHoldsEveryReboot(t *testing.T) {
	t.Parallel()
	r := newRig(t, omni.Options{})
	controlPlanes, _ := r.readyCluster(1, 0)
	absent := workerNode(uuid.NewString())
	r.create(absent)
	r.setVersions(omnitest.KubernetesVersion, "1.13.0")
	r.wantSteps()

	r.teardown(absent)
	r.wantSteps("reboot " + controlPlanes[0])
}
