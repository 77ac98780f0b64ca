package faults_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	chamisim "github.com/omnebula/omnebula/internal/sandbox/openchami"
)

const upgradedKubernetes, upgradedTalos = "v1.34.4", "v1.12.7"

func (c *cluster) apply() {
	c.run.t.Helper()
	for _, object := range c.objects {
		c.run.must(insist(func() error { return management.Client.Create(c.run.ctx, object.DeepCopy()) }))
	}
}

func (c *cluster) create() {
	c.run.t.Helper()
	c.apply()
	c.awaitSettled()
	c.run.expectCredentialsKnown()
}

func (c *cluster) scale(controlPlanes, workers int) {
	c.run.t.Helper()
	c.run.patch(c.controlPlane(), "spec: {replicas: %d}", controlPlanes)
	c.run.patch(c.deployment(), "spec: {replicas: %d}", workers)
	c.awaitSettled()
}

func (c *cluster) upgrade() {
	c.run.t.Helper()
	c.askForUpgrade()
	c.awaitSettled()
}

func (c *cluster) askForUpgrade() {
	c.run.t.Helper()
	c.run.patch(c.controlPlane(), "spec: {version: %s, talos: {version: %s}}", upgradedKubernetes, upgradedTalos)
}

// remediate has the oldest worker replaced, and the oldest of three control-plane machines.
func (c *cluster) remediate() {
	c.run.t.Helper()
	members, workers := c.byRole()
	broken := workers[:min(1, len(workers))]
	if len(members) >= 3 {
		broken = append(slices.Clone(broken), members[0])
	}
	if c.flavor == openCHAMI && len(workers) > 0 {
		c.hangUntilRestarted(&workers[len(workers)-1])
	}
	for _, machine := range broken {
		if c.flavor == openCHAMI { // Its health checks would try a restart first.
			c.run.must(management.Client.Delete(c.run.ctx, &machine))
		} else {
			c.run.patch(&machine, "metadata: {annotations: {%s: ''}}", clusterv1.RemediateMachineAnnotation)
		}
	}
	c.run.await("the broken Machines to go", func() error {
		for _, machine := range c.machines() {
			if slices.ContainsFunc(broken, func(b clusterv1.Machine) bool { return b.Name == machine.Name }) {
				return fmt.Errorf("%s is still there", machine.Name)
			}
		}
		return nil
	})
	c.awaitSettled()
}

// hangUntilRestarted leaves a bare-metal worker to its health check.
func (c *cluster) hangUntilRestarted(worker *clusterv1.Machine) {
	c.run.t.Helper()
	const silence = "spec: {checks: {unhealthyNodeConditions: [{type: Ready, status: Unknown, timeoutSeconds: %d}]}}"
	check, xname := &clusterv1.MachineHealthCheck{ObjectMeta: c.deployment().ObjectMeta}, xnamePattern.FindString(worker.Spec.ProviderID)
	before := len(c.site.Events(xname))
	// A crash between storing a restart and asking for it costs the node that restart, so it gets several.
	c.run.patch(&infrav1.OpenCHAMIRemediationTemplate{ObjectMeta: c.meta("")}, "spec: {template: {spec: {powerCycles: 10, timeoutSeconds: 30}}}")
	c.run.patch(check, silence, 1)
	c.run.must(c.fleet.SetHung(xname, true))
	c.run.await("the hung node's restart", func() error {
		return differs("restarted", slices.ContainsFunc(c.site.Events(xname)[before:], func(e chamisim.Event) bool { return e.Kind == chamisim.Restarted }), true)
	})
	c.awaitSettled()
	c.run.patch(check, silence, 900)
}

// remove deletes the whole manifest, as `kubectl delete -f` does.
func (c *cluster) remove() {
	c.run.t.Helper()
	for _, object := range c.objects {
		c.run.must(deleteIfThere(c.run.ctx, object.DeepCopy()))
	}
	c.awaitNothingLeft()
}

func (c *cluster) byRole() (members, workers []clusterv1.Machine) {
	for _, machine := range c.machines() {
		if util.IsControlPlaneMachine(&machine) {
			members = append(members, machine)
		} else {
			workers = append(workers, machine)
		}
	}
	return members, workers
}

// awaitSettled waits until Cluster API and Omni agree with what the specs ask for now.
func (c *cluster) awaitSettled() {
	c.run.t.Helper()
	controlPlane, deployment := c.controlPlane(), c.deployment()
	c.run.must(management.Client.Get(c.run.ctx, client.ObjectKeyFromObject(controlPlane), controlPlane))
	c.run.must(management.Client.Get(c.run.ctx, client.ObjectKeyFromObject(deployment), deployment))
	c.run.await("cluster "+c.name+" to settle", func() error { return c.settled(controlPlane, int(*deployment.Spec.Replicas)) })
}

func (c *cluster) settled(wanted *controlplanev1.OmniControlPlane, wantedWorkers int) error {
	members, workers := c.byRole()
	errs := []error{differs("control-plane Machines", len(members), int(*wanted.Spec.Replicas)), differs("workers", len(workers), wantedWorkers)}
	for _, machine := range append(members, workers...) {
		if !machine.DeletionTimestamp.IsZero() || machine.Status.NodeInfo == nil || !conditions.IsTrue(&machine, clusterv1.MachineAvailableCondition) {
			errs = append(errs, fmt.Errorf("%s is not available: %s", machine.Name, conditions.GetMessage(&machine, clusterv1.MachineReadyCondition)))
			continue
		}
		errs = append(errs,
			differs("the kubelet of "+machine.Name, machine.Status.NodeInfo.KubeletVersion, wanted.Spec.Version),
			differs("the system of "+machine.Name, machine.Status.NodeInfo.OSImage, "Talos ("+wanted.Spec.Talos.Version+")"))
	}
	cluster := c.cluster()
	if err := management.cache.Get(c.run.ctx, client.ObjectKeyFromObject(cluster), cluster); err != nil || !conditions.IsTrue(cluster, clusterv1.ClusterAvailableCondition) {
		errs = append(errs, err, fmt.Errorf("the Cluster is not available: %s", conditions.GetMessage(cluster, clusterv1.ClusterAvailableCondition)))
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	inventory, inOmni := c.inventory(), 0
	for _, machine := range inventory.Machines {
		if machine.Cluster == c.omniName() {
			inOmni++
		}
	}
	for _, info := range inventory.Clusters {
		if info.Name == c.omniName() {
			errs = append(errs, differs("etcd members", len(info.EtcdMembers), len(members)))
		}
	}
	return errors.Join(append(errs, differs("machines in Omni", inOmni, len(members)+len(workers)))...)
}

// awaitNothingLeft waits for the objects to go. The back ends must be empty by then.
func (c *cluster) awaitNothingLeft() {
	c.run.t.Helper()
	c.run.await("the objects of "+c.name+" to go", func() error {
		// The cache may not have the objects yet.
		if err := management.Client.Get(c.run.ctx, client.ObjectKeyFromObject(c.cluster()), c.cluster()); client.IgnoreNotFound(err) != nil {
			return err
		} else if left := c.ownObjects(); err == nil || len(left) > 0 {
			return fmt.Errorf("left: %s", strings.Join(namesOf(left), ", "))
		}
		return nil
	})
	if left := c.leftInBackEnds(); len(left) > 0 {
		c.run.t.Fatalf("the objects of %s are gone, and the back ends still hold:\n%s", c.name, strings.Join(left, "\n"))
	}
}

func namesOf(objects []unstructured.Unstructured) (names []string) {
	for _, object := range objects {
		names = append(names, nameOf(&object))
	}
	return names
}
