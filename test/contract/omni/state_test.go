package omni_test

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/cosi-project/runtime/pkg/state"
	"github.com/google/uuid"
	"github.com/siderolabs/omni/client/api/omni/specs"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	"github.com/siderolabs/omni/client/pkg/template/operations"

	"github.com/omnebula/omnebula/internal/sandbox/omni/omnitest"
)

const harmlessPatch = "machine: {nodeLabels: {a: b}}"

func TestAggregatedWatchFollowsAResourceToItsEnd(t *testing.T) {
	client := connect(t)
	_, name := createCluster(t, client)
	patch := omnitest.NewPatch(name, name, harmlessPatch)
	must(t, client.Create(t.Context(), patch))

	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	batches := make(chan []state.Event)
	must(t, client.WatchKindAggregated(ctx, patch.Metadata(), batches,
		state.WithBootstrapContents(true), state.WatchWithLabelQuery(resource.LabelEqual(omnires.LabelCluster, name))))

	stale := patch.DeepCopy()
	must(t, omnitest.Edit(t, client, patch, func(p *omnires.ConfigPatch) { p.Metadata().Annotations().Set("a", "b") }))
	if err := client.Update(ctx, stale); !state.IsConflictError(err) || state.IsPhaseConflictError(err) {
		t.Errorf("an update of a stale version: %v", err)
	}
	// Omni itself destroys what has been torn down.
	_, err := client.Teardown(ctx, patch.Metadata())
	must(t, err)

	var seen []state.EventType
	for !slices.Contains(seen, state.Destroyed) {
		select {
		case <-ctx.Done():
			t.Fatalf("saw only %v", seen)
		case batch := <-batches:
			for _, event := range batch {
				seen = append(seen, event.Type)
			}
		}
	}
	if want := []state.EventType{state.Created, state.Bootstrapped, state.Updated, state.Destroyed}; !slices.Equal(slices.Compact(seen), want) {
		t.Errorf("saw %v, want %v", seen, want)
	}
}

func TestInvalidResourcesAreRefused(t *testing.T) {
	client := connect(t)
	cluster, name := createCluster(t, client)
	unknownTalos, unknownKubernetes := omnitest.NewCluster(newName()), omnitest.NewCluster(newName())
	unknownTalos.TypedSpec().Value.TalosVersion = "1.12.999"
	unknownKubernetes.TypedSpec().Value.KubernetesVersion = "1.34.999"
	for what, res := range map[string]resource.Resource{
		"a name with a dot":           omnitest.NewCluster(newName() + ".x"),
		"an unknown Talos":            unknownTalos,
		"an unknown Kubernetes patch": unknownKubernetes,
		"a forbidden field":           omnitest.NewPatch(name, newName(), "cluster: {clusterName: x}"),
		"an unknown Talos key":        omnitest.NewPatch(name, newName(), "machine: {nonsense: x}"),
	} {
		removeLater(t, client, res)
		wantRefusal(t, what, client.Create(t.Context(), res))
	}

	err := omnitest.Edit(t, client, cluster, func(c *omnires.Cluster) {
		c.TypedSpec().Value.Features = &specs.ClusterSpec_Features{DiskEncryption: true}
	})
	wantRefusal(t, "turning on disk encryption", err)
	if !state.IsPhaseConflictError(err) {
		t.Errorf("a refused update should look like a phase conflict: %v", err)
	}
}

func TestLockedClusterRefusesAllButPatchesAndUnlocking(t *testing.T) {
	client := connect(t)
	cluster, name := createCluster(t, client)
	must(t, omnitest.Edit(t, client, cluster, func(c *omnires.Cluster) { c.Metadata().Annotations().Set(omnires.ClusterLocked, "") }))

	wantRefusal(t, "a new version", omnitest.Edit(t, client, cluster, func(c *omnires.Cluster) { c.TypedSpec().Value.KubernetesVersion = "1.34.2" }))
	wantRefusal(t, "a new set", client.Create(t.Context(), omnitest.NewWorkers(name)))
	_, err := client.Teardown(t.Context(), cluster.Metadata())
	wantRefusal(t, "deletion", err)
	must(t, client.Create(t.Context(), omnitest.NewPatch(name, name, harmlessPatch)))
	must(t, omnitest.Edit(t, client, cluster, func(c *omnires.Cluster) { c.Metadata().Annotations().Delete(omnires.ClusterLocked) }))
}

func TestTemplateSyncsAndTeardownCascades(t *testing.T) {
	client, name, machine := connect(t), newName(), uuid.NewString()
	cluster := omnitest.NewCluster(name)
	removeLater(t, client, cluster)
	template := fmt.Sprintf(`
kind: Cluster
name: %[1]s
kubernetes: {version: v%[2]s}
talos: {version: v%[3]s}
patches: [{idOverride: %[1]s, inline: {%[4]s}}]
---
kind: ControlPlane
machines: [%[5]s]
`, name, omnitest.KubernetesVersion, omnitest.TalosVersion, harmlessPatch, machine)
	must(t, operations.SyncTemplate(t.Context(), strings.NewReader(template), io.Discard, client, operations.SyncOptions{}, nil))

	set := omnitest.NewControlPlane(name)
	omnitest.Await(t, client, set.Metadata().ID(), func(s *omnires.MachineSetStatus) bool {
		return s.TypedSpec().Value.Phase == specs.MachineSetPhase_ScalingUp
	})
	workers := omnitest.NewWorkers(name)
	must(t, client.Create(t.Context(), workers))
	if err := client.Create(t.Context(), omnires.NewMachineSetNode(machine, workers)); !state.IsConflictError(err) {
		t.Errorf("a second claim on a machine: %v", err)
	}

	_, err := client.Teardown(t.Context(), cluster.Metadata())
	must(t, err)
	omnitest.AwaitGone[*omnires.Cluster](t, client, name)
	omnitest.AwaitGone[*omnires.MachineSet](t, client, set.Metadata().ID())
	omnitest.AwaitGone[*omnires.MachineSetNode](t, client, machine)
	omnitest.AwaitGone[*omnires.ConfigPatch](t, client, name)
}
