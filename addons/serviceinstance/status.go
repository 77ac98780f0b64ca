package serviceinstance

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/progress"
	"github.com/omnebula/omnebula/internal/serviceplan"
)

// maxEventRunes keeps a note within the kilobyte that an event may have.
const maxEventRunes = 240

// report sets the conditions, and returns the outcomes with the time of the next look.
func (r *reconciler) report(p *pass, accepted, available error) []error {
	instance := p.instance
	if refusal := progress.AsWait(accepted); refusal != nil && refusal.Reason != addonsv1.ReconcilingReason &&
		conditions.GetReason(instance, addonsv1.AcceptedCondition) != refusal.Reason {
		r.events.Eventf(instance, nil, corev1.EventTypeWarning, refusal.Reason, "Accept", "%.*s", maxEventRunes, refusal.Message)
	}
	if available == nil && !conditions.IsTrue(instance, clusterv1.AvailableCondition) {
		r.events.Eventf(instance, nil, corev1.EventTypeNormal, "Available", "Apply", "Version %s is available", p.record.Plan.Version)
	}
	progress.Report(instance, addonsv1.AcceptedCondition, addonsv1.AcceptedReason, accepted)
	progress.Report(instance, clusterv1.AvailableCondition, clusterv1.AvailableReason, available)
	progress.Report(instance, clusterv1.ReadyCondition, clusterv1.ReadyReason, cmp.Or(accepted, available))
	if !apierrors.IsConflict(accepted) && !apierrors.IsConflict(available) {
		instance.Status.ObservedGeneration = instance.Generation
	}
	locate(p)

	next := &progress.Wait{Retry: r.pace.settled}
	if available != nil && p.record != nil {
		next.Retry = r.pace.unsettled
	}
	return []error{accepted, available, next}
}

func (r *reconciler) reportRemoval(p *pass, outcome error) []error {
	progress.Report(p.instance, clusterv1.AvailableCondition, clusterv1.AvailableReason, outcome)
	progress.Report(p.instance, clusterv1.ReadyCondition, clusterv1.ReadyReason, outcome)
	p.instance.Status.ObservedGeneration = p.instance.Generation
	locate(p)
	return []error{outcome, &progress.Wait{Retry: r.pace.unsettled}}
}

func locate(p *pass) {
	if status := &p.instance.Status; p.record != nil {
		status.Version, status.ClusterName, status.Namespace = p.record.Plan.Version, p.record.Cluster.Name, p.id
	}
}

// describe shows what follows from the plan and the values alone.
func describe(status *addonsv1.ServiceInstanceStatus, d *desired) {
	status.Parameters, status.Endpoints = d.values.Exported(), nil
	withOutputs := map[string]bool{}
	for _, service := range d.rendered.Services {
		withOutputs[service.Name] = service.Resource != nil && !service.Internal
		for _, endpoint := range service.Endpoints {
			status.Endpoints = append(status.Endpoints, addonsv1.InstanceEndpoint{
				Service: service.Name, Name: endpoint.Name, Host: endpoint.Host, Ports: endpoint.Ports,
				Primary: endpoint.Primary, NetworkingType: endpoint.NetworkingType,
			})
		}
	}
	status.Outputs = slices.DeleteFunc(status.Outputs, func(output addonsv1.InstanceOutput) bool { return !withOutputs[output.Service] })
}

// showOutputs replaces one service's outputs. Those of a service that could not be looked at stay as last seen.
func showOutputs(status *addonsv1.ServiceInstanceStatus, service *serviceplan.Service, resource *unstructured.Unstructured) {
	status.Outputs = slices.DeleteFunc(status.Outputs, func(output addonsv1.InstanceOutput) bool { return output.Service == service.Name })
	for _, output := range service.Outputs(resource) {
		status.Outputs = append(status.Outputs, addonsv1.InstanceOutput{
			Service: service.Name, Name: output.Name, Value: output.Value, Missing: progress.Shorten(output.Missing),
		})
	}
	slices.SortStableFunc(status.Outputs, func(a, b addonsv1.InstanceOutput) int { return cmp.Compare(a.Service, b.Service) })
}
