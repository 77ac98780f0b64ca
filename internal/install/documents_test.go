package install_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	operatorv1 "sigs.k8s.io/cluster-api-operator/api/v1alpha2"
	"sigs.k8s.io/yaml"

	"github.com/omnebula/omnebula"
	"github.com/omnebula/omnebula/internal/install"
	"github.com/omnebula/omnebula/internal/release"
)

const core = "apiVersion: operator.cluster.x-k8s.io/v1alpha2\nkind: CoreProvider\nmetadata: {name: cluster-api}\n"

func podOf(g Gomega, plan install.Plan, i int) corev1.PodSpec {
	deployments, err := plan.Deployments(plan.Providers[i])
	g.Expect(deployments, err).To(HaveLen(1))
	return deployments[0].Spec.Template.Spec
}

func TestAProviderObjectReplacesTheDefault(t *testing.T) {
	g, original := NewWithT(t), planWith(t, install.Options{})
	plan, rest, err := original.WithProviders(parse(t, core+`spec: {manager: {featureGates: {MachinePool: false}}}
---
{apiVersion: operator.cluster.x-k8s.io/v1alpha2, kind: IPAMProvider, metadata: {name: in-cluster, namespace: team}, spec: {configSecret: {name: shared}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: shared, namespace: team}}
---
{apiVersion: v1, kind: Secret, metadata: {name: omni, namespace: team}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: private-ca, namespace: capi-system}}
---
{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: prod, namespace: team}}
`))
	g.Expect(rest, err).To(HaveExactElements(HaveField("Name", "shared"), HaveField("Name", "omni"), HaveField("Name", "prod")))
	g.Expect(plan.Secrets).To(ConsistOf(HaveField("Name", "shared")))
	g.Expect(plan.ConfigMaps).To(ConsistOf(HaveField("Name", "private-ca")))
	g.Expect(plan.Providers).To(HaveLen(len(original.Providers) + 1))
	g.Expect(plan.Providers[0]).To(And(
		HaveField("Namespace", "capi-system"), HaveField("Spec.Version", release.CoreVersion), HaveField("Manifests", original.Providers[0].Manifests),
		HaveField("Spec.Manager.FeatureGates", map[string]bool{"ClusterTopology": true, "MachinePool": false}),
	))
	g.Expect(plan.WithoutOperator().Operator).NotTo(BeEmpty(), "only the operator can download a provider")
	g.Expect(original.Providers[0].Spec.Manager.FeatureGates).To(HaveLen(1))
}

func TestTheFilesOfAReleaseAreTakenWhole(t *testing.T) {
	g := NewWithT(t)
	providers, err := release.Providers(release.Options{Version: "v0.1.9", Image: "example.com/manager"})
	g.Expect(err).NotTo(HaveOccurred())
	objects, err := release.OperatorObjects(providers, release.Fetch{Form: release.FetchSelector})
	g.Expect(err).NotTo(HaveOccurred())
	text, err := release.Manifest(objects)
	g.Expect(err).NotTo(HaveOccurred())
	plan, rest, err := planWith(t, install.Options{Registry: "harbor.example.com/team"}).WithProviders(parse(t, string(text)))
	g.Expect(rest, err).To(BeEmpty())
	g.Expect(podOf(g, plan, 1).Containers[0].Image).To(Equal("harbor.example.com/team/manager:v0.1.9"))
}

