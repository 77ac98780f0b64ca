package lifecycle

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/yaml"

	"github.com/omnebula/omnebula/internal/clusterstate"
)

func TestWhatANewClusterMayBe(t *testing.T) {
	type request = CreateClusterRequest
	type groups = []CreateNodeGroupRequest
	networks := []string{"private", "public"}
	unknown := func(s *subject) { s.family.Networks = nil }
	partial := func(s *subject) { s.family.NetworksPartial = true }
	for name, c := range map[string]struct {
		given []alteration
		edit  func(*request)
		want  outcome
	}{
		"defaults":         {nil, func(*request) {}, outcome{has: "value: standalone"}},
		"no name":          {nil, func(r *request) { r.Name = "" }, outcome{reason: Invalid, field: "name"}},
		"capitals":         {nil, func(r *request) { r.Name = "Web" }, outcome{reason: Invalid, field: "name", says: "lower-case"}},
		"the longest name": {nil, func(r *request) { r.Name = strings.Repeat("a", 32) }, outcome{}},
		"a longer one":     {nil, func(r *request) { r.Name = strings.Repeat("a", 33) }, outcome{reason: Invalid, field: "name", says: "at most 32"}},
		"a huge one":       {nil, func(r *request) { r.Name = strings.Repeat("\x1b", 1<<20) }, outcome{reason: Invalid, field: "name", says: `\x1b..." is too long`}},
		"flavour":          {nil, func(r *request) { r.Flavour = "HA" }, outcome{reason: Invalid, field: "flavour", valid: []string{"standalone", "ha"}}},
		"version":          {nil, func(r *request) { r.Kubernetes = "v2" }, outcome{reason: Invalid, field: "kubernetes", valid: web(t).listedVersions()}},
		"locked input":     {nil, func(r *request) { r.Inputs = map[string]string{"memory": "8Gi"} }, outcome{reason: Invalid, field: "inputs.memory", says: "fixes memory"}},
		"mistyped input":   {nil, func(r *request) { r.Inputs = map[string]string{"ram": "8Gi"} }, outcome{reason: Invalid, field: "inputs.ram", valid: []string{"publicNetwork", "privateNetwork"}}},
		"fixed Talos":      {nil, func(r *request) { r.Talos = "v1.13.2" }, outcome{reason: Invalid, field: "talos", valid: []string{"v1.12.6"}}},
		"chosen Talos":     {[]alteration{talosIsAnInput}, func(r *request) { r.Talos = "1.13.2" }, outcome{has: "name: talos value: v1.13.2"}},

		"mistyped network": {nil, func(r *request) { r.PublicNetwork = "pubic" }, outcome{reason: Invalid, field: "publicNetwork", valid: networks}},
		"missing network":  {nil, func(r *request) { r.PrivateNetwork = "" }, outcome{reason: Invalid, field: "privateNetwork", valid: networks}},
		"network as input": {nil, func(r *request) { r.PublicNetwork, r.Inputs = "", map[string]string{"publicNetwork": "x"} }, outcome{reason: Invalid, field: "inputs.publicNetwork", valid: networks}},
		"network twice":    {nil, func(r *request) { r.Inputs = map[string]string{"publicNetwork": "private"} }, outcome{reason: Invalid, field: "inputs.publicNetwork", says: "twice"}},
		"networks unknown": {[]alteration{unknown}, func(r *request) { r.PublicNetwork = "other" }, outcome{has: "value: other"}},
		"networks partial": {[]alteration{partial}, func(r *request) { r.PublicNetwork = "other" }, outcome{has: "value: other"}},

		"a group's flavour": {nil, func(r *request) { r.NodeGroups = groups{{Name: "a"}, {Name: "b", Flavour: "x"}} }, outcome{reason: Invalid, field: "nodeGroups[1].flavour", valid: []string{"small", "medium", "large"}}},
		"a group twice":     {nil, func(r *request) { r.NodeGroups = groups{{Name: "a"}, {Name: "a"}} }, outcome{reason: Invalid, field: "nodeGroups[1].name"}},
		"a reserved name":   {nil, func(r *request) { r.NodeGroups = groups{{Name: ControlPlane}} }, outcome{reason: Invalid, field: "nodeGroups[0].name"}},
		"a long group name": {nil, func(r *request) { r.NodeGroups = groups{{Name: strings.Repeat("a", 42)}} }, outcome{reason: Invalid, field: "nodeGroups[0].name", says: "at most 41"}},
	} {
		t.Run(name, func(t *testing.T) {
			g, r := NewWithT(t), request{Name: "web", PublicNetwork: "public", PrivateNetwork: "private"}
			c.edit(&r)
			cluster, err := web(t, c.given...).family.newCluster(r)
			if c.want.reason != "" {
				c.want.checkRefusal(g, r.blame(err))
				return
			}
			g.Expect(err).NotTo(HaveOccurred())
			text, err := manifests(cluster)
			g.Expect(strings.Join(strings.Fields(text), " "), err).To(ContainSubstring(c.want.has))
		})
	}
}

