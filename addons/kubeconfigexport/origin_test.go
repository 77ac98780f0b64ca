package kubeconfigexport_test

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/omnebula/omnebula/addons"
	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/provider"
	omnisim "github.com/omnebula/omnebula/internal/sandbox/omni"
	"github.com/omnebula/omnebula/internal/testenv"
)

func TestNamesWhatIsMissing(t *testing.T) {
	t.Parallel()
	r := newRig(t, env, omnisim.Options{})
	r.startController()
	r.manageConnections()
	r.create(r.export)
	r.awaitUnready(addonsv1.ClusterNotFoundReason)

	r.cluster.Spec.ControlPlaneRef.Kind = "KubeadmControlPlane"
	r.create(r.cluster)
	r.awaitUnready(addonsv1.NotAnOmniClusterReason)
	r.patch(r.cluster, "spec: {controlPlaneRef: {kind: OmniControlPlane}}")
	r.awaitUnready(addonsv1.ControlPlaneUnavailableReason + ": OmniControlPlane prod-cp does not exist")

	r.controlPlane.Labels[clusterv1.ClusterNameLabel] = "other"
	r.create(r.controlPlane)
	r.skip(time.Second)
	r.awaitUnready(addonsv1.ControlPlaneUnavailableReason + ": OmniControlPlane prod-cp does not belong to Cluster prod")
	r.patch(r.controlPlane, "metadata: {labels: {cluster.x-k8s.io/cluster-name: prod}}")
	r.awaitUnready(shared.ConnectionNotFoundReason)
	r.create(r.credential, r.connection)
	r.awaitUnready(addonsv1.ControlPlaneUnavailableReason + ": waiting for")

	r.createInOmni("omnebula/v1/someone-else")
	r.awaitUnready(addonsv1.ForeignOmniClusterReason)
	r.awaitGone(r.target())
	r.Expect(r.tokens()).To(BeZero())

	r.deleteInOmni()
	r.createInOmni(r.mark())
	r.awaitReady()
}

func TestNoTokenForAClusterThatChangedHandsUnseen(t *testing.T) {
	r := exportingRig(t)
	before := r.secret()
	r.omni.StallWatches()
	r.deleteInOmni()
	r.createInOmni("omnebula/v1/someone-else")
	r.skip(13 * time.Hour)
	r.awaitUnready(addonsv1.TokenRenewalFailedReason + ": Omni issued no token: cluster in-omni no longer carries")
	r.Expect(r.tokens()).To(Equal(1))
	r.Expect(r.secret()).To(Equal(before))
}

func TestProviderRunsWithoutTheControlPlaneProvider(t *testing.T) {
	t.Parallel()
	bare, err := testenv.Start(context.Background(), addons.AddToScheme)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { _ = bare.Stop() })
	r := newRig(t, bare, omnisim.Options{})
	var removed []*apiextensionsv1.CustomResourceDefinition
	for _, plural := range []string{"omnicontrolplanetemplates", "omnicontrolplanes", "omniconnections"} {
		crd := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: plural + ".controlplane.cluster.x-k8s.io"}}
		r.must(r.refresh(crd))
		removed = append(removed, &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: crd.Name}, Spec: *crd.Spec.DeepCopy()})
		r.delete(crd)
		r.awaitGone(crd)
	}
	r.awaitServed(0)

	bare.StartManager(t, func(ctx context.Context, mgr ctrl.Manager) error { return addons.Setup(ctx, mgr, provider.Options{}) }, r.namespace)
	sync := &addonsv1.ClusterSecretSync{ObjectMeta: r.meta("other-kind")}
	sync.Spec.ClusterRef.Name, sync.Spec.SourceSecretRef.Name = "prod", "source"
	sync.Spec.TargetSecretRef = addonsv1.SecretCopy{Name: "copy", Namespace: "default"}
	r.create(r.cluster, r.export, sync)
	r.Eventually(func() (bool, error) {
		err := r.refresh(sync)
		return conditions.Has(sync, clusterv1.ReadyCondition), err
	}).Should(BeTrue())
	r.awaitUnready(addonsv1.ControlPlaneUnavailableReason + ": this management cluster has no kind OmniControlPlane")

	for _, crd := range removed {
		r.create(crd)
	}
	r.awaitServed(len(removed))
	r.create(r.credential, r.connection, r.controlPlane)
	r.createInOmni(r.mark())
	r.manageConnections()
	r.awaitReady()
}

// awaitServed waits until discovery lists that many of the control-plane provider's kinds.
func (r *rig) awaitServed(kinds int) {
	r.t.Helper()
	server, err := discovery.NewDiscoveryClientForConfig(r.env.Config)
	r.must(err)
	r.Eventually(func() (served int, err error) {
		lists, err := server.ServerPreferredResources()
		for _, list := range lists {
			if list.GroupVersion == controlplanev1.GroupVersion.String() {
				served += len(list.APIResources)
			}
		}
		return served, err
	}).Should(Equal(kinds))
}
