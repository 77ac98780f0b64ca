package install

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/kube"
)

// WithPodUID names the providers' Deployments that have POD_UID. See Plan.SelfManaged for the harm that it does.
func WithPodUID(ctx context.Context, reader client.Reader) ([]types.NamespacedName, error) {
	var list appsv1.DeploymentList
	if err := reader.List(ctx, &list, client.HasLabels{clusterv1.ProviderNameLabel}); err != nil {
		return nil, err
	}
	var names []types.NamespacedName
	for _, deployment := range list.Items {
		if hasPodUID(deployment) {
			names = append(names, client.ObjectKeyFromObject(&deployment))
		}
	}
	return names, nil
}

// EnsureNoPodUID removes POD_UID from a cluster's providers, and returns once they run without it. A provider object
// gets a patch; a Deployment that clusterctl installed is changed itself, until the next `clusterctl upgrade`.
func EnsureNoPodUID(ctx context.Context, target kube.Target, waiting func(string)) error {
	c, err := connect(target, waiting)
	if err != nil {
		return err
	}
	return c.ensureNoPodUID(ctx)
}

func (c cluster) ensureNoPodUID(ctx context.Context) error {
	return c.await(ctx, "the providers to run without "+podUID, func(ctx context.Context) error {
		found, err := c.inventory(ctx)
		if err != nil {
			return err
		}
		var list appsv1.DeploymentList
		if err := c.List(ctx, &list, client.HasLabels{clusterv1.ProviderNameLabel}); err != nil {
			return err
		}
		for _, deployment := range list.Items {
			if err := c.removePodUIDFrom(ctx, deployment, found); err != nil {
				return err
			}
		}
		// Pods may still have it after an earlier call was interrupted. Providers that never had it need not run.
		for _, deployment := range list.Items {
			if status := deployment.Status; status.ObservedGeneration < deployment.Generation || status.UpdatedReplicas < status.Replicas {
				return c.checkRolledOut(ctx, deployment)
			}
		}
		if core := found.core(); core != nil {
			return c.checkProvider(ctx, pending{Provider: core.Provider, byOperator: core.object != nil})
		}
		return nil
	})
}

// removePodUIDFrom takes one step, and passes only if the Deployment needed none.
func (c cluster) removePodUIDFrom(ctx context.Context, deployment appsv1.Deployment, found inventory) error {
	if !hasPodUID(deployment) {
		return nil
	}
	i := slices.IndexFunc(found, func(known installed) bool {
		return known.object != nil && known.Label() == deployment.Labels[clusterv1.ProviderNameLabel]
	})
	var err error
	if i < 0 {
		err = c.patchDeployment(ctx, deployment)
	} else {
		err = c.patchProvider(ctx, found[i], deployment)
	}
	if err != nil {
		return err
	}
	return fmt.Errorf("the Deployment %s/%s still has it", deployment.Namespace, deployment.Name)
}

func (c cluster) patchDeployment(ctx context.Context, deployment appsv1.Deployment) error {
	operations, err := yaml.YAMLToJSON([]byte(removePodUID(deployment)))
	if err != nil {
		return err
	}
	return c.Patch(ctx, &deployment, client.RawPatch(types.JSONPatchType, operations))
}

// patchProvider takes the position from the provider's manifests: that in the Deployment may be someone else's doing.
func (c cluster) patchProvider(ctx context.Context, known installed, deployment appsv1.Deployment) error {
	if err := checkInstalled(known.object); err != nil {
		return fmt.Errorf("%s: %w", known, err)
	}
	var plan Plan
	provider, err := plan.readInputs(ctx, c, known)
	if err == nil {
		err = plan.addPatchesFor(&provider, removePodUID)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", known, err)
	}
	if len(provider.Spec.Patches) == len(known.Spec.Patches) {
		// The operator has acted on a spec without it, and does not know of this one.
		return c.patchDeployment(ctx, deployment)
	}
	before, _ := known.object.DeepCopyObject().(client.Object)
	known.object.SetSpec(provider.Spec)
	return c.Patch(ctx, known.object, apiobject.LockedTo(before))
}
