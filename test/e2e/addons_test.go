package e2e_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/sandbox"
	"github.com/omnebula/omnebula/test/e2e/framework"
)

var _ = Describe("Add-ons", Ordered, func() {
	var (
		size              = framework.Size{ControlPlane: 1}
		f                 *addonFixtures
		namespace, tenant string
		other             *framework.ManagementCluster
		shared, dedicated *framework.Cluster
		// inShared and inDedicated look into the workload clusters.
		inShared, inDedicated *framework.Sandbox
		settled               footprint
	)

	omnebula := func(ctx context.Context, in *framework.Sandbox, args ...string) (string, error) {
		return framework.Command{Program: box.Env.Program("omnebula"), Environ: in.Env.Environ(), Args: append(args,
			"--namespace", namespace, "--state-dir", GinkgoT().TempDir(), "--timeout", framework.Patience.String(), "--yes",
		)}.Run(ctx)
	}
	objectsIn := func(ctx context.Context, management *framework.Sandbox) (names []string) {
		for _, o := range slices.Concat(management.Objects(ctx, namespace), management.Objects(ctx, tenant)) {
			names = append(names, o.GetKind()+" "+o.GetName())
		}
		return slices.Sorted(slices.Values(names))
	}
	// look waits first: a move drops the status, so Ready means that this management cluster has compared everything.
	look := func(ctx context.Context, management *framework.Sandbox) footprint {
		GinkgoHelper()
		expectReady(ctx, management, f.release, f.sync, f.export, f.plan, f.database, f.cache)
		Eventually(ctx, func() string { management.Exists(ctx, f.release); return f.release.Status.Summary }).Should(Equal("2/2"))
		return footprint{
			Objects: objectsIn(ctx, management), Shared: installedIn(ctx, inShared), Dedicated: installedIn(ctx, inDedicated), BackEnds: box.Holdings(ctx),
			Kubeconfig: secretData(ctx, management, namespace, "auditor"),
			Passwords:  secretData(ctx, management, tenant, f.database.Status.PasswordSecretName),
		}
	}
	expectUnchangedIn := func(ctx context.Context, to *framework.Sandbox) {
		GinkgoHelper()
		shared.In(to).WaitAvailable(ctx, size)
		dedicated.In(to).WaitAvailable(ctx, size)
		Expect(look(ctx, to)).To(BeComparableTo(settled))
	}
	greeterIn := func(ctx context.Context, workload *framework.Sandbox) map[string]string {
		greeter := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "greeter", Name: "greeter"}}
		workload.Exists(ctx, greeter)
		return greeter.Data
	}
	remove := func(ctx context.Context, objects ...client.Object) {
		GinkgoHelper()
		for _, object := range objects {
			Expect(client.IgnoreNotFound(box.Client.Delete(ctx, object))).To(Succeed())
		}
		for _, object := range objects {
			Eventually(ctx, box.Exists).WithArguments(object).Should(BeFalse(), "%T %s", object, object.GetName())
		}
	}

	BeforeAll(func(ctx SpecContext) {
		shared = box.NewCluster(ctx, "shared", size)
		namespace, tenant = shared.Namespace, box.NewNamespace(ctx, "tenant")
		f = newAddonFixtures(shared, tenant)
		DeferCleanup(box.Delete, append(f.deliveries, f.cachePlan...))
		// The Cluster goes too, as the operator and the charts may have stopped by then.
		DeferCleanup(func(ctx context.Context) { remove(ctx, shared.Object(), f.cache, f.database, f.plan) })

		By("applying everything before there is a cluster")
		Expect(box.Apply(ctx, slices.Concat(f.deliveries, f.cachePlan, shared.Manifest))).To(Succeed())
		for _, object := range []client.Object{f.plan, f.database, f.cache} {
			Expect(box.Client.Create(ctx, object)).To(Succeed())
		}
		other = box.NewManagementCluster(ctx)
		other.Init(ctx)
		shared.WaitAvailable(ctx, size)
		inShared = box.Through(shared.WriteKubeconfig(ctx))
		runOperator(inShared.Kubeconfig())
	})

	It("brings one of each kind to a cluster", func(ctx SpecContext) {
		expectReady(ctx, box, f.release, f.sync, f.export, f.plan, f.database)
		Expect(greeterIn(ctx, inShared)).To(Equal(map[string]string{"version": "1.0.0", "values": `{"greeting":"hello"}`}))
		Expect(secretData(ctx, inShared, "pulling", "charts")).To(Equal(secretData(ctx, box, namespace, "charts")))

		exported := filepath.Join(GinkgoT().TempDir(), "kubeconfig")
		Expect(os.WriteFile(exported, secretData(ctx, box, namespace, "auditor")["kubeconfig"], 0o600)).To(Succeed())
		Expect(box.Through(exported).Kubectl(ctx, "", "get", "secrets")).Error().To(MatchError(ContainSubstring(`User "auditor" cannot list`)))

		status := f.database.Status
		Expect(status.ClusterName).To(Equal(shared.Name))
		Expect(status.Endpoints).To(ConsistOf(HaveField("Host", HaveSuffix(".db.example.com"))))
		Expect(secretData(ctx, inShared, status.Namespace, "credentials")).To(Equal(secretData(ctx, box, tenant, status.PasswordSecretName)))
	})

	It("gives an instance a cluster of its own from a ClusterClass, which selectors pick too", func(ctx SpecContext) {
		expectReady(ctx, box, f.cache)
		dedicated = box.Cluster(namespace, f.cache.Status.ClusterName)
		Expect(dedicated.Name).NotTo(Equal(shared.Name))
		dedicated.WaitAvailable(ctx, size)
		inDedicated = box.Through(dedicated.WriteKubeconfig(ctx))

		settled = look(ctx, box)
		Expect(settled.Dedicated).To(And(
			HaveKey("Secret greeter/sh.helm.release.v1.greeter.v1"),
			HaveKey(MatchRegexp(`^Secret %s/sh\.helm\.release\.v1\..*\.v1$`, f.cache.Status.Namespace)),
		))
	})

	It("is unchanged by clusterctl move, though the tenant's namespace follows later", func(ctx SpecContext) {
		Expect(box.Clusterctl(ctx, nil, "move", "--namespace", namespace, "--to-kubeconfig", other.Kubeconfig())).Error().NotTo(HaveOccurred())
		Eventually(ctx, box.Condition(f.database, clusterv1.ReadyCondition)).Should(framework.BeBlockedBy(addonsv1.RecordUnavailableReason))
		expectReady(ctx, other.Sandbox, f.plan, f.cache)
		Expect(box.Clusterctl(ctx, nil, "move", "--namespace", tenant, "--to-kubeconfig", other.Kubeconfig())).Error().NotTo(HaveOccurred())
		expectUnchangedIn(ctx, other.Sandbox)
		Expect(objectsIn(ctx, box)).To(BeEmpty())
	})

	It("is unchanged by omnebula pivot, one cluster at a time", func(ctx SpecContext) {
		Expect(omnebula(ctx, other.Sandbox, "pivot", shared.Name, "--to", box.Kubeconfig())).To(ContainSubstring("is in namespace " + tenant))
		expectReady(ctx, box, f.release, f.database)
		expectReady(ctx, other.Sandbox, f.release, f.cache)
		Expect(other.Objects(ctx, tenant)).To(BeEmpty())

		Expect(omnebula(ctx, other.Sandbox, "pivot", "--to", box.Kubeconfig())).Error().NotTo(HaveOccurred())
		expectUnchangedIn(ctx, box)
		// The source needed these to give up its own hold on the image.
		Eventually(ctx, objectsIn).WithArguments(other.Sandbox).Should(ConsistOf("OpenNebulaConnection shared", "Secret shared-opennebula"))
		Expect(other.Local.Stop()).To(Succeed())
	})

	It("serves one cluster while the other is dead, and lets the dead one be deleted", func(ctx SpecContext) {
		vm := box.VMOf(ctx, &dedicated.Machines(ctx)[0])
		box.Inject(ctx, sandbox.ChangeVM{Action: sandbox.PowerOffVM, VM: strconv.Itoa(vm.ID)})
		Eventually(ctx, inDedicated.Client.List).WithArguments(&corev1.NamespaceList{}).ShouldNot(Succeed())

		box.Edit(ctx, f.release, func() { f.release.Spec.Chart.Version = "2.0.0" })
		Eventually(ctx, greeterIn).WithArguments(inShared).Should(HaveKeyWithValue("version", "2.0.0"))
		Eventually(ctx, box.Condition(f.release, clusterv1.ReadyCondition)).Should(framework.BeBlockedBy(addonsv1.ClusterUnreachableReason, dedicated.Name))

		remove(ctx, f.cache)
		Expect(box.Exists(ctx, dedicated.Object())).To(BeFalse())
		expectReady(ctx, box, f.release)
	})

	It("takes out of a cluster what a deleted object made", func(ctx SpecContext) {
		instanceNamespace := f.database.Status.Namespace
		remove(ctx, f.database, f.export, f.sync)
		Expect(installedIn(ctx, inShared)).NotTo(Or(HaveKey(ContainSubstring(instanceNamespace)), HaveKey("Secret pulling/charts")))
		Eventually(ctx, box.Exists).WithArguments(shared.Secret("auditor")).Should(BeFalse())
	})

	It("does not hold up the deletion of a cluster that has add-ons", func(ctx SpecContext) {
		f.database = &addonsv1.ServiceInstance{
			ObjectMeta: metav1.ObjectMeta{Namespace: tenant, Name: "late"}, Spec: addonsv1.ServiceInstanceSpec{Plan: f.database.Spec.Plan},
		}
		Expect(box.Client.Create(ctx, f.database)).To(Succeed())
		expectReady(ctx, box, f.database)

		Expect(omnebula(ctx, box, "delete", "cluster", shared.Name)).To(ContainSubstring("is deleted"))
		box.ExpectNothingLeft(ctx)
		remove(ctx, f.database, f.plan, f.release)
		Eventually(ctx, func() []addonsv1.ClusterHelmRelease {
			releases := &addonsv1.ClusterHelmReleaseList{}
			Expect(box.Client.List(ctx, releases, client.InNamespace(namespace))).To(Succeed())
			return releases.Items
		}).Should(BeEmpty(), "the operator's release goes with its cluster")
	})
})

// footprint is all that a move must leave as it is.
type footprint struct {
	Objects               []string
	Shared, Dedicated     map[string]string
	Kubeconfig, Passwords map[string][]byte
	BackEnds              framework.Holdings
}
