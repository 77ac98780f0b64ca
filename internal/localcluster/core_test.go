package localcluster_test

import (
	"context"
	"testing"
	"time"

	"github.com/drone/envsubst/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/omnebula/omnebula/internal/localcluster"
	"github.com/omnebula/omnebula/internal/programs"
)

// upstreamManifest renders a module's kustomize tree and fills in its variables' defaults, as a release and clusterctl do.
func upstreamManifest(t *testing.T, module, tree string) []byte {
	t.Helper()
	g := NewWithT(t)
	dir, err := programs.ModuleDir(t.Context(), module)
	g.Expect(err).NotTo(HaveOccurred())
	resources, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), dir+"/"+tree)
	g.Expect(err).NotTo(HaveOccurred())
	rendered, err := resources.AsYaml()
	g.Expect(err).NotTo(HaveOccurred())
	manifest, err := envsubst.Eval(string(rendered), func(string) string { return "" })
	g.Expect(err).NotTo(HaveOccurred())
	return []byte(manifest)
}

func built(t *testing.T, name programs.Built) localcluster.Program {
	t.Helper()
	path, err := programs.Find(name)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return localcluster.Program{Path: path}
}

func TestClusterAPIRunsFromItsOwnManifests(t *testing.T) {
	g := newG(t)
	ctx, cancel := context.WithTimeout(t.Context(), 2*patience)
	defer cancel()
	core := upstreamManifest(t, programs.CoreModule, "core/config/default")

	began := time.Now()
	cluster := start(t, localcluster.Options{Dir: t.TempDir(), Images: map[string]localcluster.Program{
		"cluster-api-controller": built(t, programs.Core),
		"cluster-api-operator":   built(t, programs.Operator),
	}})
	t.Logf("control plane ready after %s", time.Since(began))
	g.Expect(cluster.Apply(ctx, core)).To(Succeed())
	t.Logf("core applied after %s", time.Since(began))
	g.Expect(cluster.WaitForDeployments(ctx)).To(Succeed())
	t.Logf("core ready after %s", time.Since(began))
	c := clientOf(t, cluster.APIServer)

	demo := &clusterv1.Cluster{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "demo"},
		Spec: clusterv1.ClusterSpec{InfrastructureRef: clusterv1.ContractVersionedObjectReference{
			APIGroup: "infrastructure.cluster.x-k8s.io", Kind: "AbsentCluster", Name: "demo",
		}},
	}
	key := client.ObjectKeyFromObject(demo)

	t.Run("its admission webhook refuses a bad Cluster", func(t *testing.T) {
		bad := demo.DeepCopy()
		bad.Spec.ClusterNetwork.Pods.CIDRBlocks = []string{"not-a-cidr"}
		newG(t).Expect(c.Create(ctx, bad)).To(MatchError(ContainSubstring("denied the request")))
	})

	t.Run("it reconciles under its own ServiceAccount", func(t *testing.T) {
		g := newG(t)
		g.Expect(c.Create(ctx, demo)).To(Succeed())
		g.Eventually(func() ([]string, error) {
			err := c.Get(ctx, key, demo)
			return demo.Finalizers, err
		}).Should(ContainElement(clusterv1.ClusterFinalizer))
	})

	t.Run("its conversion webhook answers again after a crash", func(t *testing.T) {
		g := newG(t)
		g.Expect(cluster.KillDeployment(client.ObjectKey{Namespace: "capi-system", Name: "capi-controller-manager"})).To(Succeed())
		g.Expect(cluster.WaitForDeployments(ctx)).To(Succeed())
		g.Expect(cluster.Apply(ctx, []byte(`
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachineHealthCheck
metadata: {name: demo}
spec: {clusterName: demo, selector: {matchLabels: {pool: a}}, nodeStartupTimeout: 2m}`))).To(Succeed())
		converted := &clusterv1.MachineHealthCheck{}
		g.Expect(c.Get(ctx, key, converted)).To(Succeed())
		g.Expect(converted.Spec.Checks.NodeStartupTimeoutSeconds).To(HaveValue(BeEquivalentTo(120)))
	})

	t.Run("owned objects are garbage-collected", func(t *testing.T) {
		g := newG(t)
		owner := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "owner"}}
		g.Expect(c.Create(ctx, owner)).To(Succeed())
		owned := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "owned", OwnerReferences: []metav1.OwnerReference{
			{APIVersion: "v1", Kind: "ConfigMap", Name: owner.Name, UID: owner.UID},
		}}}
		g.Expect(c.Create(ctx, owned)).To(Succeed())
		g.Expect(c.Delete(ctx, owner)).To(Succeed())
		g.Eventually(func() error { return c.Get(ctx, client.ObjectKeyFromObject(owned), owned) }).Should(MatchError(apierrors.IsNotFound, "IsNotFound"))
	})

	t.Run("the operator runs beside it and answers its webhook", func(t *testing.T) {
		g := newG(t)
		g.Expect(cluster.Apply(ctx, upstreamManifest(t, programs.OperatorModule, "config/default"))).To(Succeed())
		g.Expect(cluster.WaitForDeployments(ctx)).To(Succeed())
		provider := parse(t, `
apiVersion: operator.cluster.x-k8s.io/v1alpha2
kind: CoreProvider
metadata: {namespace: default, name: cluster-api}
spec: {configSecret: {name: variables}}`)
		// A dry run, or the operator would go and fetch the provider.
		g.Eventually(func(g Gomega) {
			defaulted := provider.DeepCopy()
			g.Expect(c.Create(ctx, defaulted, client.DryRunAll)).To(Succeed())
			g.Expect(defaulted.Object).To(HaveKeyWithValue("spec", HaveKeyWithValue("configSecret", HaveKeyWithValue("namespace", "default"))))
		}).Should(Succeed())
	})
}
