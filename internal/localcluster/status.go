package localcluster

import (
	"context"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// report writes the status of a Deployment and of its pod, if it has one, where they have changed.
func (r *runner) report(ctx context.Context, deployment *appsv1.Deployment, p *pod, problem error) error {
	if ready := problem == nil; p != nil && (p.reported == nil || *p.reported != ready) {
		updated := p.object.DeepCopy()
		updated.Status = podStatus(p.object, ready)
		if err := r.server.client.Status().Patch(ctx, updated, client.MergeFrom(p.object)); err != nil {
			return err
		}
		p.reported = &ready
	}
	updated := deployment.DeepCopy()
	updated.Status = deploymentStatus(deployment, p != nil, problem)
	if equality.Semantic.DeepEqual(updated.Status, deployment.Status) {
		return nil
	}
	return client.IgnoreNotFound(r.server.client.Status().Patch(ctx, updated, client.MergeFrom(deployment)))
}

func deploymentStatus(deployment *appsv1.Deployment, running bool, problem error) appsv1.DeploymentStatus {
	status := appsv1.DeploymentStatus{ObservedGeneration: deployment.Generation}
	available := appsv1.DeploymentCondition{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue, Reason: "MinimumReplicasAvailable"}
	if running {
		status.Replicas, status.UpdatedReplicas = 1, 1
	}
	if problem != nil {
		status.UnavailableReplicas = 1
		available.Status, available.Reason = corev1.ConditionFalse, "MinimumReplicasUnavailable"
		available.Message = strings.ToValidUTF8(problem.Error(), "?")
	} else {
		status.ReadyReplicas, status.AvailableReplicas = status.Replicas, status.Replicas
	}
	available.LastTransitionTime = metav1.Now()
	if previous := availableCondition(deployment.Status); previous.Status == available.Status {
		available.LastTransitionTime = previous.LastTransitionTime
	}
	available.LastUpdateTime = available.LastTransitionTime
	status.Conditions = []appsv1.DeploymentCondition{available}
	return status
}

func availableCondition(status appsv1.DeploymentStatus) appsv1.DeploymentCondition {
	for _, condition := range status.Conditions {
		if condition.Type == appsv1.DeploymentAvailable {
			return condition
		}
	}
	return appsv1.DeploymentCondition{Message: "it has no status yet"}
}

func podStatus(object *corev1.Pod, ready bool) corev1.PodStatus {
	status, container := *object.Status.DeepCopy(), object.Spec.Containers[0]
	condition := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: metav1.Now()}
	if ready {
		condition.Status = corev1.ConditionTrue
	}
	status.Phase, status.PodIP, status.Conditions = corev1.PodRunning, loopback, []corev1.PodCondition{condition}
	status.ContainerStatuses = []corev1.ContainerStatus{{
		Name: container.Name, Image: container.Image, Ready: ready,
		State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: object.CreationTimestamp}},
	}}
	return status
}