func TestAddingANodeGroup(t *testing.T) {
	gpuLeaving := func(s *subject) {
		s.cluster.Spec.Topology.Workers.MachineDeployments = s.cluster.Spec.Topology.Workers.MachineDeployments[:1]
	}
	for name, c := range map[string]struct {
		given   []alteration
		request CreateNodeGroupRequest
		want    outcome
	}{
		"new":           {nil, CreateNodeGroupRequest{Name: "db", Flavour: "medium", Count: count(2)}, outcome{says: "2 machines of the flavour medium", has: "class: medium name: db replicas: 2"}},
		"taken":         {nil, CreateNodeGroupRequest{Name: "gpu"}, outcome{reason: Conflict, field: "name", says: "already"}},
		"still leaving": {[]alteration{gpuLeaving}, CreateNodeGroupRequest{Name: "gpu"}, outcome{reason: Conflict, field: "name", says: "still being deleted"}},
		"no topology":   {[]alteration{plain}, CreateNodeGroupRequest{Name: "db"}, outcome{reason: Invalid, says: "no topology"}},
	} {
		t.Run(name, func(t *testing.T) {
			change, err := web(t, c.given...).createNodeGroup(c.request)
			c.want.check(t, change, err)
		})
	}
}

func TestADescriptionStaysText(t *testing.T) {
	for typed, want := range map[string]struct{ stored, refusal string }{
		"<script>alert(1)</script>":           {stored: "<script>alert(1)</script>"},
		"\ufeff a: b\r\n---\r\n\t# {{ c }}\n": {stored: "a: b\n---\n\t# {{ c }}"},
		"no":                                  {stored: "no"},
		" \n":                                 {},
		strings.Repeat("ä", MaxDescription):   {stored: strings.Repeat("ä", MaxDescription)},
		strings.Repeat("a", MaxDescription+1): {refusal: "the limit is 1024"},
		"one\ntwo \x1b[31m":                   {refusal: "control character in line 2"},
		"\xff":                                {refusal: "UTF-8"},
	} {
		g, cluster := NewWithT(t), web(t).cluster
		cluster.Annotations = map[string]string{clusterstate.DescriptionAnnotation: "former"}
		if err := setDescription(cluster, typed); want.refusal != "" {
			outcome{reason: Invalid, field: "description", says: want.refusal}.checkRefusal(g, err)
			continue
		}
		text, err := manifests(cluster)
		g.Expect(err).NotTo(HaveOccurred())
		var read clusterv1.Cluster
		g.Expect(yaml.UnmarshalStrict([]byte(text), &read)).To(Succeed())
		g.Expect(read.Annotations[clusterstate.DescriptionAnnotation]).To(Equal(want.stored))
	}
}
