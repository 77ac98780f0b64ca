package lifecycle

import (
	"cmp"
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/serviceplan"
)

const maxInstanceEvents = 50

func instanceOf(object *addonsv1.ServiceInstance) Instance {
	instance := Instance{
		Namespace: object.Namespace, Name: object.Name, UID: string(object.UID), Created: object.CreationTimestamp.UTC(),
		PlanNamespace: object.PlanNamespace(), Offering: object.Spec.Plan.Offering, Version: cmp.Or(object.Status.Version, object.Spec.Plan.Version),
		Cluster: object.Status.ClusterName, HasSecrets: object.Status.PasswordSecretName != "",
		Parameters: map[string]json.RawMessage{}, Endpoints: []InstanceEndpoint{}, Outputs: []InstanceOutput{},
	}
	var cause *metav1.Condition
	if instance.State, cause = instanceState(object); cause != nil {
		instance.Reason, instance.Message = cause.Reason, cause.Message
	}
	for key, value := range object.Status.Parameters {
		instance.Parameters[key] = value.Raw
	}
	for _, e := range object.Status.Endpoints {
		instance.Endpoints = append(instance.Endpoints, InstanceEndpoint{
			Service: e.Service, Name: e.Name, Host: e.Host, Ports: e.Ports, Primary: e.Primary, NetworkingType: string(e.NetworkingType),
		})
	}
	for _, output := range object.Status.Outputs {
		instance.Outputs = append(instance.Outputs, InstanceOutput(output))
	}
	return instance
}

// underWay are the reasons for not being available that time is expected to mend.
var underWay = []string{
	addonsv1.NotPlacedReason, addonsv1.ClusterProvisioningReason, addonsv1.ReleaseNotReadyReason, addonsv1.ReconcilingReason, addonsv1.RemovingReason,
	string(serviceplan.NotReported), string(serviceplan.NotObserved), string(serviceplan.ValueDiffers),
}

// instanceState returns the state, and the condition behind it if there is one.
func instanceState(instance *addonsv1.ServiceInstance) (InstanceState, *metav1.Condition) {
	unmet := func(kind string) *metav1.Condition {
		if found := meta.FindStatusCondition(instance.Status.Conditions, kind); found != nil && found.Status != metav1.ConditionTrue {
			return found
		}
		return nil
	}
	refused, unavailable := unmet(addonsv1.AcceptedCondition), unmet(clusterv1.AvailableCondition)
	switch {
	case !instance.DeletionTimestamp.IsZero():
		return InstanceDeprovisioning, unavailable
	case refused != nil && instance.Spec.InstanceID != "":
		return InstanceWarning, refused
	case refused != nil && refused.Reason == addonsv1.SourceUnavailableReason: // An order's Secret is made just after it.
		return InstanceProvisioning, refused
	case refused != nil:
		return InstanceProvisioningFailure, refused
	case meta.IsStatusConditionTrue(instance.Status.Conditions, clusterv1.AvailableCondition):
		return InstanceRunning, nil
	case unavailable == nil || slices.Contains(underWay, unavailable.Reason):
		return InstanceProvisioning, unavailable
	}
	return InstanceWarning, unavailable
}

func instanceEvents(objects []corev1.Event) []InstanceEvent {
	events := make([]InstanceEvent, 0, len(objects))
	for _, event := range objects {
		// Which of the times an event has depends on the API that wrote it.
		at := cmp.Or(event.LastTimestamp.Time, event.EventTime.Time, event.CreationTimestamp.Time)
		if event.Series != nil {
			at = event.Series.LastObservedTime.Time
		}
		events = append(events, InstanceEvent{Time: at.UTC(), Warning: event.Type == corev1.EventTypeWarning, Reason: event.Reason, Message: event.Message})
	}
	slices.SortStableFunc(events, func(a, b InstanceEvent) int { return b.Time.Compare(a.Time) })
	return events[:min(len(events), maxInstanceEvents)]
}
