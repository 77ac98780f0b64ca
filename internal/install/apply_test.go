package install_test

import (
	"context"
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	operatorv1 "sigs.k8s.io/cluster-api-operator/api/v1alpha2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/internal/install"
	"github.com/omnebula/omnebula/internal/localcluster"
	"github.com/omnebula/omnebula/internal/release"
)

var coreKey = types.NamespacedName{Namespace: "capi-system", Name: "capi-controller-manager"}

const customized = `
apiVersion: operator.cluster.x-k8s.io/v1alpha2
kind: BootstrapProvider
metadata: {name: omnebula, namespace: omnebula-bootstrap-system}
spec:
  configSecret: {name: variables, namespace: settings}
  additionalManifests: {name: extra}
  patches:
    - target: {kind: Deployment}
      patch: |
        - op: add
          path: /spec/template/spec/containers/0/env/-
          value: {name: GREETING, valueFrom: {configMapKeyRef: {name: greeting, key: text}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: variables, namespace: settings}, stringData: {COLOUR: teal}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: greeting, namespace: omnebula-bootstrap-system}, data: {text: hello}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: extra, namespace: omnebula-bootstrap-system}
data:
  manifests: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: paint}
    data: {colour: "${COLOUR}", literal: "$${KEPT}"}
`

func customizedPlan(t *testing.T) install.Plan {
	t.Helper()
	plan, rest, err := planWith(t, install.Options{}).WithProviders(parse(t, customized))
	NewWithT(t).Expect(rest, err).To(BeEmpty())
	plan.Providers = plan.Providers[:2] // Core and the bootstrap provider will do.
	return plan
}

func expectCustomized(t *testing.T, c client.Client) {
	t.Helper()
	g := NewWithT(t)
	var paint corev1.ConfigMap
	g.Expect(c.Get(t.Context(), client.ObjectKey{Namespace: "omnebula-bootstrap-system", Name: "paint"}, &paint)).To(Succeed())
	g.Expect(paint.Data).To(Equal(map[string]string{"colour": "teal", "literal": "${KEPT}"}))
	var list appsv1.DeploymentList
	g.Expect(c.List(t.Context(), &list, client.InNamespace(paint.Namespace))).To(Succeed())
	g.Expect(list.Items).To(ConsistOf(HaveField("Spec.Template.Spec.Containers", ConsistOf(HaveField("Env", ContainElement(HaveField("Name", "GREETING")))))))
	g.Expect(c.Get(t.Context(), client.ObjectKey{Namespace: paint.Namespace, Name: "greeting"}, &paint)).To(Succeed())
}

// expectWebhooks does not wait: only core's webhook knows that a Cluster with a topology needs a valid version.
func expectWebhooks(t *testing.T, c client.Client) {
	t.Helper()
	invalid := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{
		"topology": map[string]any{"classRef": map[string]any{"name": "any"}, "version": "latest"},
	}}}
	invalid.SetGroupVersionKind(clusterv1.GroupVersion.WithKind("Cluster"))
	invalid.SetNamespace("default")
	invalid.SetName("invalid")
	NewWithT(t).Expect(c.Create(t.Context(), invalid)).To(MatchError(ContainSubstring("must be a valid semantic version")))
}

func generations(t *testing.T, c client.Client) map[string]int64 {
	t.Helper()
	var list appsv1.DeploymentList
	NewWithT(t).Expect(c.List(t.Context(), &list)).To(Succeed())
	found := map[string]int64{}
	for _, deployment := range list.Items {
		found[deployment.Name] = deployment.Generation
	}
	return found
}

func throughJSON(t *testing.T, plan install.Plan) (restored install.Plan) {
	t.Helper()
	data, err := json.Marshal(plan)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	NewWithT(t).Expect(json.Unmarshal(data, &restored)).To(Succeed())
	return restored
}

func TestCertManagerIsInstalledOnceAndNeedsNoWorker(t *testing.T) {
	g, ctx := NewWithT(t), bounded(t)
	target, c := startCluster(t, true)
	plan := planWith(t, install.Options{CertManager: writeFile(t, string(localcluster.CertManager("v1.0.0")))})
	applyUntil := func(wait string) {
		interrupted, interrupt := context.WithCancel(ctx)
		defer interrupt()
		g.Expect(plan.Apply(interrupted, target, func(what string) {
			if strings.HasPrefix(what, wait) {
				interrupt()
			}
		})).To(MatchError(context.Canceled))
	}
	deployments := func() []appsv1.Deployment {
		var list appsv1.DeploymentList
		g.Expect(c.List(ctx, &list)).To(Succeed())
		return list.Items
	}
	from := func(prefix string) OmegaMatcher {
		return And(HaveLen(3), HaveEach(HaveField("Spec.Template.Spec.Containers", ConsistOf(HaveField("Image", HavePrefix(prefix))))))
	}

	applyUntil("cert-manager: the Deployment")
	g.Expect(deployments()).To(And(from("quay.io/"), HaveEach(HaveField("Spec.Template.Spec.Tolerations", ConsistOf(HaveField("Key", "node-role.kubernetes.io/control-plane"))))))

	plan.Options.Mirrors = map[string]string{"quay.io": "mirror.example.com"}
	applyUntil("cert-manager: the Deployment")
	g.Expect(deployments()).To(from("mirror.example.com/"), "an installation that never worked can be mended")

	for _, deployment := range deployments() {
		deployment.Status = appsv1.DeploymentStatus{ObservedGeneration: deployment.Generation, Replicas: 1, UpdatedReplicas: 1, ReadyReplicas: 1, AvailableReplicas: 1}
		g.Expect(c.Status().Update(ctx, &deployment)).To(Succeed())
	}
	applyUntil("the Cluster API Operator")
	plan.Options = install.Options{CertManager: filepath.Join(t.TempDir(), "absent")}
	applyUntil("the Cluster API Operator")
	g.Expect(deployments()).To(from("mirror.example.com/"))
}

