package pivot

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/yaml"
)

var groups = map[string]string{
	"Secret": "", "ConfigMap": "", "Cluster": "cluster.x-k8s.io", "ClusterClass": "cluster.x-k8s.io", "MachineDeployment": "cluster.x-k8s.io",
	"ClusterResourceSet": "addons.cluster.x-k8s.io", "ClusterResourceSetBinding": "addons.cluster.x-k8s.io",
	"ClusterHelmRelease": "addons.cluster.x-k8s.io", "ClusterSecretSync": "addons.cluster.x-k8s.io", "KubeconfigExport": "addons.cluster.x-k8s.io",
	"ServicePlan": "addons.cluster.x-k8s.io", "ServiceInstance": "addons.cluster.x-k8s.io",
	"IPAddress": "ipam.cluster.x-k8s.io", "IPAddressClaim": "ipam.cluster.x-k8s.io", "InClusterIPPool": "ipam.cluster.x-k8s.io",
	"OmniControlPlane": "controlplane.cluster.x-k8s.io", "OmniConnection": "controlplane.cluster.x-k8s.io",
	"OpenNebulaMachineTemplate": "infrastructure.cluster.x-k8s.io", "OpenCHAMIMachineTemplate": "infrastructure.cluster.x-k8s.io",
	"OpenCHAMIConnection": "infrastructure.cluster.x-k8s.io", "OpenCHAMIRemediationTemplate": "infrastructure.cluster.x-k8s.io",
	"MachineHealthCheck": "cluster.x-k8s.io",
}

// sketch makes a source from lines such as "Kind [namespace/]name < OwnerKind owner | spec". A field of
// the spec that is called metadata is added to the object's.
func sketch(t *testing.T, moving []string, lines ...string) *situation {
	s := &situation{namespace: "here", names: moving, source: objects{}, kinds: kinds{}}
	named := func(text string) object {
		kind, name, _ := strings.Cut(strings.TrimSpace(text), " ")
		o := &unstructured.Unstructured{}
		o.SetAPIVersion(strings.TrimPrefix(groups[kind]+"/v1", "/"))
		o.SetKind(kind)
		o.SetNamespace(s.namespace)
		if namespace, rest, found := strings.Cut(name, "/"); found {
			o.SetNamespace(namespace)
			name = rest
		}
		o.SetName(name)
		o.SetUID(types.UID(kind + name))
		s.kinds[kindOf(o)] = kindInfo{}
		if isAddon(o) {
			s.kinds[kindOf(o)] = kindInfo{labels: map[string]string{clusterctlv1.ClusterctlMoveHierarchyLabel: ""}}
		}
		return o
	}
	for _, line := range lines {
		head, specText, _ := strings.Cut(line, "|")
		chain := strings.Split(head, "<")
		o := named(chain[0])
		for _, ownerText := range chain[1:] {
			owner := named(ownerText)
			o.SetOwnerReferences(append(o.GetOwnerReferences(),
				metav1.OwnerReference{APIVersion: owner.GetAPIVersion(), Kind: owner.GetKind(), Name: owner.GetName(), UID: owner.GetUID()}))
		}
		spec := map[string]any{}
		NewWithT(t).Expect(yaml.Unmarshal([]byte("{"+specText+"}"), &spec)).To(Succeed())
		metadata, _ := spec["metadata"].(map[string]any)
		maps.Copy(o.Object["metadata"].(map[string]any), metadata)
		delete(spec, "metadata")
		o.Object["spec"] = spec
		if s.source.add(o); isCluster(o) && slices.Contains(moving, o.GetName()) {
			s.clusters = append(s.clusters, o)
		}
	}
	return s
}

