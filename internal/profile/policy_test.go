package profile_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/omnebula/omnebula/internal/localcluster"
	"github.com/omnebula/omnebula/internal/profile"
	"github.com/omnebula/omnebula/internal/testenv"
)

var env *testenv.Environment

func TestMain(m *testing.M) { os.Exit(testenv.Run(m, &env)) }

// policies returns the profiles' policies and bindings as the provider installs them.
var policies = sync.OnceValues(func() ([]*unstructured.Unstructured, error) {
	resources, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), "../../config/controlplane")
	if err != nil {
		return nil, err
	}
	text, err := resources.AsYaml()
	if err != nil {
		return nil, err
	}
	objects, err := localcluster.ParseManifest(text)
	return slices.DeleteFunc(objects, func(o *unstructured.Unstructured) bool {
		return !strings.HasPrefix(o.GetName(), "omnebula-control-plane-profile")
	}), err
})

// site is a namespace with the admission policy in force, and without Cluster API's webhooks.
type site struct {
	*WithT
	t         *testing.T
	namespace string
}

func newSite(t *testing.T, p *profile.Profile) site {
	s := site{NewWithT(t), t, env.Namespace(t)}
	policy, err := policies()
	s.Expect(err).NotTo(HaveOccurred())
	s.Expect(env.Cluster.ApplyObjects(t.Context(), policy...)).To(Succeed())
	s.install(p)
	return s
}

// install returns once the policy lists the profile's versions.
func (s site) install(p *profile.Profile) {
	objects, err := p.Build(s.t.Context(), s.namespace)
	s.Expect(err).NotTo(HaveOccurred())
	for _, object := range objects {
		s.Expect(env.Client.Apply(s.t.Context(), client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("test"))).To(Succeed())
	}
	probe := labTopology(s.t, "{version: v1.0.0, classRef: {name: "+p.Family+"}}")
	s.Eventually(s.try, "3m").WithArguments(probe).Should(MatchError(HaveSuffix("valid: " + strings.Join(p.KubernetesVersions, ", "))))
}

func (s site) try(topology clusterv1.Topology) error {
	cluster := clusterWith(s.namespace, topology)
	cluster.Name = "trial"
	return env.Client.Create(s.t.Context(), cluster, client.DryRunAll)
}

func groups(entries string) string { return "workers: {machineDeployments: [" + entries + "]}" }

func override(name, value string) string {
	return "variables: {overrides: [{name: " + name + ", value: " + value + "}]}"
}

const spread = "variables: [{name: network, value: private}, {name: flavour, value: spread}]"

func TestThePolicyRefusesByName(t *testing.T) {
	s := newSite(t, lab(t))
	s.install(shipped(t, "registered"))
	for message, fields := range map[string][]string{
		`the family lab does not support Kubernetes v1.34.4; valid: v1.34.3, v1.35.0`:        {"version: v1.34.4"},
		`the family lab has no control-plane flavour ha; valid: single, spread`:              {"variables: [{name: flavour, value: ha}]"},
		`no control-plane flavour of that name; valid: single`:                               {"variables: [{name: flavour, value: " + strings.Repeat("x", 1<<20) + "}]"},
		`has no control-plane flavour of that name`:                                          {"variables: [{name: flavour, value: [spread]}]"},
		`the family lab has no node-group flavour huge; valid: open, fixed, custom`:          {groups("{name: a, class: huge}")},
		`the flavour spread fixes count at 3, so the control plane cannot have 5 replicas`:   {spread, "controlPlane: {replicas: 5}"},
		`the control plane needs replicas; the flavour spread has a count of 3`:              {spread},
		`the control plane needs an odd count of replicas, for etcd`:                         {"controlPlane: {replicas: 2}"},
		`the flavour spread fixes memory and does not let the control plane override it`:     {spread, "controlPlane: {replicas: 3, " + override("memory", "8Gi") + "}"},
		`the flavour fixed fixes memory and does not let the node group a override it`:       {groups("{name: a, class: fixed, replicas: 2, " + override("memory", "32Gi") + "}")},
		`takes a count from 2 to 4, so the node group a cannot have 0 replicas`:              {groups("{name: a, class: custom, replicas: 0}")},
		`the input memory is required for the node group a`:                                  {groups("{name: a, class: custom, replicas: 2}")},
		`memory is not an input for the cluster; valid: flavour, network, talos, hosts, pro`: {"variables: [{name: memory, value: 32Gi}]"},
		`flavour is not an input for the control plane; valid: memory, cpu`:                  {"controlPlane: {" + override("flavour", "spread") + "}"},
	} {
		s.Expect(s.try(labTopology(t, fields...))).To(MatchError(ContainSubstring(message)))
	}
	s.Expect(s.try(labTopology(t, "{classRef: {name: plain}, version: v1.0.0}"))).To(Succeed(), "a class without a profile")
	s.Expect(env.Client.Create(t.Context(), &clusterv1.Cluster{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: "plain"}, Spec: clusterv1.ClusterSpec{Paused: new(true)},
	})).To(Succeed(), "no topology")
}

