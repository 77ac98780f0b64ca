package lifecycle

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/offering"
	"github.com/omnebula/omnebula/internal/serviceplan"
)

func (s *Service) checkOrder(ctx context.Context, namespace string, request OrderRequest) (Offer, error) {
	// The caller's own namespace comes first, so that a stranger is refused before learning what it may order.
	instances, err := s.serviceInstances(ctx, namespace)
	if err != nil {
		return Offer{}, err
	}
	ids := map[string]string{}
	for _, instance := range instances {
		ids[instance.Name] = instance.Spec.InstanceID
	}
	if _, taken := ids[request.Name]; taken {
		refusal := conflict("namespace %s already has a service %s", namespace, request.Name)
		refusal.Field = "name"
		return Offer{}, refusal
	}
	plans, err := s.servicePlans(ctx, cmp.Or(request.PlanNamespace, namespace))
	if err == nil {
		plans, err = s.onOffer(ctx, plans, namespace)
	}
	if err != nil {
		return Offer{}, err
	}
	chosen, err := choosePlan(plans, request)
	if err != nil {
		return Offer{}, err
	}
	offer, compiled := offerOf(chosen)
	if compiled == nil {
		return Offer{}, conflict("%s cannot be ordered at present: %s", offer.Offering, offer.Unavailable)
	}
	order := serviceplan.Order{Values: parameterValues(request), Passwords: request.Passwords, InstanceID: func(name string) (string, bool) {
		id, found := ids[name]
		return id, found
	}}
	if _, mistakes := compiled.Resolve(order, serviceplan.NewRecord()); len(mistakes) > 0 {
		return Offer{}, parameterError(mistakes[0], offer, request, slices.Sorted(maps.Keys(ids)))
	}
	return offer, nil
}

// choosePlan picks from the plans on offer in one namespace.
func choosePlan(plans []addonsv1.ServicePlan, request OrderRequest) (*addonsv1.ServicePlan, error) {
	var offerings, numbers []string
	for _, plan := range plans {
		if offerings = append(offerings, plan.Spec.Offering); plan.Spec.Offering == request.Offering {
			numbers = append(numbers, plan.Spec.Version)
		}
	}
	distinct := func(values []string) []string { return slices.Compact(slices.Sorted(slices.Values(values))) }
	if len(numbers) == 0 {
		return nil, invalid("offering", "%s is not on offer", quote(request.Offering)).listing(distinct(offerings))
	}
	// The plans admit the tenant already, and all admit their author.
	author := &metav1.ObjectMeta{Name: plans[0].Namespace}
	chosen, err := offering.Of(plans, request.Offering).Order(addonsv1.OfferingReference{Offering: request.Offering, Version: request.Version}, author)
	switch {
	case err == nil:
		return chosen, nil
	case request.Version == "":
		return nil, invalid("version", "%s has no single preferred version", request.Offering).listing(distinct(numbers))
	case !slices.Contains(numbers, request.Version):
		return nil, invalid("version", "version %s of %s is not on offer", quote(request.Version), request.Offering).listing(distinct(numbers))
	}
	return nil, conflict("%v", err)
}

// parameterError names the request's field. It leaves out the mistake's value, which may be a password.
func parameterError(mistake *field.Error, offer Offer, request OrderRequest, instances []string) *Error {
	key, found := strings.CutPrefix(strings.TrimSuffix(mistake.Field, "]"), "spec.parameters[")
	if !found {
		return invalid("parameters", "%s", mistake.Detail)
	}
	refusal := invalid("parameters."+key, "%s: %s", key, mistake.Detail)
	index := slices.IndexFunc(offer.Parameters, func(p OfferParameter) bool { return p.Key == key })
	_, asValue := request.Parameters[key]
	_, asPassword := request.Passwords[key]
	confidential := index >= 0 && addonsv1.ParameterType(offer.Parameters[index].Type).Confidential()
	switch {
	case confidential && asValue:
		refusal.Message = key + " is confidential: give it in passwords, not in parameters"
	case confidential || asPassword:
		refusal.Field = "passwords." + key
	case index < 0:
	case offer.Parameters[index].Type == string(addonsv1.ParameterResource):
		refusal.Valid = instances
	default:
		for _, option := range offer.Parameters[index].Options {
			refusal.Valid = append(refusal.Valid, option.Value)
		}
	}
	return refusal
}
