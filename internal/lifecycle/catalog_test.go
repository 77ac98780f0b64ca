package lifecycle

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
)

func TestWhichPlansTakeAnOrder(t *testing.T) {
	type plan = addonsv1.ServicePlan
	gold := &metav1.LabelSelector{MatchLabels: map[string]string{"tier": "gold"}}
	for name, c := range map[string]struct {
		edit      func(*plan)
		namespace string
		labels    labels.Set
		want      bool
	}{
		"the author's namespace": {func(*plan) {}, "author", nil, true},
		"a listed namespace":     {func(*plan) {}, "shop", nil, true},
		"another namespace":      {func(*plan) {}, "other", nil, false},
		"a selected namespace":   {func(p *plan) { p.Spec.Tenants.NamespaceSelector = gold }, "other", labels.Set{"tier": "gold"}, true},
		"an unselected one":      {func(p *plan) { p.Spec.Tenants.NamespaceSelector = gold }, "other", labels.Set{"tier": "tin"}, false},
		"unreadable labels":      {func(p *plan) { p.Spec.Tenants.NamespaceSelector = gold }, "other", nil, true},
		"a deprecated plan":      {func(p *plan) { p.Spec.Lifecycle = addonsv1.PlanDeprecated }, "shop", nil, false},
		"a deleted plan":         {func(p *plan) { p.DeletionTimestamp = new(metav1.Now()) }, "shop", nil, false},
		"a paused plan":          {func(p *plan) { p.Annotations = map[string]string{clusterv1.PausedAnnotation: ""} }, "shop", nil, false},
	} {
		p := &plan{ObjectMeta: metav1.ObjectMeta{Namespace: "author"}}
		p.Spec.Tenants.Namespaces = []string{"shop"}
		c.edit(p)
		NewWithT(t).Expect(takesOrder(p, c.namespace, c.labels)).To(Equal(c.want), name)
	}
}

func TestWhichVersionAnOrderGets(t *testing.T) {
	version := func(version string, state addonsv1.PlanLifecycle) addonsv1.ServicePlan {
		return addonsv1.ServicePlan{ObjectMeta: metav1.ObjectMeta{Name: "db-" + version}, Spec: addonsv1.ServicePlanSpec{Offering: "db", Version: version, Lifecycle: state}}
	}
	one, two, three := version("1", addonsv1.PlanActive), version("2", addonsv1.PlanPreferred), version("3", addonsv1.PlanPreferred)
	for _, c := range []struct {
		plans       []addonsv1.ServicePlan
		asked, want string
	}{
		{[]addonsv1.ServicePlan{one, two}, "", "2"},
		{[]addonsv1.ServicePlan{one, two}, "1", "1"},
		{[]addonsv1.ServicePlan{two, three}, "3", "3"},
		{[]addonsv1.ServicePlan{one}, "", "db has no single preferred version; choose from 1"},
		{[]addonsv1.ServicePlan{two, three}, "", "db has no single preferred version; choose from 2, 3"},
		{[]addonsv1.ServicePlan{one, one}, "1", "are all version 1; their author must delete all but one"},
		{nil, "", `"db" is not on offer; there are none`},
	} {
		if chosen, err := choosePlan(c.plans, OrderRequest{Offering: "db", Version: c.asked}); err != nil {
			NewWithT(t).Expect(err).To(MatchError(HaveSuffix(c.want)))
		} else {
			NewWithT(t).Expect(chosen.Spec.Version).To(Equal(c.want))
		}
	}
}

func TestTheStateOfAnInstance(t *testing.T) {
	for _, c := range []struct {
		accepted, available string // A condition is true if its reason is its type.
		placed, deleting    bool
		want                InstanceState
		reason              string
	}{
		{"", "", false, false, InstanceProvisioning, ""},
		{"SourceUnavailable", "NotPlaced", false, false, InstanceProvisioning, "SourceUnavailable"},
		{"NoCluster", "NotPlaced", false, false, InstanceProvisioningFailure, "NoCluster"},
		{"Accepted", "ValueDiffers", true, false, InstanceProvisioning, "ValueDiffers"},
		{"Accepted", "Available", true, false, InstanceRunning, ""},
		{"NotModifiable", "Available", true, false, InstanceWarning, "NotModifiable"},
		{"Accepted", "ClusterUnreachable", true, false, InstanceWarning, "ClusterUnreachable"},
		{"Accepted", "Removing", true, true, InstanceDeprovisioning, "Removing"},
	} {
		instance := &addonsv1.ServiceInstance{}
		for kind, reason := range map[string]string{"Accepted": c.accepted, "Available": c.available} {
			if status := map[bool]metav1.ConditionStatus{true: "True", false: "False"}[reason == kind]; reason != "" {
				instance.Status.Conditions = append(instance.Status.Conditions, metav1.Condition{Type: kind, Status: status, Reason: reason})
			}
		}
		if c.placed {
			instance.Spec.InstanceID = "id"
		}
		if c.deleting {
			instance.DeletionTimestamp = new(metav1.Now())
		}
		NewWithT(t).Expect(instanceOf(instance)).To(And(HaveField("State", c.want), HaveField("Reason", c.reason)), fmt.Sprint(c))
	}
}

func TestAnInstancesEventsAreTheNewest(t *testing.T) {
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	events := []corev1.Event{{Reason: "repeated", EventTime: metav1.NewMicroTime(start), Series: &corev1.EventSeries{LastObservedTime: metav1.NewMicroTime(start.Add(time.Hour))}}}
	for i := range 2 * maxInstanceEvents {
		events = append(events, corev1.Event{Reason: fmt.Sprint(i), EventTime: metav1.NewMicroTime(start.Add(time.Duration(i) * time.Second))})
	}
	got := instanceEvents(events)
	NewWithT(t).Expect(got).To(HaveLen(maxInstanceEvents))
	NewWithT(t).Expect(got[:2]).To(HaveExactElements(HaveField("Reason", "repeated"), HaveField("Reason", "99")))
}
