package serviceinstance

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/addons/servicerecord"
	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/offering"
	"github.com/omnebula/omnebula/internal/progress"
	"github.com/omnebula/omnebula/internal/serviceplan"
)

const defaultPasswordKey = "password"

// desired is a version of the offering with one instance's values.
type desired struct {
	plan     *addonsv1.ServicePlan
	compiled *serviceplan.Plan
	values   *serviceplan.Values
	rendered *serviceplan.Instance
}

// resolve checks the spec's values against a plan and against what the record has fixed.
func (r *reconciler) resolve(ctx context.Context, p *pass, plan *addonsv1.ServicePlan) (*desired, error) {
	compiled, err := offering.Compile(plan)
	if err != nil {
		return nil, err
	}
	recorded, err := recordedValues(p.record)
	if err != nil {
		return nil, err
	}
	order, err := r.orderOf(ctx, p.instance)
	if err != nil {
		return nil, err
	}
	values, mistakes := compiled.Resolve(order, recorded)
	if len(mistakes) == 0 {
		return &desired{plan: plan, compiled: compiled, values: values}, nil
	}
	reason := addonsv1.InvalidParametersReason
	if slices.ContainsFunc(mistakes, func(mistake *field.Error) bool { return mistake.Type == field.ErrorTypeForbidden }) {
		reason = addonsv1.NotModifiableReason
	}
	return nil, progress.Waitf(reason, "%s", offering.Describe(mistakes))
}

// lastAccepted returns the record's version and values, not yet rendered.
func (r *reconciler) lastAccepted(ctx context.Context, p *pass) (_ *desired, err error) {
	last := &desired{}
	if last.plan, err = r.pinnedPlan(ctx, p); err != nil {
		return nil, err
	}
	if last.compiled, err = offering.Compile(last.plan); err != nil {
		return nil, err
	}
	recorded, err := recordedValues(p.record)
	if err != nil {
		return nil, err
	}
	last.values, err = last.compiled.Recall(recorded)
	return last, err
}

// recall renders what was last accepted, for an instance whose spec is refused.
func (r *reconciler) recall(ctx context.Context, p *pass) (*desired, error) {
	last, err := r.lastAccepted(ctx, p)
	if err != nil {
		return nil, err
	}
	if err := r.render(ctx, p, p.record.Cluster.Name, last); err != nil {
		return nil, err
	}
	// The author's secrets may have changed what the instance wants of shared charts.
	return last, r.note(ctx, p, func(record *servicerecord.Record) { record.Charts = chartsOf(last.rendered) })
}

func recordedValues(record *servicerecord.Record) (serviceplan.Record, error) {
	if record == nil {
		return serviceplan.NewRecord(), nil
	}
	values, err := serviceplan.ParseRecord(record.Values)
	if err != nil {
		return values, progress.Waitf(addonsv1.RecordUnavailableReason, "cannot read the values in the instance's record: %v; the service is left as it is", err)
	}
	return values, nil
}

func (r *reconciler) orderOf(ctx context.Context, instance *addonsv1.ServiceInstance) (serviceplan.Order, error) {
	order := serviceplan.Order{Values: instance.Spec.Parameters, Passwords: map[string]string{}}
	order.InstanceID = func(name string) (string, bool) {
		other := &addonsv1.ServiceInstance{}
		err := r.cache.Get(ctx, client.ObjectKey{Namespace: instance.Namespace, Name: name}, other)
		// A tenant can write any instanceID, but only the true one is derived from the object.
		return other.Spec.InstanceID, err == nil && other.Spec.InstanceID == servicerecord.ID(other)
	}
	for _, source := range instance.Spec.Passwords {
		name := client.ObjectKey{Namespace: instance.Namespace, Name: source.SecretRef.Name}
		var err error
		if order.Passwords[source.Parameter], err = offering.SecretValue(ctx, r.secrets, name, source.SecretRef.KeyOr(defaultPasswordKey)); err != nil {
			return order, err
		}
	}
	return order, nil
}

// render fills in d.rendered.
func (r *reconciler) render(ctx context.Context, p *pass, clusterName string, d *desired) (err error) {
	site := serviceplan.Site{ID: p.id, Namespace: p.id, Name: p.instance.Name, TenantNamespace: p.instance.Namespace, ClusterName: clusterName}
	if dedicated := d.plan.Spec.Placement.DedicatedCluster; dedicated != nil {
		site.ServiceDomain = dedicated.ClusterNetwork.ServiceDomain
	} else if p.cluster != nil {
		site.ServiceDomain = p.cluster.Spec.ClusterNetwork.ServiceDomain
	}
	if site.Secrets, err = offering.Secrets(ctx, r.secrets, d.plan); err != nil {
		return err
	}
	if d.rendered, err = d.compiled.Render(d.values, site); err != nil {
		return progress.Waitf(addonsv1.InvalidParametersReason, "version %s cannot be rendered with these values: %v", d.plan.Spec.Version, err)
	}
	return nil
}

// partsOf lists what a rendered instance consists of, in the order in which it is made.
func partsOf(id string, rendered *serviceplan.Instance) []servicerecord.Part {
	var parts []servicerecord.Part
	for _, service := range rendered.Services {
		if service.Release != nil {
			parts = append(parts, servicerecord.Part{Service: service.Name, Release: true, Name: ownReleaseName(id, service.Release)})
		}
		for _, obj := range service.Objects() {
			parts = append(parts, servicerecord.Part{Service: service.Name, Group: obj.GroupVersionKind().Group, Kind: obj.GetKind(), Name: obj.GetName()})
		}
	}
	return parts
}

// redact takes passwords out of an outcome, since a cluster or Helm may quote what it was sent.
func redact(rendered *serviceplan.Instance, outcome error) error {
	if outcome == nil {
		return nil
	}
	if wait := progress.AsWait(outcome); wait != nil {
		return &progress.Wait{Reason: wait.Reason, Message: rendered.Redact(outcome.Error()), Retry: wait.Retry}
	}
	if clean := rendered.Redact(outcome.Error()); clean != outcome.Error() || !apierrors.IsConflict(outcome) {
		return errors.New(clean)
	}
	return outcome
}
