package omnitemplate

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cosi-project/runtime/pkg/resource"
	. "github.com/onsi/gomega"
	"github.com/siderolabs/omni/client/api/omni/specs"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/cluster-api/util/labels/format"
	"sigs.k8s.io/yaml"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/omni"
)

const (
	namespaceObject = "{apiVersion: v1, kind: Namespace, metadata: {name: a}}"
	jobObject       = "{apiVersion: batch/v1, kind: Job, spec: {template: {spec: {containers: [{name: a, image: a}]}}}}"
)

// sampleWith returns the sample with settings, written as YAML, on top.
func sampleWith(t *testing.T, format string, args ...any) Cluster {
	t.Helper()
	cluster := sample()
	cluster.Settings.Patches = nil
	NewWithT(t).Expect(yaml.UnmarshalStrict(fmt.Appendf(nil, format, args...), &cluster.Settings)).To(Succeed())
	return cluster
}

func TestAPoolFindsItsSet(t *testing.T) {
	long := strings.Repeat("x", 70)
	entries := []controlplanev1.WorkerSet{{Name: "md-0"}, {Name: "gpu", OmniName: "accelerated"}, {Name: "plain"}, {Name: long, OmniName: "long"}}
	for pool, set := range map[Pool]string{
		{}:                                         "workers",
		{Deployment: "other"}:                      "workers_other",
		{Deployment: "md-0"}:                       "workers_md-0",
		{Deployment: "a-x", Topology: "gpu"}:       "accelerated",
		{Deployment: "a-x", Topology: "plain"}:     "workers_a-x",
		{Deployment: "md-0", Topology: "gpu"}:      "workers_md-0",
		{Deployment: "other", MachineSet: "gpu"}:   "workers_other",
		{MachineSet: "gpu"}:                        "accelerated",
		{MachineSet: "plain"}:                      "workers_plain",
		{MachineSet: "other"}:                      "workers",
		{MachineSet: format.MustFormatValue(long)}: "long",
	} {
		NewWithT(t).Expect(pool.Set(entries)).To(Equal(set), "%+v", pool)
	}
}

func TestAMemberKeepsItsPoolsSettingsWhenTheSetIsRenamed(t *testing.T) {
	cluster := sampleWith(t, "workerSets: [{name: md-0, omniName: new, deleteStrategy: {rolling: {maxParallelism: 2}}}]")
	cluster.Nodes[1].Pool = cluster.Pools[0]
	actual := synced(t, cluster)
	for _, id := range []string{"team_prod-new", "team_prod-workers_md-0"} {
		spec := omni.Get[*omnires.MachineSet](actual, id).TypedSpec().Value
		NewWithT(t).Expect(spec.DeleteStrategy).To(Equal(specs.MachineSetSpec_Rolling))
		NewWithT(t).Expect(omnires.GetParallelism(spec.DeleteStrategy, spec.DeleteStrategyConfig, -1)).To(Equal(2))
	}
}

func TestAddingAManifestLeavesTheOthersAlone(t *testing.T) {
	g := NewWithT(t)
	manifest := func(name string) string { return "{name: " + name + ", mode: full, inline: " + namespaceObject + "}" }
	one, two := sampleWith(t, "manifests: [%s]", manifest("cni")), sampleWith(t, "manifests: [%s, %s]", manifest("a"), manifest("cni"))
	g.Expect(describe(owner.Diff(resourcesOf(t, two), synced(t, one)).Changes)).To(ConsistOf("create KubernetesManifestGroup 200-cluster-team_prod.a"))
	g.Expect(describe(owner.Diff(resourcesOf(t, one), synced(t, two)).Changes)).To(ConsistOf("remove KubernetesManifestGroup 200-cluster-team_prod.a"))
	actual := synced(t, two)
	slices.Reverse(two.Settings.Manifests)
	g.Expect(owner.Diff(resourcesOf(t, two), actual).Changes).To(BeEmpty())
}

func TestAHealthChecksIDCanNameAJob(t *testing.T) {
	g := NewWithT(t)
	name := strings.Repeat("a", 63)
	g.Expect(validation.IsDNS1123Label("omni-healthcheck-" + healthCheckID("Team_prod", name))).To(BeEmpty())
	g.Expect(healthCheckID("a", name)).NotTo(Or(Equal(healthCheckID("b", name)), Equal(healthCheckID("a", name[1:]))))
}

func TestAnIDKeepsTheTextAsItIs(t *testing.T) {
	const text = "---\r\nmachine:\r\n    nodeLabels: {a: b}"
	actual := synced(t, sampleWith(t, "patches: [{name: a, id: 500-old, inline: %q}, {name: b, id: 500-bom, inline: %q}]", text, "\ufeff# note\n---\n"+labels))
	NewWithT(t).Expect(dataOf(t, actual, "500-old")).To(Equal(text))
	NewWithT(t).Expect(dataOf(t, actual, "500-bom")).To(ContainSubstring(labels))
}