func TestBadProviderObjectsAreRefused(t *testing.T) {
	plan := planWith(t, install.Options{})
	for want, text := range map[string]string{
		`cluster.yaml:4.*unknown field "spec.patchs"`: core + "spec: {patchs: []}",
		"given twice":                                core + "---\n" + core,
		"Secret capi-system/absent, is missing":      core + "spec: {configSecret: {name: absent}}",
		"ConfigMap capi-system/absent, is missing":   core + "spec: {additionalManifests: {name: absent}}",
		"hold no ConfigMap in capi-system":           core + "spec: {fetchConfig: {selector: {matchLabels: {a: b}}}}",
		`patches\[0\]: it does not fit Deployment`:   core + `spec: {patches: [{target: {kind: Deployment}, patch: "[{op: remove, path: /spec/absent}]"}]}`,
		"which the operator refuses":                 core + `spec: {patches: [{patch: "{}"}], manifestPatches: ["kind: Service"]}`,
		"not one of the providers":                   "{apiVersion: operator.cluster.x-k8s.io/v1alpha1, kind: CoreProvider}",
		"needs metadata.name and metadata.namespace": "{apiVersion: operator.cluster.x-k8s.io/v1alpha2, kind: AddonProvider, metadata: {name: helm}}",
	} {
		NewWithT(t).Expect(plan.WithProviders(parse(t, text))).Error().To(MatchError(MatchRegexp(want)))
	}
}

func TestSelfManagedAddsTheShippedPatchToCoreAlone(t *testing.T) {
	g, original := NewWithT(t), planWith(t, install.Options{})
	var shipped []struct{ Value *operatorv1.Patch }
	text, err := omnebula.Assets.ReadFile("config/patches/no-pod-uid.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(yaml.Unmarshal(text, &shipped)).To(Succeed())

	plan, err := original.SelfManaged()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(plan.Providers[0].Spec.Patches).To(Equal([]*operatorv1.Patch{shipped[0].Value}))
	g.Expect(plan.Providers[1:]).To(Equal(original.Providers[1:]))
	g.Expect(original.Providers[0].Spec.Patches).To(BeEmpty())

	// The operator moves a variable that spec.deployment sets to the end.
	plan.Providers[0].Spec.Deployment = &operatorv1.DeploymentSpec{Containers: []operatorv1.ContainerSpec{{Name: "manager", Env: []corev1.EnvVar{{Name: "POD_NAME"}}}}}
	g.Expect(plan.Deployments(plan.Providers[0])).Error().To(MatchError(ContainSubstring("test failed")))
}

func TestSelfManagedRemovesOnlyPodUIDWhereverItIs(t *testing.T) {
	g, random := NewWithT(t), rand.New(rand.NewPCG(6, 6))
	original := planWith(t, install.Options{})
	original.Providers = slices.Clone(original.Providers[1:2])
	for range 10 {
		var env []corev1.EnvVar
		for range random.IntN(5) {
			env = append(env, corev1.EnvVar{Name: []string{"POD_UID", "POD_NAME", "POD_UIDS"}[random.IntN(3)], Value: fmt.Sprint(len(env))})
		}
		patch, err := yaml.Marshal(map[string]any{"kind": "Deployment", "spec": map[string]any{"template": map[string]any{"spec": map[string]any{
			"containers":  []corev1.Container{{Name: "sidecar", Env: env}, {Name: "manager", Env: env}},
			"tolerations": []corev1.Toleration{{Key: "dedicated"}, {Key: "node-role.kubernetes.io/control-plane", Effect: "NoExecute"}}[:random.IntN(3)],
		}}}})
		g.Expect(err).NotTo(HaveOccurred())
		original.Providers[0].Spec.ManifestPatches = []string{string(patch)}

		plan, err := original.SelfManaged()
		g.Expect(err).NotTo(HaveOccurred())
		pod := podOf(g, plan, 0)
		want := slices.DeleteFunc(env, func(variable corev1.EnvVar) bool { return variable.Name == "POD_UID" })
		g.Expect(pod.Containers).To(And(HaveLen(2), HaveEach(HaveField("Env", HaveExactElements(want)))))
		g.Expect(pod.Tolerations).To(ContainElement(corev1.Toleration{Key: "node-role.kubernetes.io/control-plane", Operator: "Exists", Effect: "NoSchedule"}))
		g.Expect(plan.SelfManaged()).To(Equal(plan))
	}
}
