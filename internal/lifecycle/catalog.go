package lifecycle

import (
	"cmp"
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/offering"
	"github.com/omnebula/omnebula/internal/serviceplan"
)

// Catalog lists what the namespace may order, each offering's preferred version first. For a caller who may not list
// ServicePlans everywhere, it looks in the namespace itself and in those of the authors.
func (s *Service) Catalog(ctx context.Context, namespace string, authors ...string) ([]Offer, error) {
	plans, err := s.servicePlans(ctx, "")
	if apierrors.IsForbidden(err) {
		plans, err = s.readablePlans(ctx, append([]string{namespace}, authors...))
	}
	if err == nil {
		plans, err = s.onOffer(ctx, plans, namespace)
	}
	if err != nil {
		return nil, fromAPI(err)
	}
	offers := make([]Offer, 0, len(plans))
	for i := range plans {
		offer, _ := offerOf(&plans[i])
		offers = append(offers, offer)
	}
	rank := map[bool]int{true: 0, false: 1}
	slices.SortFunc(offers, func(a, b Offer) int {
		return cmp.Or(cmp.Compare(a.Offering, b.Offering), cmp.Compare(a.Namespace, b.Namespace),
			cmp.Compare(rank[a.Preferred], rank[b.Preferred]), cmp.Compare(a.Version, b.Version))
	})
	return offers, nil
}

// servicePlans finds none where the add-on provider is not installed.
func (s *Service) servicePlans(ctx context.Context, namespace string) ([]addonsv1.ServicePlan, error) {
	var list addonsv1.ServicePlanList
	err := s.client.List(ctx, &list, client.InNamespace(namespace))
	return list.Items, client.IgnoreNotFound(err)
}

func (s *Service) readablePlans(ctx context.Context, namespaces []string) (plans []addonsv1.ServicePlan, _ error) {
	for _, namespace := range slices.Compact(slices.Sorted(slices.Values(namespaces))) {
		found, err := s.servicePlans(ctx, namespace)
		if err != nil && !apierrors.IsForbidden(err) {
			return nil, err
		}
		plans = append(plans, found...)
	}
	return plans, nil
}

// onOffer keeps the plans that would take an order from the namespace.
func (s *Service) onOffer(ctx context.Context, plans []addonsv1.ServicePlan, namespace string) ([]addonsv1.ServicePlan, error) {
	var tenant corev1.Namespace
	if slices.ContainsFunc(plans, func(plan addonsv1.ServicePlan) bool { return plan.Spec.Tenants.NamespaceSelector != nil }) {
		if err := s.client.Get(ctx, client.ObjectKey{Name: namespace}, &tenant); err != nil && !apierrors.IsForbidden(err) {
			return nil, err
		}
	}
	return slices.DeleteFunc(plans, func(plan addonsv1.ServicePlan) bool { return !takesOrder(&plan, namespace, tenant.Labels) }), nil
}

// takesOrder foresees the controller's answer. Every namespace has labels, so nil means that the caller may not read
// them: a selector then gets the benefit of the doubt.
func takesOrder(plan *addonsv1.ServicePlan, namespace string, namespaceLabels labels.Set) bool {
	unknown := namespaceLabels == nil && plan.Spec.Tenants.NamespaceSelector != nil
	return offering.Open(plan) == nil && (unknown || offering.Admits(plan, &metav1.ObjectMeta{Name: namespace, Labels: namespaceLabels}))
}

// offerOf describes a plan. The compiled plan is nil if the offer is unavailable.
func offerOf(plan *addonsv1.ServicePlan) (Offer, *serviceplan.Plan) {
	offer := Offer{
		Namespace: plan.Namespace, Offering: plan.Spec.Offering, Version: plan.Spec.Version,
		Preferred: plan.Spec.Lifecycle == addonsv1.PlanPreferred, Dedicated: plan.Spec.Placement.DedicatedCluster != nil,
		DisplayName: plan.Spec.DisplayName, Description: plan.Spec.Description, Parameters: []OfferParameter{},
	}
	compiled, err := offering.Compile(plan)
	if err != nil {
		offer.Unavailable = err.Error()
		return offer, nil
	}
	for _, parameter := range compiled.Parameters() {
		offer.Parameters = append(offer.Parameters, offerParameter(parameter))
	}
	// The other reasons, such as a rival preferred version, do not keep an order that names this version from working.
	blocking := []string{addonsv1.SourceUnavailableReason, addonsv1.ClusterClassNotFoundReason}
	if ready := meta.FindStatusCondition(plan.Status.Conditions, "Ready"); ready != nil && slices.Contains(blocking, ready.Reason) {
		offer.Unavailable = ready.Message
		return offer, nil
	}
	return offer, compiled
}

func offerParameter(p addonsv1.APIParameter) OfferParameter {
	described := OfferParameter{
		Key: p.Key, Name: p.Name, Description: p.Description, Type: string(p.Type), Modifiable: p.Modifiable,
		Required: p.Required && p.DefaultValue == nil && p.Type != addonsv1.ParameterPassword, Default: p.DefaultValue,
		Min: p.Limits.Min, Max: p.Limits.Max, MinLength: p.Limits.MinLength, MaxLength: p.Limits.MaxLength, Pattern: p.Regex,
	}
	for _, value := range p.Options {
		described.Options = append(described.Options, OfferOption{Value: value, Label: value})
	}
	for _, label := range slices.Sorted(maps.Keys(p.LabeledOptions)) {
		described.Options = append(described.Options, OfferOption{Value: string(p.LabeledOptions[label]), Label: label})
	}
	return described
}