func TestOnlyOurOwnKeysAreTakenOff(t *testing.T) {
	locked := sampleWith(t, "{labels: {'a,b': x}, annotations: {note: x}}")
	locked.Nodes[1].Config.Locked = true
	for name, test := range map[string]struct {
		before     Cluster
		byHand     string
		stayLocked bool
	}{
		"our lock goes":          {locked, "by-hand", false},
		"a hand-made lock stays": {sample(), omnires.MachineLocked, true},
		"a version lock stays":   {locked, VersionLockAnnotation, true},
	} {
		t.Run(name, func(t *testing.T) {
			g, actual := NewWithT(t), synced(t, test.before)
			node := func() *resource.Metadata { return actual.Get(omnires.MachineSetNodeType, secondID).Metadata() }
			cluster := func() *resource.Metadata { return actual.Get(omnires.ClusterType, owner.Cluster).Metadata() }
			node().Annotations().Set(test.byHand, "")
			cluster().Labels().Set("a", "by hand")

			apply(actual, owner.Diff(resourcesOf(t, sample()), actual).Changes)
			_, isLocked := node().Annotations().Get(omnires.MachineLocked)
			g.Expect(isLocked).To(Equal(test.stayLocked))
			g.Expect(node().Annotations().Raw()).To(HaveKey(test.byHand))
			g.Expect(cluster().Labels().Keys()).To(ConsistOf("a", OwnerLabel))
			g.Expect(cluster().Annotations().Keys()).To(ConsistOf(omnires.ResourceManagedByClusterTemplates))
		})
	}
}

func TestBadSettingsAreRefusedWithTheirCause(t *testing.T) {
	const fromSecret = "valueFrom: {secretKeyRef: {name: s, key: %s}}"
	values := Values{
		{SecretKind, "s"}:    {"patch": hostname + "---\nmachine: {hunter2: hunter2}\n", "yaml": "a: *hunter2\n", "empty": "\r\n", "username": "u"},
		{ConfigMapKind, "c"}: {"patch": "machine: {nodeLables: {}}"},
	}
	for settings, cause := range map[string]string{
		"patches: [{name: a}]": "patch a: it needs its content either inline or in valueFrom",
		"patches: [{name: a, inline: {}, valueFrom: {configMapKeyRef: {name: c, key: patch}}}]":                      "either inline or in valueFrom",
		"patches: [{name: a, valueFrom: {configMapKeyRef: {name: c, key: patch}}}]":                                  "key patch of ConfigMap c: .*nodeLables",
		"patches: [{name: a, valueFrom: {configMapKeyRef: {name: s, key: patch}}}]":                                  "ConfigMap s does not exist",
		"patches: [{name: a, " + fmt.Sprintf(fromSecret, "patch") + "}]":                                             "key patch of Secret s: document 2: it is not valid",
		"patches: [{name: a, " + fmt.Sprintf(fromSecret, "empty") + "}]":                                             "it is empty",
		"controlPlaneSet: {patches: [{name: a, " + fmt.Sprintf(fromSecret, "k") + "}]}":                              "controlPlaneSet: patch a: Secret s has no key k",
		"manifests: [{name: a, mode: full, " + fmt.Sprintf(fromSecret, "yaml") + "}]":                                "manifest a: key yaml of Secret s: document 1: it is not valid",
		"healthChecks: [{name: a, " + fmt.Sprintf(fromSecret, "yaml") + "}]":                                         "health check a: key yaml of Secret s: it is not valid",
		"manifests: [{name: a, mode: full, inline: [" + namespaceObject + ", {kind: Pod}]}]":                         "document 2: it needs apiVersion, kind and metadata.name",
		"manifests: [{name: a, mode: full, inline: '" + namespaceObject + "'}]":                                      "document 1: error loading JSON",
		"healthChecks: [{name: a, job: " + namespaceObject + "}]":                                                    "one batch/v1 Job",
		"healthChecks: [{name: a, job: [" + jobObject + ", " + jobObject + "]}]":                                     "one batch/v1 Job",
		"labels: {omnebula.cluster.x-k8s.io/owner: x}":                                                               "reserved prefix",
		`workerSets: [{name: md-0, annotations: {a: "b\n"}}]`:                                                        "worker set md-0: .*line break",
		"workerSets: [{name: a, omniName: x}, {name: b, omniName: x}]":                                               "a and b have the same omniName",
		"oidc: {issuerURL: 'https://a', clientID: a, ca: text}":                                                      "oidc.ca: it holds no PEM certificate",
		"registryMirrors: [{registry: a, endpoints: ['https://a:b']}]":                                               "is not a URL",
		"registryMirrors: [{registry: a, endpoints: ['https://a'], credentialsSecretRef: {name: s}}]":                "Secret s has no key password",
		"{talos: {version: v1.8.4}, registryMirrors: [{registry: a, endpoints: ['https://a'], skipFallback: true}]}": "needs Talos 1.9",
	} {
		t.Run(cause, func(t *testing.T) {
			g, cluster := NewWithT(t), sampleWith(t, "%s", settings)
			cluster.Values = values
			_, err := Render(cluster)
			g.Expect(err).To(MatchError(And(MatchRegexp(cause), Not(ContainSubstring("hunter2")))))
			g.Expect(IsMissing(err)).To(Equal(strings.Contains(cause, "does not exist") || strings.Contains(cause, "has no key")))
		})
	}
}

func TestASourceReadsTheSameHoweverItWasSaved(t *testing.T) {
	const object = "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: a\n"
	render := func(save func(string) string) (Template, error) {
		cluster := sampleWith(t, `{patches: [{name: a, valueFrom: {secretKeyRef: {name: s, key: patch}}}],
			manifests: [{name: a, mode: full, valueFrom: {secretKeyRef: {name: s, key: object}}}]}`)
		cluster.Values = Values{{SecretKind, "s"}: {"patch": save(both), "object": save(object)}}
		return Render(cluster)
	}
	clean, err := render(func(text string) string { return text })
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	NewWithT(t).Expect(render(strings.TrimSpace)).To(Equal(clean))
	NewWithT(t).Expect(render(func(text string) string {
		return "\ufeff" + strings.ReplaceAll("---\n"+text+"---\n", "\n", "\r\n")
	})).To(Equal(clean))
}
