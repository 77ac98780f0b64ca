package omnistrate_test

import (
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/manifest"
	"github.com/omnebula/omnebula/internal/omnistrate"
)

func file(t *testing.T, name string) string {
	data, err := os.ReadFile("testdata/" + name)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return string(data)
}

func convert(t *testing.T, spec string, options omnistrate.Options) (*addonsv1.ServicePlan, manifest.Problems) {
	documents, problems := manifest.Parse("spec", []byte(spec))
	NewWithT(t).Expect(problems).To(BeEmpty())
	return omnistrate.Convert(t.Context(), documents[0], options)
}

func TestConvert(t *testing.T) {
	g, spec := NewWithT(t), file(t, "spec.yaml")
	for _, saved := range []string{spec, "\ufeff" + strings.ReplaceAll(spec, "\n", "\r\n")} {
		plan, problems := convert(t, saved, omnistrate.Options{})
		g.Expect(problems.Errors()).To(BeEmpty())
		g.Expect(yaml.Marshal(plan)).To(MatchYAML(file(t, "plan.yaml")))
	}
}

func TestNothingIsLostInSilence(t *testing.T) {
	g := NewWithT(t)
	// The lines count from the start of the file, not of the document.
	_, problems := convert(t, strings.Repeat("# comment\n", 99)+"---\n"+file(t, "spec.yaml"), omnistrate.Options{})
	for _, note := range []string{
		"102: warning: left out deployment: cloud accounts",
		"105: warning: left out pricing: there is no billing",
		"113: warning: left out services[0].compute.rootVolumeSizeGi",
		"115: warning: services[0].compute.instanceTypes[0]: left out the parameter machine",
		"126: warning: services[0].apiParameters[1].regex: the whole value must match",
		"134: warning: left out services[0].apiParameters[2].limits.maxLength",
		"138: warning: left out services[0].apiParameters[3].defaultValue",
		"144: warning: spec.placement.dnsDomain is a placeholder",
		"149: warning: services[0].operatorCRDConfiguration.template: $func.structure now marks",
		"155: warning: spec.placement.deploymentCell.publicSubnetIDs is a placeholder",
		"160: warning: the storage class gp3 may not exist",
		"162: warning: omnistrate.com/resource is a label of Omnistrate's nodes",
		"173: warning: $secret.LICENSE needs the key LICENSE in the Secret message-queue-ha-secrets",
		"185: warning: services[0].operatorCRDConfiguration.helmChartDependencies[0].authProvider: left out the credentials",
		"203: warning: left out services[1].helmChartConfiguration.layeredChartValues[2]",
		"206: warning: left out services[2]",
	} {
		g.Expect(problems.String()).To(ContainSubstring("spec:" + note))
	}
	g.Expect(problems.String()).NotTo(Or(ContainSubstring("well-known"), ContainSubstring("features")))
}

func TestOptionsReplacePlaceholders(t *testing.T) {
	g := NewWithT(t)
	placement := addonsv1.PlanPlacement{DNSDomain: "example.com", Region: "north", NodeGroup: addonsv1.NodeGroup{InstanceType: "large"}}
	plan, problems := convert(t, file(t, "spec.yaml"), omnistrate.Options{Namespace: "a", Offering: "mq", Version: "2.1", Placement: placement})
	g.Expect(plan).To(And(HaveField("Name", "mq-2.1"), HaveField("Namespace", "a")))
	g.Expect(plan.Spec.Placement).To(And(HaveField("DNSDomain", "example.com"), HaveField("Region", placement.Region)))
	g.Expect(plan.Spec.Services[0].NodeGroup).To(BeNil())
	g.Expect(problems.String()).NotTo(MatchRegexp("--dns-domain|--region|--instance-type"))
}

func TestNamesKeepAccentedLetters(t *testing.T) {
	for _, name := range []string{"Caf\u00e9 Queue", "Cafe\u0301 Queue"} {
		plan, _ := convert(t, strings.Replace(file(t, "spec.yaml"), "Message Queue (HA)", name, 1), omnistrate.Options{})
		NewWithT(t).Expect(plan.Spec.Offering).To(Equal("cafe-queue"))
	}
}

func TestErrors(t *testing.T) {
	spec := file(t, "spec.yaml")
	edit := func(from, to string) string { return strings.Replace(spec, from, to, 1) }
	for _, test := range []struct {
		spec, problem string
		printed       bool
	}{
		{spec: "[a]", problem: "spec:1: this is not an Omnistrate plan spec"},
		{spec: file(t, "plan.yaml"), problem: "this is not an Omnistrate plan spec"},
		{spec: "name: a\nservices: {web: {image: a}}", problem: "spec:2: services: expected a list"},
		{spec: "name: a\nservices: [{name: a, systemWorkflows: {create: {}}}]", problem: "there is no service with"},
		{spec: edit("Message Queue (HA)", "''"), problem: "set one with --offering"},
		{spec: edit("type: json", "type: table"), problem: "spec:40: services[0].apiParameters[4].type: expected String"},
		{spec: edit("type: json", "type: json\n        Type: any"), problem: "is the same field"},
		{spec: edit("ports: [5672]", "ports: [amqp]"), problem: "spec:45: services[0].endpointConfiguration.amqp.ports[0]: expected a whole number"},
		{spec: edit("min: 1", "min: NaN"), problem: "expected a number"},
		{spec: edit("internal: true", "internal: perhaps"), problem: "expected true or false"},
		{spec: edit("{{ $sys.id }}", "{{ $sys.tenant.email }}"), problem: "spec:49: spec.services[0].operatorCRDConfiguration.template", printed: true},
		{spec: edit("chartVersion: 2.0.0", "chartVersion: latest"), problem: "helmChartConfiguration.chart.version: should match", printed: true},
	} {
		g := NewWithT(t)
		plan, problems := convert(t, test.spec, omnistrate.Options{})
		g.Expect(problems.Err()).To(MatchError(ContainSubstring(test.problem)))
		g.Expect(plan != nil).To(Equal(test.printed), test.problem)
	}
}
