package offering

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/progress"
)

type edit = func(*addonsv1.ServicePlan)

// version returns a plan whose version is its name up to the first dash.
func version(name string, edits ...edit) *addonsv1.ServicePlan {
	plan := &addonsv1.ServicePlan{ObjectMeta: metav1.ObjectMeta{Namespace: "author", Name: name}}
	plan.Spec.Version, _, _ = strings.Cut(name, "-")
	plan.Spec.Offering, plan.Spec.Tenants.Namespaces = "db", []string{"shop"}
	for _, edit := range edits {
		edit(plan)
	}
	return plan
}

func preferred(p *addonsv1.ServicePlan)  { p.Spec.Lifecycle = addonsv1.PlanPreferred }
func deprecated(p *addonsv1.ServicePlan) { p.Spec.Lifecycle = addonsv1.PlanDeprecated }
func deleted(p *addonsv1.ServicePlan)    { p.DeletionTimestamp = new(metav1.Now()) }
func private(p *addonsv1.ServicePlan)    { p.Spec.Tenants = addonsv1.PlanTenants{} }
func paused(p *addonsv1.ServicePlan) {
	p.Annotations = map[string]string{clusterv1.PausedAnnotation: ""}
}

func admitting(key, value string) edit {
	return func(p *addonsv1.ServicePlan) {
		p.Spec.Tenants = addonsv1.PlanTenants{NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{key: value}}}
	}
}

func outcome(plan *addonsv1.ServicePlan, err error) string {
	if err != nil {
		return progress.AsWait(err).Reason
	}
	return plan.Name
}

func TestOrder(t *testing.T) {
	tenant := &metav1.ObjectMeta{Name: "shop", Labels: map[string]string{"tier": "gold"}}
	for why, c := range map[string]struct {
		versions     Versions
		wanted, gets string
	}{
		"no version means the preferred":         {Versions{version("1"), version("2", preferred), version("3")}, "", "2"},
		"a named version wins":                   {Versions{version("1"), version("2", preferred)}, "1", "1"},
		"the only version is not presumed":       {Versions{version("1")}, "", addonsv1.NoPreferredVersionReason},
		"two preferred are not guessed between":  {Versions{version("1", preferred), version("2", preferred)}, "", addonsv1.VersionConflictReason},
		"but each can be named":                  {Versions{version("1", preferred), version("2", preferred)}, "2", "2"},
		"one that is going is preferred no more": {Versions{version("1", preferred, deleted), version("2", preferred)}, "", "2"},
		"a version must be unique":               {Versions{version("1-a", preferred), version("1-b")}, "", addonsv1.VersionConflictReason},
		"deprecated takes no more":               {Versions{version("1", deprecated)}, "1", addonsv1.PlanClosedReason},
		"nor does one that is going":             {Versions{version("1", deleted)}, "1", addonsv1.PlanClosedReason},
		"nor one that is moving":                 {Versions{version("1", paused)}, "1", addonsv1.PlanClosedReason},
		"not admitted looks like absent":         {Versions{version("1"), version("2", private)}, "2", addonsv1.PlanNotFoundReason},
		"labels admit":                           {Versions{version("1", admitting("tier", "gold"))}, "1", "1"},
		"other labels do not":                    {Versions{version("1", admitting("tier", "lead"))}, "1", addonsv1.PlanNotFoundReason},
		"an invalid selector admits nobody":      {Versions{version("1", admitting("not a key", "x"))}, "1", addonsv1.PlanNotFoundReason},
	} {
		NewWithT(t).Expect(outcome(c.versions.Order(addonsv1.OfferingReference{Offering: "db", Version: c.wanted}, tenant))).To(Equal(c.gets), why)
	}
}

func TestATenantIsNotToldOfVersionsThatItCannotHave(t *testing.T) {
	versions := Versions{version("1"), version("secret", private), version("0", deprecated)}
	_, err := versions.Order(addonsv1.OfferingReference{Offering: "db", Version: "2"}, &metav1.ObjectMeta{Name: "shop"})
	NewWithT(t).Expect(err).To(MatchError("offering db has no version 2 (on offer: 1)"))
}

func TestPinned(t *testing.T) {
	other := func(p *addonsv1.ServicePlan) { p.Spec.Placement.StorageClass = "other" }
	for why, c := range map[string]struct {
		versions Versions
		gets     string
	}{
		"what may be edited does not matter": {Versions{version("1", deprecated, private, deleted)}, "1"},
		"nor does the object's name":         {Versions{version("1-restored")}, "1-restored"},
		"a duplicate does not take over":     {Versions{version("1-copy"), version("1")}, "1"},
		"other content is not used":          {Versions{version("1", other)}, addonsv1.PlanChangedReason},
		"nor is another version":             {Versions{version("2", preferred)}, addonsv1.PlanNotFoundReason},
	} {
		NewWithT(t).Expect(outcome(c.versions.Pinned("1", "1", Digest(version("1"))))).To(Equal(c.gets), why)
	}
}

// A new field that is encoded although it is unset would strand every instance.
func TestTheDigestIsForEver(t *testing.T) {
	plan := version("1")
	plan.Spec.Placement.DedicatedCluster = &addonsv1.DedicatedCluster{Topology: clusterv1.Topology{Version: "v1.34.0"}}
	plan.Spec.Secrets = []addonsv1.PlanSecret{{Name: "licence"}}
	chart := addonsv1.HelmChart{Name: "op"}
	plan.Spec.Services = []addonsv1.PlanService{{
		APIParameters:            []addonsv1.APIParameter{{Key: "size"}},
		EndpointConfiguration:    map[string]addonsv1.EndpointConfiguration{"main": {}},
		NodeGroup:                &addonsv1.NodeGroup{},
		OperatorCRDConfiguration: &addonsv1.OperatorCRDConfiguration{HelmChartDependencies: []addonsv1.HelmChartDependency{{Chart: chart}}},
		HelmChartConfiguration:   &addonsv1.HelmChartConfiguration{Chart: chart},
	}}
	NewWithT(t).Expect(Digest(plan)).To(Equal("v1:d2bfb804ff37284a4123e64fe825a7e1"))
}
