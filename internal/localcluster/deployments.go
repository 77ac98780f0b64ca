package localcluster

import (
	"context"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// WaitForDeployments waits until the named Deployments, or all if none is named, run their current spec and are
// ready, or have stopped if they have no replicas. If the context ends first, the error says what each one lacks.
func (c *Cluster) WaitForDeployments(ctx context.Context, keys ...client.ObjectKey) error {
	if c.runner == nil {
		return errors.New("this cluster runs no Deployments itself")
	}
	var pending error
	err := wait.PollUntilContextCancel(ctx, 2*pollInterval, true, func(ctx context.Context) (bool, error) {
		if c.process.exited() {
			return false, c.process.exitError()
		}
		latest := c.pendingDeployments(ctx, keys)
		if !wait.Interrupted(latest) {
			pending = latest
		}
		return latest == nil, nil
	})
	if err != nil {
		return fmt.Errorf("waiting for Deployments: %w", errors.Join(err, pending))
	}
	return nil
}

func (c *Cluster) pendingDeployments(ctx context.Context, keys []client.ObjectKey) error {
	var list appsv1.DeploymentList
	if err := c.client.List(ctx, &list); err != nil {
		return err
	}
	found, all := map[client.ObjectKey]*appsv1.Deployment{}, len(keys) == 0
	for i := range list.Items {
		key := client.ObjectKeyFromObject(&list.Items[i])
		found[key] = &list.Items[i]
		if all {
			keys = append(keys, key)
		}
	}
	var pending []error
	for _, key := range keys {
		if lack := lacks(found[key], c.runner.pod(key)); lack != "" {
			pending = append(pending, fmt.Errorf("%s: %s", key, lack))
		}
	}
	return errors.Join(pending...)
}

// lacks says what keeps a Deployment from being settled. Status alone would not do: it outlives a killed process.
func lacks(deployment *appsv1.Deployment, p *pod) string {
	if deployment == nil {
		return "it does not exist"
	}
	available := availableCondition(deployment.Status)
	switch {
	case deployment.Status.ObservedGeneration != deployment.Generation:
		return "its latest change is being rolled out"
	case available.Status != corev1.ConditionTrue:
		return available.Message
	case wantsPod(deployment) && (!p.isReady() || !p.runs(deployment)):
		return "its program is starting"
	default:
		return ""
	}
}

// KillDeployment kills a Deployment's process as a crash would, and returns once it has gone. The runner restarts it.
func (c *Cluster) KillDeployment(key client.ObjectKey) error {
	if c.runner != nil {
		if p := c.runner.pod(key); p != nil {
			p.process.stop(0)
			return nil
		}
	}
	return fmt.Errorf("no process runs for Deployment %s", key)
}
