package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/clientcmd"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	pollInterval = 500 * time.Millisecond
	// patience is how long nothing may change before the cluster's own explanation is shown.
	patience = 30 * time.Second
)

// observer follows the demo's cluster.
type observer struct{ client client.Reader }

func newObserver(kubeconfig string) (observer, error) {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return observer{}, err
	}
	scheme := runtime.NewScheme()
	if err := clusterv1.AddToScheme(scheme); err != nil {
		return observer{}, err
	}
	c, err := client.New(config, client.Options{Scheme: scheme})
	return observer{client: c}, err
}

func (o observer) cluster(ctx context.Context) (*clusterv1.Cluster, error) {
	cluster := &clusterv1.Cluster{}
	return cluster, o.client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: clusterName}, cluster)
}

func (o observer) awaitNotDeleting(ctx context.Context, out io.Writer) error {
	report := newReporter(out)
	return wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		cluster, err := o.cluster(ctx)
		if err != nil || cluster.DeletionTimestamp.IsZero() {
			return true, client.IgnoreNotFound(err)
		}
		return false, report.say("the last demo's cluster is still being deleted")
	})
}

func (o observer) awaitAvailable(ctx context.Context, out io.Writer) error {
	if _, err := fmt.Fprintln(out); err != nil {
		return err
	}
	report := newReporter(out)
	var last progress
	err := wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		cluster, err := o.cluster(ctx)
		if err != nil {
			return false, err
		}
		var machines clusterv1.MachineList
		if err := o.client.List(ctx, &machines, client.InNamespace(namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: clusterName}); err != nil {
			return false, err
		}
		last = measure(cluster, machines.Items)
		return last.done(), errors.Join(report.say(last.String()), report.explain(last.obstacle))
	})
	if err != nil && ctx.Err() != nil {
		return errors.New(last.String())
	}
	return err
}

// progress is how far the cluster has come.
type progress struct {
	machines, running, nodes, ready int
	initialized, available          bool
	// obstacle is the cluster's account of why it is not available.
	obstacle string
}

func measure(cluster *clusterv1.Cluster, machines []clusterv1.Machine) progress {
	p := progress{
		machines:    len(machines),
		initialized: meta.IsStatusConditionTrue(cluster.Status.Conditions, clusterv1.ClusterControlPlaneInitializedCondition),
		available:   meta.IsStatusConditionTrue(cluster.Status.Conditions, clusterv1.ClusterAvailableCondition),
	}
	if c := meta.FindStatusCondition(cluster.Status.Conditions, clusterv1.ClusterAvailableCondition); c != nil {
		p.obstacle = c.Message
	}
	for _, m := range machines {
		if meta.IsStatusConditionTrue(m.Status.Conditions, clusterv1.MachineInfrastructureReadyCondition) {
			p.running++
		}
		if m.Status.NodeRef.IsDefined() {
			p.nodes++
		}
		if meta.IsStatusConditionTrue(m.Status.Conditions, clusterv1.MachineAvailableCondition) && m.DeletionTimestamp.IsZero() {
			p.ready++
		}
	}
	return p
}

func (p progress) done() bool {
	return p.available && p.machines == controlPlanes+workers && p.ready == p.machines
}

func (p progress) String() string {
	stage := "waiting for the control plane"
	switch {
	case p.done():
		stage = "the cluster is available"
	case p.initialized:
		stage = "the control plane answers"
	}
	return fmt.Sprintf("Machines %d/%d   VMs running %d   Nodes matched %d   available %d   %s", p.machines, controlPlanes+workers, p.running, p.nodes, p.ready, stage)
}

// reporter prints a line whenever there is news.
type reporter struct {
	out            io.Writer
	start, changed time.Time
	said, excuse   string
}

func newReporter(out io.Writer) *reporter {
	return &reporter{out: out, start: time.Now()}
}

func (r *reporter) say(line string) error {
	if line == r.said {
		return nil
	}
	r.said, r.changed = line, time.Now()
	_, err := fmt.Fprintf(r.out, "%4.0fs  %s\n", time.Since(r.start).Seconds(), line)
	return err
}

func (r *reporter) explain(obstacle string) error {
	if obstacle == "" || obstacle == r.excuse || time.Since(r.changed) < patience {
		return nil
	}
	r.excuse = obstacle
	const indent = "       "
	_, err := fmt.Fprintln(r.out, indent+strings.ReplaceAll(obstacle, "\n", "\n"+indent))
	return err
}