// The installation goes from one cluster to the next, so that each kind is written once and read once.
func TestAnInstallationIsRepeatedFromClusterToCluster(t *testing.T) {
	var fromClusterctl install.Plan
	if !t.Run("as clusterctl installs", func(t *testing.T) {
		g, ctx := NewWithT(t), bounded(t)
		target, c := startCluster(t, false)
		_, err := install.Read(ctx, target, install.Options{})
		g.Expect(err).To(MatchError(install.ErrNoProviders))

		first := planWith(t, install.Options{}).WithoutOperator()
		kubeadm, err := release.KubeadmBootstrap(ctx)
		g.Expect(err).NotTo(HaveOccurred())
		first.Providers = first.Providers[:1]
		g.Expect(first.AddRelease(kubeadm)).To(Succeed())
		g.Expect(first.Apply(ctx, target, logTo(t))).To(Succeed())
		expectWebhooks(t, c)

		before := generations(t, c)
		g.Expect(customizedPlan(t).Apply(ctx, target, logTo(t))).To(Succeed())
		expectCustomized(t, c)
		g.Expect(generations(t, c)).To(And(HaveLen(3), HaveKeyWithValue(coreKey.Name, before[coreKey.Name])), "core stays, and no operator comes")

		fromClusterctl, err = install.Read(ctx, target, install.Options{})
		g.Expect(fromClusterctl.Providers, err).To(HaveLen(3))
		g.Expect(fromClusterctl.Secrets).To(BeEmpty(), "each cluster issues its own certificates")

		g.Expect(install.WithPodUID(ctx, c)).To(HaveLen(2))
		g.Expect(install.EnsureNoPodUID(ctx, target, logTo(t))).To(Succeed())
		g.Expect(install.WithPodUID(ctx, c)).To(BeEmpty())
		expectWebhooks(t, c)
	}) {
		return
	}

	t.Run("with the operator", func(t *testing.T) {
		g, ctx := NewWithT(t), bounded(t)
		target, c := startCluster(t, false)
		plan := throughJSON(t, fromClusterctl)
		interrupted, interrupt := context.WithCancel(ctx)
		defer interrupt()
		g.Expect(plan.Apply(interrupted, target, func(what string) {
			if strings.HasPrefix(what, "BootstrapProvider") {
				interrupt()
			}
		})).To(MatchError(context.Canceled))
		g.Expect(plan.Apply(ctx, target, logTo(t))).To(Succeed())
		expectWebhooks(t, c)
		expectCustomized(t, c)
		var inventory clusterctlv1.ProviderList
		g.Expect(c.List(ctx, &inventory)).To(Succeed())
		g.Expect(inventory.Items).To(And(HaveLen(3), ContainElement(And(HaveField("Name", "bootstrap-kubeadm"), HaveField("Version", release.CoreVersion)))))

		before := generations(t, c)
		other := planWith(t, install.Options{Registry: "other.example.com"})
		other.Providers = other.Providers[:2]
		g.Expect(other.Apply(ctx, target, logTo(t))).To(Succeed())
		g.Expect(generations(t, c)).To(Equal(before), "what is installed stays")

		g.Expect(install.WithPodUID(ctx, c)).To(ContainElement(coreKey))
		g.Expect(install.EnsureNoPodUID(ctx, target, logTo(t))).To(Succeed())
		g.Expect(install.WithPodUID(ctx, c)).To(BeEmpty())
		expectWebhooks(t, c)

		again, err := install.Read(ctx, target, install.Options{})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(again.Providers[0].Spec.Patches).To(ConsistOf(HaveField("Target", &operatorv1.PatchSelector{Kind: "Deployment", Name: coreKey.Name})))
		g.Expect(again.ConfigMaps).To(ConsistOf(HaveField("Name", "greeting")))
		selfManaged, err := again.SelfManaged()
		g.Expect(selfManaged.Providers, err).To(Equal(again.Providers), "the patch is not added twice")
	})
}
