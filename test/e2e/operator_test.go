package e2e_test

import (
	"context"
	"runtime"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	operatorv1 "sigs.k8s.io/cluster-api-operator/api/v1alpha2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/release"
	"github.com/omnebula/omnebula/test/e2e/framework"
)

// All versions run the same program, so these specs show what the operator's steps do to a cluster, not what new code would.
var _ = Describe("The Cluster API Operator, under a running cluster", Ordered, func() {
	size := framework.Size{ControlPlane: 1, Workers: 1}
	var (
		cluster   *framework.Cluster
		installed *installation
		next      []release.Provider
		objects   map[string]types.UID
		holdings  framework.Holdings
		calls     framework.CallCounter
	)

	expectUntouched := func(ctx context.Context) {
		GinkgoHelper()
		cluster.WaitAvailable(ctx, size)
		Expect(uidsIn(ctx, cluster.Namespace)).To(Equal(objects))
		Expect(box.Holdings(ctx)).To(Equal(holdings))
		Expect(calls.Writes(ctx)).To(BeEmpty())
	}

	BeforeAll(func(ctx SpecContext) {
		cluster = box.CreateCluster(ctx, "operated", size)
		cliUser{cluster}.awaitRecord(ctx)
		installed = takeOverInstallation(ctx, cluster.Namespace)
		next = ourProviders("v0.1.1")
		objects, holdings, calls = uidsIn(ctx, cluster.Namespace), box.Holdings(ctx), box.CountCalls(ctx)
	})

	It("applies a configSecret, spec.manager and the whole patch library to core and to each provider", func(ctx SpecContext) {
		for _, p := range installed.providers {
			installed.sync(ctx, p, fromConfigMap)
			installed.waitCustomised(ctx, p)
		}
		expectUntouched(ctx)
	})

	It("runs managers that trust the private CA and keep to their namespace", func(ctx SpecContext) {
		if runtime.GOOS != "linux" {
			Skip("Go reads SSL_CERT_DIR on Linux, as in the image, but not on macOS")
		}
		elsewhere := connectionWithoutCA(ctx, cluster, box.NewNamespace(ctx, "elsewhere"))
		watched := connectionWithoutCA(ctx, cluster, cluster.Namespace)
		Eventually(ctx, box.Condition(watched, clusterv1.ReadyCondition)).Should(framework.BeTrueCondition())
		Expect(box.Condition(elsewhere, clusterv1.ReadyCondition)(ctx)).To(BeZero())
	})

	It("upgrades the providers one at a time from ConfigMaps, and the patches hold", func(ctx SpecContext) {
		for _, p := range next {
			installed.sync(ctx, p, fromConfigMap)
			installed.waitCustomised(ctx, p)
			expectUntouched(ctx)
		}
	})

	It("rolls a patch version back", func(ctx SpecContext) {
		for _, p := range ourProviders(release.DefaultVersion) {
			installed.sync(ctx, p, fromConfigMap)
			installed.waitCustomised(ctx, p)
			expectUntouched(ctx)
		}
	})

	// The operator leaves ProviderInstalled false after this, even once the upgrade has gone through. Hence its place before the deletion.
	It("stops an upgrade whose image patch still names the old version, and leaves the manager running", func(ctx SpecContext) {
		p := next[0]
		object := providerObject(p, fromConfigMap)
		running := box.WaitInstalled(ctx, object)
		box.Sync(ctx, installed.library.applyTo(customised(p, fromConfigMap), release.DefaultVersion))
		Eventually(ctx, box.InstallProblem(object)).Should(framework.BeBlockedBy(operatorv1.ComponentsPatchErrorReason, "test", "image"))
		Expect(box.Deployments(ctx, object.GetNamespace())).To(ConsistOf(And(HaveField("UID", running.UID), HaveField("Spec", running.Spec))))
	})

	It("keeps every object when the provider objects are deleted", func(ctx SpecContext) {
		uninstall(ctx, installed.providers)
		expectUntouched(ctx)
	})

	It("installs from an OCI registry once the configSecret has its password", func(ctx SpecContext) {
		fromRegistry, core := installed.registry.Fetch(), installed.providers[0]
		for _, p := range installed.providers {
			installed.registry.Publish(ctx, p)
		}
		box.Sync(ctx, installed.settings(core, "wrong"))
		installed.sync(ctx, core, fromRegistry)
		Eventually(ctx, box.InstallProblem(providerObject(core, fromRegistry))).Should(framework.BeBlockedBy(operatorv1.ComponentsFetchErrorReason, "401"))

		box.Sync(ctx, installed.settings(core, installed.registry.Password))
		for _, p := range installed.providers {
			installed.sync(ctx, p, fromRegistry)
		}
		for _, p := range installed.providers {
			installed.waitCustomised(ctx, p)
		}
		expectUntouched(ctx)
	})

	It("upgrades from the registry, and the patches hold", func(ctx SpecContext) {
		for _, p := range next {
			installed.registry.Publish(ctx, p)
			installed.sync(ctx, p, installed.registry.Fetch())
			installed.waitCustomised(ctx, p)
		}
		Consistently(ctx, calls.Writes).Should(BeEmpty())
		expectUntouched(ctx)
	})

	It("leaves providers that still own the cluster", func(ctx SpecContext) {
		cluster.Delete(ctx)
		box.ExpectNothingLeft(ctx)
	})
})

func uidsIn(ctx context.Context, namespace string) map[string]types.UID {
	GinkgoHelper()
	uids := map[string]types.UID{}
	for _, object := range box.Objects(ctx, namespace) {
		uids[object.GetKind()+"/"+object.GetName()] = object.GetUID()
	}
	return uids
}

// connectionWithoutCA copies a cluster's OmniConnection, all but the CA, to a namespace.
func connectionWithoutCA(ctx context.Context, cluster *framework.Cluster, namespace string) *controlplanev1.OmniConnection {
	GinkgoHelper()
	original := &controlplanev1.OmniConnection{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: cluster.Name}}
	Expect(box.Exists(ctx, original)).To(BeTrue())
	connection := &controlplanev1.OmniConnection{
		TypeMeta:   metav1.TypeMeta{APIVersion: controlplanev1.GroupVersion.String(), Kind: "OmniConnection"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "without-ca"},
		Spec:       original.Spec,
	}
	connection.Spec.CA = ""
	manifest := framework.ManifestOf(connection)
	box.Sync(ctx, manifest)
	DeferCleanup(box.Delete, manifest)
	return connection
}
