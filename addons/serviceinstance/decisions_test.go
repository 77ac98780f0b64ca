package serviceinstance

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/event"

	"github.com/omnebula/omnebula/addons/servicerecord"
	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/serviceplan"
)

func TestChoose(t *testing.T) {
	for why, c := range map[string]struct {
		change func(a *candidate)
		chosen string
	}{
		"names break a tie":               {func(*candidate) {}, "a"},
		"the emptier wins":                {func(a *candidate) { a.instances = 2 }, "b"},
		"a conflict outweighs being idle": {func(a *candidate) { a.instances, a.conflict = 0, true }, "b"},
		"so does being unavailable":       {func(a *candidate) { a.instances, a.cluster.Status.Conditions = 0, nil }, "b"},
		"a paused one may be moving":      {func(a *candidate) { a.cluster.Spec.Paused = new(true) }, "b"},
		"one that is going is out":        {func(a *candidate) { a.cluster.DeletionTimestamp = new(metav1.Now()) }, "b"},
		"a dedicated one is taken":        {func(a *candidate) { a.cluster.Labels[addonsv1.OwnerLabel] = "v1-0" }, "b"},
		"the selector must match":         {func(a *candidate) { a.cluster.Labels = nil }, "b"},
	} {
		var candidates []candidate
		for _, name := range []string{"b", "a"} {
			cluster := &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"for": "databases"}}}
			cluster.Status.Conditions = []metav1.Condition{{Type: clusterv1.AvailableCondition, Status: metav1.ConditionTrue}}
			candidates = append(candidates, candidate{cluster: cluster, instances: 1})
		}
		c.change(&candidates[1])
		p := &plan{}
		p.Spec.Placement.ClusterSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"for": "databases"}}
		NewWithT(t).Expect(choose(p, candidates)).To(HaveField("Name", c.chosen), why)
	}
}

func TestObstacleTo(t *testing.T) {
	release := func(version, values string) *serviceplan.Release {
		return &serviceplan.Release{Name: "op", Namespace: "default", Chart: addonsv1.HelmChart{Name: "op", Version: version}, Values: []byte(values)}
	}
	wanting := func(r *serviceplan.Release) []*servicerecord.Record {
		return []*servicerecord.Record{{Plan: servicerecord.Plan{Name: "theirs"}, Charts: map[string]string{"op": wish(r)}}}
	}
	renamed := release("1.10.0", "{}")
	renamed.Namespace = "operators"
	installed := &addonsv1.ClusterHelmRelease{Spec: addonsv1.ClusterHelmReleaseSpec{ReleaseName: "op", Namespace: "default", Chart: addonsv1.HelmChart{Version: "1.9.0"}}}
	for why, c := range map[string]struct {
		wanted     *serviceplan.Release
		neighbours []*servicerecord.Record
		obstacle   OmegaMatcher
	}{
		"all agree":                    {release("1.10.0", "{}"), wanting(release("1.10.0", "{}")), BeEmpty()},
		"a neighbour has no use of it": {release("1.10.0", "{}"), []*servicerecord.Record{{}}, BeEmpty()},
		"a neighbour needs the old":    {release("1.10.0", "{}"), wanting(release("1.9.0", "{}")), ContainSubstring("theirs")},
		"values count too":             {release("1.9.0", `{"a":1}`), wanting(release("1.9.0", "{}")), ContainSubstring("theirs")},
		"orphans may need the new":     {release("v1.8.0", "{}"), nil, ContainSubstring("downgraded")},
		"two copies would fight":       {renamed, nil, ContainSubstring("renamed")},
	} {
		NewWithT(t).Expect(obstacleTo(c.wanted, installed, c.neighbours)).To(c.obstacle, why)
	}
}

func TestMayDrop(t *testing.T) {
	type parts = []servicerecord.Part
	database, other := servicerecord.Part{Group: "example.com", Kind: "Database", Name: "a"}, servicerecord.Part{Group: "example.com", Kind: "Database", Name: "b"}
	for why, c := range map[string]struct {
		had, wanted      parts
		version, allowed string
		refused          bool
	}{
		"nothing is dropped":         {parts{database}, parts{database, other}, "2", "", false},
		"a resource is renamed":      {parts{database}, parts{other}, "2", "", true},
		"it is renamed by a value":   {parts{database}, parts{other}, "1", "", true},
		"the tenant agrees":          {parts{database}, parts{other}, "2", "2", false},
		"it agreed to another":       {parts{database}, parts{other}, "2", "3", true},
		"its pruning is yet to come": {parts{other, database}, parts{other}, "1", "", false},
		"a release":                  {parts{{Release: true, Name: "a"}}, nil, "2", "", true},
		"a claim":                    {parts{{Kind: "PersistentVolumeClaim", Name: "a"}}, nil, "2", "", true},
		"a set with claims":          {parts{{Group: "apps", Kind: "StatefulSet", Name: "a"}}, nil, "2", "", true},
		"what holds no data":         {parts{{Kind: "Service", Name: "a"}, {Group: "apps", Kind: "Deployment", Name: "a"}}, nil, "2", "", false},
	} {
		g := NewWithT(t)
		record := &servicerecord.Record{Plan: servicerecord.Plan{Version: "1"}, Namespace: servicerecord.Made, Parts: c.had}
		g.Expect(mayDrop(record, c.wanted, c.version, c.allowed) != nil).To(Equal(c.refused), why)
		record.Namespace = ""
		g.Expect(mayDrop(record, c.wanted, c.version, c.allowed)).To(Succeed(), "nothing has been made yet")
	}
}

func TestOnlyAChangeOfStatusCausesNoPass(t *testing.T) {
	for why, change := range map[string]func(*instance){
		"status":      func(i *instance) { i.Status.Version = "2" },
		"spec":        func(i *instance) { i.Generation++ },
		"finalizer":   func(i *instance) { i.Finalizers = []string{addonsv1.ServiceInstanceFinalizer} },
		"annotation":  allowingRemoval("2"),
		"label":       func(i *instance) { i.Labels = map[string]string{"a": "b"} },
		"replacement": func(i *instance) { i.UID = "another" },
	} {
		after := &instance{ObjectMeta: metav1.ObjectMeta{ResourceVersion: "2"}}
		change(after)
		NewWithT(t).Expect(beyondStatus(event.UpdateEvent{ObjectOld: &instance{}, ObjectNew: after})).To(Equal(why != "status"), why)
	}
}

func TestSharedReleaseNamesAreValidDistinctAndForEver(t *testing.T) {
	g := NewWithT(t)
	g.Expect(sharedReleaseName("east", "cloudnative-pg")).To(Equal("east-cloudnative-pg-4c0a271b"))
	g.Expect(sharedReleaseName("a-b", "c")).NotTo(Equal(sharedReleaseName("a", "b-c")))
	g.Expect(validation.IsDNS1123Subdomain(sharedReleaseName("east.1", "My_Chart."))).To(BeEmpty())
}

func TestTurnsAreCountedPerCluster(t *testing.T) {
	g := NewWithT(t)
	var turns turns
	for range turnsPerCluster {
		g.Expect(turns.take("slow")).To(BeTrue())
	}
	g.Expect(turns.take("slow")).To(BeFalse())
	g.Expect(turns.take("other")).To(BeTrue())
	turns.give("slow")
	g.Expect(turns.take("slow")).To(BeTrue())
}
