package up

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/internal/seed"
)

func (w *workflow) clusterKey() client.ObjectKey {
	return client.ObjectKey{Namespace: w.journal.Namespace, Name: w.journal.Name}
}

func (w *workflow) provision(ctx context.Context) error {
	return w.until(ctx, func(ctx context.Context) (string, error) {
		var seen observation
		switch err := w.seedClient.Get(ctx, w.clusterKey(), &seen.cluster); {
		case apierrors.IsNotFound(err):
			w.journal.Applied = ""
			return "", errors.Join(errors.New("the Cluster has been deleted from the seed, or moved: run the command again to make it anew"), w.save())
		case err != nil:
			return w.awaitSeed(ctx, err)
		case !seen.cluster.DeletionTimestamp.IsZero():
			return "", errors.New("the Cluster is being deleted in the seed")
		}
		machines, pools := &clusterv1.MachineList{}, &clusterv1.MachineDeploymentList{}
		for _, objects := range []client.ObjectList{machines, pools} {
			if err := w.seedClient.List(ctx, objects, client.InNamespace(w.journal.Namespace)); err != nil {
				return w.awaitSeed(ctx, err)
			}
		}
		seen.machines, seen.pools = machines.Items, pools.Items
		if awaited := seen.awaitedMachines(); awaited != "" {
			return awaited, nil
		}
		return w.awaitedNodes(ctx)
	})
}

func (w *workflow) awaitedNodes(ctx context.Context) (string, error) {
	text, err := w.kubeconfigIn(ctx, w.seedClient)
	if err != nil {
		return "the cluster's kubeconfig: " + err.Error(), nil //nolint:nilerr // It is what is awaited.
	}
	if err := w.saveKubeconfig(text); err != nil {
		return "", err
	}
	cluster, err := connect(w.cluster())
	if err != nil {
		return "", err
	}
	nodes := &corev1.NodeList{}
	if err := cluster.List(ctx, nodes); err != nil {
		return "the cluster's API to answer this machine: " + err.Error(), nil //nolint:nilerr // It is what is awaited.
	}
	if w.NoPivot {
		return "", nil
	}
	awaited := awaitedHost(nodes.Items)
	if awaited != "" {
		awaited += fmt.Sprintf(" (the cluster's kubeconfig is %s)", w.cluster().Kubeconfig)
	}
	return awaited, nil
}

// awaitSeed restarts a local seed that has died, since nothing else would.
func (w *workflow) awaitSeed(ctx context.Context, cause error) (string, error) {
	if local, err := seed.Inspect(w.Folder.Seed()); w.Seed == nil && err == nil && local.Exists && !local.Running {
		w.reporter.Note("The seed has stopped, and is started again.")
		if err := w.startSeed(ctx); err != nil {
			return "", err
		}
	}
	return "the seed to answer: " + cause.Error(), nil
}