func TestPlan(t *testing.T) {
	pooled := []string{
		"Cluster a", "Cluster b", "InClusterIPPool p", "IPAddress a < IPAddressClaim a < InClusterIPPool p",
		"IPAddressClaim a | clusterName: a, poolRef: {apiGroup: ipam.cluster.x-k8s.io, kind: InClusterIPPool, name: p}",
	}
	for name, c := range map[string]struct {
		source               []string
		moved, shared, block string
		notes                []string
		options              Options
	}{
		"the last cluster takes the namespace's objects, but no stranger's Secret": {
			source: []string{"Cluster a", "Secret a-kubeconfig", "OmniConnection spare | secretRef: {name: key}", "Secret key", "Secret tls"},
			moved:  "Cluster a, OmniConnection spare, Secret a-kubeconfig, Secret key",
			notes:  []string{"Secret tls stays behind, as no cluster owns or names it"},
		},
		"an unused object stays with the other clusters, and keeps what it names": {
			source: []string{
				"Cluster a", "Cluster b", "OmniControlPlane a < Cluster a | connectionRef: {name: own}", "Secret key",
				"OmniConnection own | secretRef: {name: key}", "OmniConnection spare | secretRef: {name: key}",
			},
			moved: "Cluster a, OmniConnection own, OmniControlPlane a", shared: "Secret key",
		},
		"what the caller keeps is copied if it is needed, and never deleted": {
			source: []string{
				"Cluster a", "OmniControlPlane a < Cluster a | connectionRef: {name: reused}", "Secret key",
				"OmniConnection reused | secretRef: {name: key}", "OmniConnection spare", "OmniConnection mine",
			},
			options: Options{Keep: func(_, _, _, name string) bool { return name != "mine" }},
			moved:   "Cluster a, OmniConnection mine, OmniControlPlane a", shared: "OmniConnection reused, Secret key",
			notes: []string{"OmniConnection spare stays behind, as no cluster owns or names it"},
		},
		"patch sources follow, and free-form content names nothing": {
			source: []string{
				"Cluster a", "Cluster b", "ConfigMap p", "Secret s",
				"OmniControlPlane a < Cluster a | patches: [{valueFrom: {configMapKeyRef: {name: p}}}, {inline: {secretRef: {name: s}}}, {valueFrom: {secretKeyRef: {name: gone}}}]",
			},
			moved: "Cluster a, ConfigMap p, OmniControlPlane a",
			notes: []string{"OmniControlPlane a names Secret gone, which does not exist"},
		},
		"bare metal brings its own kind of connection, the BMCs' account and its remediation": {
			source: []string{
				"Cluster a", "Cluster b", "Secret token", "Secret bmc", "OmniConnection site", "OpenCHAMIRemediationTemplate r",
				"OpenCHAMIConnection site | secretRef: {name: token}, bmc: {secretRef: {name: bmc}}",
				"OpenCHAMIMachineTemplate a < Cluster a | template: {spec: {connectionRef: {name: site}}}",
				"MachineHealthCheck a < Cluster a | remediation: {templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1, kind: OpenCHAMIRemediationTemplate, name: r}}",
			},
			moved: "Cluster a, MachineHealthCheck a, OpenCHAMIConnection site, OpenCHAMIMachineTemplate a, OpenCHAMIRemediationTemplate r, Secret bmc, Secret token",
		},
		"a class that another namespace uses is kept with its templates": {
			source: []string{
				"Cluster a | topology: {classRef: {name: c}}", "Cluster there/b | topology: {classRef: {name: c, namespace: here}}",
				"ClusterClass c", "OpenNebulaMachineTemplate t < ClusterClass c",
			},
			moved: "Cluster a", shared: "ClusterClass c, OpenNebulaMachineTemplate t",
		},
		"a class of another namespace is kept": {
			source: []string{"Cluster a | topology: {classRef: {name: c, namespace: there}}", "ClusterClass there/c", "ClusterClass there/unused"},
			moved:  "Cluster a", shared: "ClusterClass c",
		},
		"a resource set brings its resources, and no other cluster's binding": {
			source: []string{
				"Cluster a", "Cluster b", "ClusterResourceSet cni | resources: [{kind: ConfigMap, name: cni}]", "ConfigMap cni < ClusterResourceSet cni",
				"ClusterResourceSetBinding a < ClusterResourceSet cni | clusterName: a", "ClusterResourceSetBinding b < ClusterResourceSet cni | clusterName: b",
			},
			moved: "Cluster a, ClusterResourceSetBinding a", shared: "ClusterResourceSet cni, ConfigMap cni",
		},
		"a pool goes with its only user": {source: pooled, moved: "Cluster a, IPAddress a, IPAddressClaim a, InClusterIPPool p"},
		"a pool cannot be split": {
			source: append([]string{"IPAddress b < InClusterIPPool p"}, pooled...),
			moved:  "Cluster a, IPAddress a, IPAddressClaim a", shared: "InClusterIPPool p", block: "would give out the same addresses",
		},
		"a part of two clusters cannot be split": {
			source: []string{"Cluster a", "Cluster b", "MachineDeployment m < Cluster a < Cluster b"},
			moved:  "Cluster a", shared: "MachineDeployment m", block: "cannot be in two management clusters",
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, s := NewWithT(t), sketch(t, []string{"a"}, c.source...)
			report := s.judge(s.plan(c.options), c.options)
			g.Expect(strings.Join(report.Moved, ", ")).To(Equal(c.moved))
			g.Expect(strings.Join(report.Shared, ", ")).To(Equal(c.shared))
			g.Expect(report.Notes).To(Equal(c.notes))
			if c.block == "" {
				g.Expect(report.Blockers).To(BeEmpty())
			} else {
				g.Expect(report.Blockers).To(ConsistOf(ContainSubstring(c.block)))
			}
		})
	}
}

