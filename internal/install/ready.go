package install

import (
	"context"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func ofProvider(provider Provider) client.MatchingLabels {
	return client.MatchingLabels{clusterv1.ProviderNameLabel: provider.Label()}
}

func (c cluster) providerObject(ctx context.Context, provider Provider) (providerObject, error) {
	object, err := newProviderObject(provider.Type)
	if err != nil {
		return nil, err
	}
	return object, c.Get(ctx, client.ObjectKey{Namespace: provider.Namespace, Name: provider.Name}, object)
}

// checkProvider passes once a provider runs as it is specified now, and its webhooks answer.
func (c cluster) checkProvider(ctx context.Context, provider pending) error {
	ready := true
	if provider.byOperator {
		object, err := c.providerObject(ctx, provider.Provider)
		if err == nil {
			err = checkInstalled(object)
		}
		if err != nil {
			return err
		}
		ready = meta.IsStatusConditionTrue(object.GetConditions(), clusterv1.ReadyCondition)
	}
	if err := c.checkProviderRuns(ctx, provider.Provider); err != nil {
		return err
	}
	if !ready {
		return errors.New("the operator does not report it as ready yet")
	}
	return c.checkWebhooks(ctx, provider.Provider)
}

func checkInstalled(object providerObject) error {
	status := object.GetStatus()
	if status.InstalledVersion != nil && status.ObservedGeneration >= object.GetGeneration() {
		return nil
	}
	for _, condition := range status.Conditions {
		if condition.Status == metav1.ConditionFalse && condition.Message != "" {
			return errors.New(condition.Message)
		}
	}
	return errors.New("the operator has not installed it yet")
}

func (c cluster) deploymentsOf(ctx context.Context, provider Provider) ([]appsv1.Deployment, error) {
	var list appsv1.DeploymentList
	err := c.List(ctx, &list, client.InNamespace(provider.Namespace), ofProvider(provider))
	return list.Items, err
}

func (c cluster) checkProviderRuns(ctx context.Context, provider Provider) error {
	deployments, err := c.deploymentsOf(ctx, provider)
	if err == nil && len(deployments) == 0 {
		return fmt.Errorf("it has no Deployment in the namespace %s", provider.Namespace)
	}
	for i := 0; err == nil && i < len(deployments); i++ {
		err = c.checkRolledOut(ctx, deployments[i])
	}
	return err
}

func (c cluster) checkRolledOut(ctx context.Context, deployment appsv1.Deployment) error {
	lack := lacks(deployment)
	if lack == "" {
		return nil
	}
	// The Pods only add detail, so a failure to read them changes nothing.
	var pods corev1.PodList
	if deployment.Spec.Selector != nil && c.List(ctx, &pods, client.InNamespace(deployment.Namespace), client.MatchingLabels(deployment.Spec.Selector.MatchLabels)) == nil {
		for _, pod := range pods.Items {
			if trouble := troubleOf(pod); trouble != "" {
				lack = trouble
			}
		}
	}
	return fmt.Errorf("the Deployment %s/%s: %s", deployment.Namespace, deployment.Name, lack)
}

// lacks says why not all of a Deployment's Pods are available and of its current spec, or "".
func lacks(deployment appsv1.Deployment) string {
	status := deployment.Status
	if status.ObservedGeneration < deployment.Generation {
		return "its latest change is being rolled out"
	}
	if replicas := deployment.Spec.Replicas; replicas != nil && *replicas == 0 {
		return "it is scaled to zero"
	}
	for _, condition := range status.Conditions {
		if condition.Type == appsv1.DeploymentAvailable && condition.Status != corev1.ConditionTrue && condition.Message != "" {
			return condition.Message
		}
	}
	switch {
	case status.AvailableReplicas == 0:
		return "no Pod is available"
	case status.UpdatedReplicas < status.Replicas:
		return "Pods of its earlier spec still run"
	default:
		return ""
	}
}

func troubleOf(pod corev1.Pod) string {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			return "its Pod cannot be scheduled: " + condition.Message
		}
	}
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if waiting := container.State.Waiting; waiting != nil && waiting.Message != "" {
			return waiting.Reason + ": " + waiting.Message
		}
	}
	return ""
}
