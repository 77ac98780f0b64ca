// Package offering decides among the ServicePlans that are versions of one offering, and reads what they name.
package offering

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/cluster-api/util/annotations"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
)

// Versions are the ServicePlans of one offering in one namespace.
type Versions []*addonsv1.ServicePlan

// Of picks an offering's plans from those of its namespace.
func Of(plans []addonsv1.ServicePlan, offering string) Versions {
	var versions Versions
	for i := range plans {
		if plans[i].Spec.Offering == offering {
			versions = append(versions, &plans[i])
		}
	}
	return versions
}

func (v Versions) where(keep func(*addonsv1.ServicePlan) bool) Versions {
	return slices.DeleteFunc(slices.Clone(v), func(plan *addonsv1.ServicePlan) bool { return !keep(plan) })
}

func (v Versions) numbered(version string) Versions {
	return v.where(func(plan *addonsv1.ServicePlan) bool { return plan.Spec.Version == version })
}

func (v Versions) preferred() Versions {
	return v.where(func(plan *addonsv1.ServicePlan) bool {
		return plan.Spec.Lifecycle == addonsv1.PlanPreferred && plan.DeletionTimestamp.IsZero()
	})
}

func (v Versions) names() string {
	var names []string
	for _, plan := range v {
		names = append(names, plan.Name)
	}
	return progress.List(names)
}

// Conflict returns a Wait if another plan has this one's version, or is preferred as this one is.
func (v Versions) Conflict(plan *addonsv1.ServicePlan) error {
	if same := v.numbered(plan.Spec.Version); len(same) > 1 {
		return duplicates(same)
	}
	if preferred := v.preferred(); len(preferred) > 1 && plan.Spec.Lifecycle == addonsv1.PlanPreferred {
		return rivals(preferred)
	}
	return nil
}

func duplicates(same Versions) error {
	return progress.Waitf(addonsv1.VersionConflictReason, "ServicePlans %s are all version %s; their author must delete all but one",
		same.names(), same[0].Spec.Version)
}

func rivals(preferred Versions) error {
	return progress.Waitf(addonsv1.VersionConflictReason, "ServicePlans %s are all Preferred; until their author leaves one, an order must name its version",
		preferred.names())
}

// Order returns the plan that a new order or an upgrade gets, or a Wait. A tenant learns nothing of plans that do not admit it.
func (v Versions) Order(wanted addonsv1.OfferingReference, tenant metav1.Object) (*addonsv1.ServicePlan, error) {
	admitted := v.where(func(plan *addonsv1.ServicePlan) bool { return Admits(plan, tenant) })
	if len(admitted) == 0 {
		return nil, progress.Waitf(addonsv1.PlanNotFoundReason, "namespace %s has no offering %s that admits namespace %s",
			wanted.Namespace, wanted.Offering, tenant.GetName())
	}
	if wanted.Version == "" {
		switch preferred := admitted.preferred(); len(preferred) {
		case 0:
			return nil, progress.Waitf(addonsv1.NoPreferredVersionReason, "offering %s has no preferred version; set spec.plan.version%s", wanted.Offering, admitted.choices())
		case 1:
			wanted.Version = preferred[0].Spec.Version
		default:
			return nil, rivals(preferred)
		}
	}
	switch same := admitted.numbered(wanted.Version); len(same) {
	case 0:
		return nil, progress.Waitf(addonsv1.PlanNotFoundReason, "offering %s has no version %s%s", wanted.Offering, wanted.Version, admitted.choices())
	case 1:
		return same[0], Open(same[0])
	default:
		return nil, duplicates(same)
	}
}

func (v Versions) choices() string {
	var open []string
	for _, plan := range v {
		if Open(plan) == nil {
			open = append(open, plan.Spec.Version)
		}
	}
	if len(open) == 0 {
		return ""
	}
	return " (on offer: " + progress.List(open) + ")"
}

// Open returns a Wait if the plan takes no more instances.
func Open(plan *addonsv1.ServicePlan) error {
	var state string
	switch {
	case annotations.HasPaused(plan) || ownership.MovedAway(plan):
		state = "paused"
	case !plan.DeletionTimestamp.IsZero():
		state = "being deleted"
	case plan.Spec.Lifecycle == addonsv1.PlanDeprecated:
		state = "deprecated"
	default:
		return nil
	}
	return progress.Waitf(addonsv1.PlanClosedReason, "version %s of offering %s is %s, and takes no more instances", plan.Spec.Version, plan.Spec.Offering, state)
}

// Pinned returns the plan that an instance is on, whatever its lifecycle and tenants are now, or a Wait.
// Of two with the same content, it is the one of the given name.
func (v Versions) Pinned(name, version, digest string) (*addonsv1.ServicePlan, error) {
	same := v.numbered(version)
	if len(same) == 0 {
		return nil, progress.Waitf(addonsv1.PlanNotFoundReason, "ServicePlan %s, version %s, is missing; the service is left as it is", name, version)
	}
	same = same.where(func(plan *addonsv1.ServicePlan) bool { return Digest(plan) == digest })
	if len(same) == 0 {
		return nil, progress.Waitf(addonsv1.PlanChangedReason,
			"version %s was deleted and made again with other content; the service is left as it is until the author restores it, or spec.plan.version names another", version)
	}
	return same[max(0, slices.IndexFunc(same, func(plan *addonsv1.ServicePlan) bool { return plan.Name == name }))], nil
}

// Admits reports whether the plan takes orders from the tenant's namespace.
func Admits(plan *addonsv1.ServicePlan, tenant metav1.Object) bool {
	tenants := plan.Spec.Tenants
	return tenant.GetName() == plan.Namespace || slices.Contains(tenants.Namespaces, tenant.GetName()) || Selects(tenants.NamespaceSelector, tenant)
}

// Selects reports whether the selector picks the object. One that is unset or invalid picks nothing.
func Selects(selector *metav1.LabelSelector, obj metav1.Object) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && parsed.Matches(labels.Set(obj.GetLabels()))
}

// Digest identifies the part of a plan that cannot change. Records store it for good.
func Digest(plan *addonsv1.ServicePlan) string {
	content, _ := json.Marshal(struct { // It was decoded from JSON.
		Placement addonsv1.PlanPlacement `json:"placement"`
		Secrets   []addonsv1.PlanSecret  `json:"secrets,omitempty"`
		Services  []addonsv1.PlanService `json:"services"`
	}{plan.Spec.Placement, plan.Spec.Secrets, plan.Spec.Services})
	sum := sha256.Sum256(content)
	return "v1:" + hex.EncodeToString(sum[:16])
}