// A policy that fails to evaluate is ignored, so this is also what shows that none of its expressions does.
func TestThePolicyAgreesWithCheckTopology(t *testing.T) {
	p, random := lab(t), rand.New(rand.NewPCG(9, 3))
	s := newSite(t, p)
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	refused := 0
	const rounds = 300
	for range rounds {
		fields := []string{pick("{}", "{}", spread, "variables: [{name: network, value: a}, {name: hosts, value: 2}, {name: flavour, value: "+pick("single", "spread")+"}]"),
			"controlPlane: {" + pick("", "replicas: 3,", "replicas: 3,", "replicas: 1,") +
				pick("deletion: {nodeDrainTimeoutSeconds: 1}", override("cpu", "0.5"), override("cpu", "2"), override("memory", "4096")) + "}"}
		var entries []string
		for i := range random.IntN(3) {
			entries = append(entries, fmt.Sprintf("{name: g%d, class: %s, %s %s}", i, pick("open", "open", "fixed", "custom"), pick("", "replicas: 2,", "replicas: 2,", "replicas: 5,"),
				pick("", override("memory", "4Gi"), override("nodeLabels", "{a: b}"), override("kernelArgs", "[a]"), override("proxy", "true"))))
		}
		if len(entries) > 0 {
			fields = append(fields, groups(strings.Join(entries, ", ")))
		}
		topology := labTopology(t, fields...)
		refusals, err := p.CheckTopology(topology), s.try(topology)
		s.Expect(err == nil).To(Equal(len(refusals) == 0), "%s\n%v\n%v", fields, refusals, err)
		refused += min(len(refusals), 1)
	}
	s.Expect(refused).To(BeNumerically("~", rounds/2, rounds*2/5), "both outcomes are tried")
}

func TestAStricterProfileLeavesItsClustersFree(t *testing.T) {
	s := newSite(t, lab(t))
	old := labTopology(t, "version: v1.34.3", groups("{name: a, class: open, replicas: 1, "+override("memory", "6Gi")+"}"))
	cluster := clusterWith(s.namespace, old)
	s.Expect(env.Client.Create(t.Context(), cluster)).To(Succeed())
	s.install(lab(t, ", 1.34.3]", "]", "    - name: open\n", "    - name: open\n      overrideDefaults: false\n"))
	update := func(version, entries string) error {
		changed := cluster.DeepCopy()
		changed.Spec.Topology = labTopology(t, "version: "+version, groups(entries))
		return env.Client.Update(t.Context(), changed, client.DryRunAll)
	}
	kept := "{name: a, class: open, replicas: 5, " + override("memory", "6Gi") + "}"
	s.Expect(update("v1.34.3", kept+", {name: b, class: open}")).To(Succeed(), "scaling, and a new group")
	s.Expect(update("v1.35.0", "{name: a, class: open}")).To(Succeed(), "coming into line")
	s.Expect(update("v1.34.4", kept)).To(MatchError(ContainSubstring("does not support")))
	s.Expect(update("v1.34.3", strings.Replace(kept, "6Gi", "7Gi", 1))).To(MatchError(ContainSubstring("fixes memory")))
	s.Expect(update("v1.34.3", strings.Replace(kept, "name: a", "name: b", 1))).To(MatchError(ContainSubstring("fixes memory")))
	s.Expect(update("v1.34.3", strings.Replace(kept, "open, replicas: 5", "fixed, replicas: 2", 1))).To(MatchError(ContainSubstring("fixes memory")))
	s.Expect(env.Client.Delete(t.Context(), cluster)).To(Succeed())

	moved := clusterWith(s.namespace, old)
	moved.Spec.ControlPlaneRef = clusterv1.ContractVersionedObjectReference{APIGroup: "controlplane.cluster.x-k8s.io", Kind: "OmniControlPlane", Name: "web"}
	tenant := s.tenant()
	s.Eventually(func() error { return tenant.Create(t.Context(), moved.DeepCopy()) }, "3m").Should(MatchError(ContainSubstring("does not support")))
	s.Expect(env.Client.Create(t.Context(), moved)).To(Succeed(), "an administrator's move")
}

// tenant may create Clusters, and nothing else.
func (s site) tenant() client.Client {
	name := metav1.ObjectMeta{Namespace: s.namespace, Name: "tenant"}
	s.Expect(env.Client.Create(s.t.Context(), &rbacv1.Role{ObjectMeta: name, Rules: []rbacv1.PolicyRule{
		{APIGroups: []string{clusterv1.GroupVersion.Group}, Resources: []string{"clusters"}, Verbs: []string{"create"}},
	}})).To(Succeed())
	s.Expect(env.Client.Create(s.t.Context(), &rbacv1.RoleBinding{
		ObjectMeta: name, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: name.Name}, Subjects: []rbacv1.Subject{{Kind: "User", Name: "alice"}},
	})).To(Succeed())
	config := rest.CopyConfig(env.Config)
	config.Impersonate.UserName = "alice"
	c, err := client.New(config, client.Options{Scheme: env.Scheme})
	s.Expect(err).NotTo(HaveOccurred())
	return c
}

func TestAnImmutableValueCannotBeRemoved(t *testing.T) {
	s := newSite(t, lab(t, "type: map", "type: map, immutable: true"))
	cluster := clusterWith(s.namespace, labTopology(t, groups("{name: a, class: open, "+override("nodeLabels", "{a: b}")+"}")))
	s.Expect(env.Client.Create(t.Context(), cluster)).To(Succeed())
	update := func(entries string) error {
		changed := cluster.DeepCopy()
		changed.Spec.Topology = labTopology(t, groups(entries))
		return env.Client.Update(t.Context(), changed, client.DryRunAll)
	}
	refusal := MatchError(HaveSuffix("nodeLabels cannot be changed, so it cannot be removed from the node group a"))
	s.Expect(update("{name: a, class: open}")).To(refusal)
	s.Expect(update("{name: a, class: fixed, replicas: 2}")).To(refusal, "along with the flavour")
	s.Expect(update("{name: a, class: open, replicas: 2, " + override("nodeLabels", "{a: b}") + "}")).To(Succeed())
	s.Expect(update("{name: b, class: open}")).To(Succeed(), "along with the group")
}
