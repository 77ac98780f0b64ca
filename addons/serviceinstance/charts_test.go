package serviceinstance

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/chart/charttest"
	"github.com/omnebula/omnebula/internal/testoperator"
)

func (r *rig) operatorVersion() string {
	r.t.Helper()
	return read(r, r.east.Client, &corev1.ConfigMap{ObjectMeta: named(r.author, testoperator.ChartName)}).Data["version"]
}

// withConsole adds a chart service that depends on the database, and gets its password.
func (r *rig) withConsole(p *plan) {
	p.Spec.Services = append(p.Spec.Services, addonsv1.PlanService{
		Name: "console", DependsOn: []string{"db"},
		APIParameters: []addonsv1.APIParameter{
			{Key: "password", Type: addonsv1.ParameterPassword, Required: true, Export: true},
			{Key: "title", Type: addonsv1.ParameterString, DefaultValue: new("Console"), Modifiable: true},
		},
		HelmChartConfiguration: &addonsv1.HelmChartConfiguration{
			Chart:       r.repository.Publish(r.t, charttest.ConfigMapChart("console", "1.0.0")),
			ChartValues: &apiextensionsv1.JSON{Raw: []byte(`{"password":"{{ $var.password }}","title":"{{ $var.title }}"}`)},
		},
	})
}

func consoleOf(i *instance) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: named(i.Spec.InstanceID, "console")}
}

func TestAnOperatorIsSharedAndChangesOnlyWhenItsUsersAgree(t *testing.T) {
	r := newRig(t)
	r.publish("1")
	create(r, r.draft("2", "2.0.0"))
	a, b := r.order("a"), r.order("b")
	r.ready(a)
	r.ready(b)
	r.Expect(r.releases()).To(HaveLen(1))
	r.Expect(r.repository.Downloads()).To(Equal(1))

	r.edit(a, onVersion("2"))
	r.Expect(r.reason(a, addonsv1.OperatorConflictReason)).To(And(ContainSubstring("version 1.0.0"), ContainSubstring("wants 2.0.0"), ContainSubstring("database-1")))
	r.Expect(r.operatorVersion()).To(Equal("1.0.0"))
	r.ready(b)

	r.edit(b, onVersion("2"))
	r.ready(a)
	r.ready(b)
	r.Expect(r.operatorVersion()).To(Equal("2.0.0"))

	r.edit(a, onVersion("1"))
	r.edit(b, onVersion("1"))
	r.Expect(r.reason(b, addonsv1.OperatorConflictReason)).To(ContainSubstring("downgraded only by editing"))
	r.Expect(r.operatorVersion()).To(Equal("2.0.0"))
	r.patch(env.Client, &r.releases()[0], `{"spec":{"chart":{"version":"1.0.0"}}}`)
	r.ready(a)
	r.Expect(r.operatorVersion()).To(Equal("1.0.0"))
}

func TestANewInstanceAvoidsAClusterWithAnotherOperator(t *testing.T) {
	r := newRig(t)
	r.publish("1")
	second := r.draft("2", "2.0.0")
	configuration(second).HelmChartDependencies[0].Namespace = r.tenant
	create(r, second)
	r.ready(r.order("a"))
	r.east.AddCluster(t, env.Client, r.author, "west", nil)
	for _, name := range []string{"b", "c"} {
		r.Expect(r.ready(r.order(name, onVersion("2"))).Status.ClusterName).To(Equal("west"))
	}
}

func TestAChartServiceWaitsForWhatItDependsOn(t *testing.T) {
	r := newRig(t)
	r.publish("1", r.withConsole, readyWhen("metadata.labels.go", "yes"))
	r.publish("2")
	i := r.order("shop")
	r.Expect(r.reason(i, "NotReported")).To(HavePrefix("service db: "))
	r.Expect(r.releases()).To(HaveLen(1), "only the operator")

	r.patch(r.east.Client, databaseOf(i), `{"metadata":{"labels":{"go":"yes"}}}`)
	password := r.password(r.ready(i))
	r.Expect(read(r, r.east.Client, consoleOf(i)).Data["values"]).To(MatchJSON(asJSON(map[string]string{"password": password, "title": "Console"}).Raw))
	r.Expect(string(asJSON(r.releases()).Raw)).NotTo(ContainSubstring(password))
	r.Expect(r.releases()).To(ConsistOf(HaveField("Spec.LiteralValues", true), HaveField("Spec.LiteralValues", false)), "the console's, and not the operator's")

	r.edit(i, with("title", "0123"))
	r.ready(i)
	r.Expect(read(r, r.east.Client, consoleOf(i)).Data["values"]).To(ContainSubstring(`"title":"0123"`), "Ready means that the new values have arrived")

	r.edit(i, onVersion("2"), func(i *instance) { i.Spec.Parameters = nil })
	r.Expect(r.reason(i, addonsv1.WouldRemoveDataReason)).To(ContainSubstring("console"))
	r.edit(i, allowingRemoval("2"))
	r.ready(i)
	r.Expect(r.exists(r.east.Client, consoleOf(i))).To(BeFalse())
	r.Expect(r.releases()).To(HaveLen(1))
}