// Whatever the ties, cycles included, each side ends with all that its objects name.
func TestNoPlanBreaksAReference(t *testing.T) {
	g, random := NewWithT(t), rand.New(rand.NewPCG(1, 2))
	for range 300 {
		lines := []string{"Cluster a", "Cluster b"}
		for i := range 8 {
			owner := []string{"", " < Cluster a", " < Cluster b", " < Cluster a < Cluster b", fmt.Sprint(" < Secret s", random.IntN(8))}[random.IntN(5)]
			lines = append(lines, fmt.Sprintf("Secret s%d%s | secretRef: {name: s%d}", i, owner, random.IntN(12)))
		}
		s := sketch(t, []string{"a"}, lines...)
		p := s.plan(Options{})
		g.Expect(p.leaving.where(isCluster).sorted()).To(Equal(s.clusters), "%q", lines)
		g.Expect(p.copied.where(isCluster).sorted()).To(Equal(s.clusters), "%q", lines)
		for _, o := range s.source {
			g.Expect(p.copied.has(o) || !p.members.has(o)).To(BeTrue(), "%s is lost: %q", keyOf(o), lines)
			if named := s.source[namedSecret(o)]; named != nil {
				g.Expect(p.copied.has(o) && !p.copied.has(named)).To(BeFalse(), "the target lacks %s: %q", keyOf(named), lines)
				g.Expect(!p.leaving.has(o) && p.leaving.has(named)).To(BeFalse(), "the source loses %s: %q", keyOf(named), lines)
			}
		}
	}
}

func namedSecret(o object) key {
	return key{secretKind, o.GetNamespace(), text(o, "spec", "secretRef", "name")}
}

func TestOrderOfErasing(t *testing.T) {
	doomed := sketch(t, nil, "ClusterClass c", "OpenNebulaMachineTemplate t < ClusterClass c", "Cluster a", "Cluster b",
		"OmniControlPlane a < Cluster a", "Secret a < OmniControlPlane a").source
	var rounds []string
	for len(doomed) > 0 {
		var round []key
		for _, o := range nextToErase(doomed) {
			round = append(round, keyOf(o))
			delete(doomed, keyOf(o))
		}
		rounds = append(rounds, fmt.Sprint(round))
	}
	NewWithT(t).Expect(rounds).To(Equal([]string{"[Secret a OmniControlPlane a OpenNebulaMachineTemplate t]", "[Cluster b Cluster a]", "[ClusterClass c]"}))
}

func TestCompareProviders(t *testing.T) {
	core := provider{label: "cluster-api", kind: clusterctlv1.CoreProviderType, version: "v1.14.2"}
	ours, unused := provider{label: "infrastructure-omnebula", version: "v0.10.0"}, provider{label: "ipam-in-cluster", version: "v1.0.0"}
	at := func(p provider, version string) provider { p.version = version; return p }
	for name, c := range map[string]struct {
		target       []provider
		blocks, note string
	}{
		"the same": {target: []provider{core, ours, unused}},
		"newer":    {target: []provider{at(core, "v1.15.0"), ours, unused}},
		"older":    {target: []provider{core, at(ours, "v0.9.0"), unused}, blocks: "the target has the provider infrastructure-omnebula at v0.9.0, and the source at v0.10.0; upgrade the target's"},
		"no core":  {target: []provider{ours, unused}, blocks: "the target lacks the provider cluster-api v1.14.2"},
		"unused":   {target: []provider{core, ours}, note: "the target lacks the provider ipam-in-cluster v1.0.0"},
	} {
		t.Run(name, func(t *testing.T) {
			var r Report
			r.compareProviders([]provider{core, ours, unused}, c.target, []string{ours.label})
			NewWithT(t).Expect([]string{strings.Join(r.Blockers, ""), strings.Join(r.Notes, "")}).To(Equal([]string{c.blocks, c.note}))
		})
	}
}
