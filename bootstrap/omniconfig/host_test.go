package omniconfig

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/yaml"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
)

func TestRecordHost(t *testing.T) {
	const hosts = "hosts: [{id: A, install: {disk: /dev/sda}}, {id: b}]"
	a := bootstrapv1.OmniMachineRecord{ID: "a", ProviderID: "omni://a", Host: &bootstrapv1.HostSettings{Install: bootstrapv1.Install{Disk: "/dev/sda"}}}
	b := bootstrapv1.OmniMachineRecord{ID: "b", ProviderID: "omni://b", Host: &bootstrapv1.HostSettings{}}
	for reason, test := range map[string]struct {
		spec, status  string
		before, after bootstrapv1.OmniMachineRecord
	}{
		"a host comes with its settings":           {spec: "reservedID: a", status: "identity: {uuid: a}", after: a},
		"the next host gets none of them":          {spec: "reservedID: b", status: "identity: {uuid: b}", before: a, after: b},
		"nor while the status lags":                {spec: "reservedID: b", status: "identity: {uuid: a}", before: a},
		"a host that was given up is forgotten":    {before: a},
		"a spec alone proves nothing":              {spec: "reservedID: a"},
		"a status that was lost changes no record": {spec: "reservedID: a", before: a, after: a},
	} {
		g, m := NewWithT(t), &unstructured.Unstructured{}
		g.Expect(yaml.Unmarshal([]byte("{kind: OmniMachine, spec: {"+hosts+", "+test.spec+"}, status: {"+test.status+"}}"), m)).To(Succeed())
		g.Expect(recordHost(&test.before, clusterv1.ContractVersionedObjectReference{}, m)).To(Succeed())
		g.Expect(test.before).To(Equal(test.after), reason)
	}
}

func TestAHostsSettingsWinOverTheConfigs(t *testing.T) {
	g := NewWithT(t)
	var spec, want bootstrapv1.OmniConfigSpec
	var host bootstrapv1.HostSettings
	g.Expect(yaml.Unmarshal([]byte("{install: {disk: /dev/a}, kernelArgs: [a], systemExtensions: [a], patches: [{name: one}, {name: two}]}"), &spec)).To(Succeed())
	g.Expect(yaml.Unmarshal([]byte("{install: {disk: /dev/b}, kernelArgs: [], patches: [{name: one, weight: 5}]}"), &host)).To(Succeed())
	g.Expect(yaml.Unmarshal([]byte("{install: {disk: /dev/b}, kernelArgs: [], systemExtensions: [a], patches: [{name: two}, {name: one, weight: 5}]}"), &want)).To(Succeed())
	before := spec.DeepCopy()
	g.Expect(spec.WithHost(&host)).To(Equal(want))
	g.Expect(&spec).To(Equal(before), "the cache's object was changed")
}
