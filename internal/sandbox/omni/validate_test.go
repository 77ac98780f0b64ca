package omni_test

import (
	"strings"
	"testing"
	"time"

	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/siderolabs/omni/client/api/omni/specs"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	"github.com/siderolabs/omni/client/pkg/omni/resources/siderolink"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/omnebula/omnebula/internal/sandbox/omni"
	"github.com/omnebula/omnebula/internal/sandbox/omni/omnitest"
)

func clusterWith(name string, change func(*specs.ClusterSpec)) *omnires.Cluster {
	cluster := omnitest.NewCluster(name)
	change(cluster.TypedSpec().Value)
	return cluster
}

func TestRefusedCreations(t *testing.T) {
	r := newRig(t, omni.Options{})
	r.readyCluster(1, 0)
	r.create(clusterWith("old", func(s *specs.ClusterSpec) { s.TalosVersion = "1.11.5" }), omnitest.NewWorkers("old"))
	longLabel, args, locked := omnitest.NewCluster("x"), omnires.NewKernelArgs("m"), controlPlaneNode("m")
	longLabel.Metadata().Labels().Set("a", strings.Repeat("x", 16<<10+1))
	args.TypedSpec().Value.Args = make([]string, 65)
	locked.Metadata().Annotations().Set(omnires.MachineLocked, "")

	for cause, res := range map[string]resource.Resource{
		"needs a mode":  omnires.NewKubernetesManifestGroup("m"),
		"no valid name": omnires.NewKubernetesHealthCheck("team_prod-check"),
		"needs a Job":   omnires.NewKubernetesHealthCheck("check"),
		"not supported": clusterWith("x", func(s *specs.ClusterSpec) { s.TalosVersion = "1.14.0" }),
		"deprecated":    clusterWith("x", func(s *specs.ClusterSpec) { s.TalosVersion = "1.8.4" }),
		"backup interval": clusterWith("x", func(s *specs.ClusterSpec) {
			s.BackupConfiguration = &specs.EtcdBackupConf{Interval: durationpb.New(time.Minute)}
		}),
		"embedded discovery": clusterWith("x", func(s *specs.ClusterSpec) {
			s.Features = &specs.ClusterSpec_Features{UseEmbeddedDiscoveryService: true}
		}),
		"1024 bytes":               omnitest.NewCluster(strings.Repeat("x", 1025)),
		"longer than 16384":        longLabel,
		"64 kernel arguments":      args,
		"cannot be locked":         locked,
		`"nowhere" does not exist`: omnitest.NewWorkers("nowhere"),
		"newer than the cluster's": omnires.NewMachineSetNode(r.boot(1)[0], omnitest.NewWorkers("old")),
	} {
		wantRefusal(t, r.client.Create(t.Context(), res), cause)
	}

	r.teardown(omnitest.NewControlPlane("c"))
	omnitest.AwaitGone[*omnires.MachineSet](t, r.client, "c-control-planes")
	wantRefusal(t, r.client.Create(t.Context(), omnitest.NewControlPlane("c")), "already bootstrapped")
}

func TestMachineThatIsNotInstalledNeedsTheSameMinor(t *testing.T) {
	r := newRig(t, omni.Options{})
	r.create(omnitest.NewCluster("c"), omnitest.NewWorkers("c"))
	token := omnitest.Await[*siderolink.DefaultJoinToken](t, r.client, siderolink.DefaultJoinTokenID).TypedSpec().Value.TokenId
	for id, installed := range map[string]bool{"iso": false, "disk": true} {
		report := omni.Report{Stage: omni.StageMaintenance, TalosVersion: "1.11.5", Installed: installed}
		must(t, r.server.NewSession(omni.Hardware{UUID: id}).Join(t.Context(), token, report))
	}
	r.create(workerNode("disk"))
	wantRefusal(t, r.client.Create(t.Context(), workerNode("iso")), "without being installed")
}

func TestVersionChangesAreJudgedByThePreviousSpec(t *testing.T) {
	r := newRig(t, omni.Options{})
	r.readyCluster(1, 0)
	for _, step := range []struct{ talos, kubernetes, refusal string }{
		{"1.11.5", "1.34.3", "was created with"},
		{"1.12.6", "1.33.1", "same minor or the next"},
		{"1.13.2", "1.36.0", "same minor or the next"},
		{"1.12.6", "1.34.1", ""},
		{"1.13.2", "1.35.0", ""},
		{"1.13.2", "1.36.0", ""},
		{"1.12.6", "1.36.0", "not compatible"},
		{"1.12.6", "1.34.3", ""},
	} {
		err := omnitest.Edit(t, r.client, omnitest.NewCluster("c"), func(c *omnires.Cluster) {
			c.TypedSpec().Value.TalosVersion, c.TypedSpec().Value.KubernetesVersion = step.talos, step.kubernetes
		})
		if step.refusal == "" {
			must(t, err)
		} else {
			wantRefusal(t, err, step.refusal)
		}
	}
}

func TestRefusedChanges(t *testing.T) {
	r := newRig(t, omni.Options{})
	node := workerNode("m")
	node.Metadata().Annotations().Set(omnires.MachineLocked, "")
	r.create(omnitest.NewCluster("c"), omnitest.NewControlPlane("c"), omnitest.NewWorkers("c"), node)

	wantRefusal(t, omnitest.Edit(t, r.client, node, func(n *omnires.MachineSetNode) {
		n.Metadata().Labels().Set(omnires.LabelMachineSet, "c-other")
	}), "cannot be changed")
	wantRefusal(t, omnitest.Edit(t, r.client, omnitest.NewControlPlane("c"), func(s *omnires.MachineSet) {
		s.TypedSpec().Value.BootstrapSpec = &specs.MachineSetSpec_BootstrapSpec{Snapshot: "s"}
	}), "bootstrap spec")
	wantRefusal(t, omnitest.Edit(t, r.client, omnitest.NewWorkers("c"), func(s *omnires.MachineSet) {
		s.TypedSpec().Value.MachineAllocation = &specs.MachineSetSpec_MachineAllocation{Name: "class"}
	}), "machine class")
	_, err := r.client.Teardown(t.Context(), node.Metadata())
	wantRefusal(t, err, `"m" is locked`)
	wantRefusal(t, r.client.Destroy(t.Context(), node.Metadata()), `"m" is locked`)

	must(t, r.server.SetClusterLocked(t.Context(), "c", true))
	wantRefusal(t, r.client.Create(t.Context(), workerNode("other")), `"c" is locked`)
	_, err = r.client.Teardown(t.Context(), omnitest.NewWorkers("c").Metadata())
	wantRefusal(t, err, `"c" is locked`)
}
