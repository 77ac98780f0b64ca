package kubeconfigexport_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/url"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/omnebula/omnebula/addons/kubeconfigexport"
	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/omnitemplate"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/provider"
	omnisim "github.com/omnebula/omnebula/internal/sandbox/omni"
	"github.com/omnebula/omnebula/internal/sandbox/omni/omnitest"
	"github.com/omnebula/omnebula/internal/testenv"
)

const omniCluster = "in-omni"

var env *testenv.Environment

func TestMain(m *testing.M) {
	// The tests mostly wait, so the number of processors is too low a default.
	_ = flag.Set("test.parallel", "6")
	os.Exit(testenv.Run(m, &env, addonsv1.AddToScheme, controlplanev1.AddToScheme))
}

// skewedClock runs with the real one, by which Omni dates its tokens, until a test moves it on.
type skewedClock struct{ ahead atomic.Int64 }

func (c *skewedClock) Now() time.Time                  { return time.Now().Add(time.Duration(c.ahead.Load())) }
func (c *skewedClock) Since(t time.Time) time.Duration { return c.Now().Sub(t) }

// rig is a namespace with the Cluster "prod" and an Omni of its own. The test plays the control-plane controller.
type rig struct {
	*WithT
	t         *testing.T
	env       *testenv.Environment
	namespace string
	omni      *omnisim.Server
	clock     *skewedClock

	credential   *corev1.Secret
	connection   *controlplanev1.OmniConnection
	cluster      *clusterv1.Cluster
	controlPlane *controlplanev1.OmniControlPlane
	export       *addonsv1.KubeconfigExport
}

// newRig describes the objects, and creates none.
func newRig(t *testing.T, env *testenv.Environment, options omnisim.Options) *rig {
	r := &rig{WithT: NewWithT(t), t: t, env: env, namespace: env.Namespace(t), clock: &skewedClock{}}
	r.SetDefaultEventuallyTimeout(3 * time.Minute)
	r.SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	var err error
	r.omni, err = omnisim.Start(t.Context(), options)
	r.must(err)
	t.Cleanup(r.omni.Close)

	r.credential = &corev1.Secret{ObjectMeta: r.meta("omni"), StringData: map[string]string{"serviceAccountKey": r.omni.ServiceAccountKey()}}
	r.connection = &controlplanev1.OmniConnection{ObjectMeta: r.meta("omni")}
	r.connection.Spec.Endpoint, r.connection.Spec.CA, r.connection.Spec.SecretRef.Name = r.omni.Endpoint(), string(r.omni.CA()), "omni"
	r.cluster = &clusterv1.Cluster{ObjectMeta: r.meta("prod")}
	r.cluster.Spec.ControlPlaneRef = clusterv1.ContractVersionedObjectReference{APIGroup: controlplanev1.GroupVersion.Group, Kind: controlplanev1.OmniControlPlaneKind, Name: "prod-cp"}
	r.describeControlPlane()
	r.export = r.newExport("ci", "ci-access")
	return r
}

func (r *rig) describeControlPlane() {
	r.controlPlane = &controlplanev1.OmniControlPlane{ObjectMeta: r.meta("prod-cp")}
	r.controlPlane.Labels = map[string]string{clusterv1.ClusterNameLabel: "prod"}
	spec := &r.controlPlane.Spec
	spec.ConnectionRef.Name, spec.Version, spec.Talos.Version = "omni", "v"+omnitest.KubernetesVersion, "v"+omnitest.TalosVersion
	spec.MachineTemplate.Spec.InfrastructureRef = clusterv1.ContractVersionedObjectReference{APIGroup: "example.com", Kind: "Template", Name: "vm"}
	spec.OwnerID, spec.OmniClusterName = ownership.NewID(), omniCluster
	proxy, err := url.Parse(r.omni.ProxyURL())
	r.must(err)
	port, err := strconv.Atoi(proxy.Port())
	r.must(err)
	spec.ControlPlaneEndpoint = clusterv1.APIEndpoint{Host: proxy.Hostname(), Port: int32(port)}
}

func (r *rig) newExport(name, secret string) *addonsv1.KubeconfigExport {
	export := &addonsv1.KubeconfigExport{ObjectMeta: r.meta(name)}
	export.Spec.ClusterRef.Name, export.Spec.TargetSecretRef.Name = "prod", secret
	export.Spec.ServiceAccount = addonsv1.TokenIdentity{User: "robot", Groups: []addonsv1.SubjectName{"deployers", "auditors"}}
	return export
}

// clusterRig has the cluster and the running controller, but no export yet.
func clusterRig(t *testing.T) *rig {
	t.Parallel()
	r := newRig(t, env, omnisim.Options{})
	r.createCluster()
	r.startController()
	return r
}

// exportingRig has an export that is ready.
func exportingRig(t *testing.T) *rig {
	r := clusterRig(t)
	r.create(r.export)
	r.awaitReady()
	return r
}

func (r *rig) createCluster() {
	r.create(r.credential, r.connection, r.cluster, r.controlPlane)
	r.createInOmni(r.mark())
	r.manageConnections()
}

func (r *rig) mark() string { return ownership.Mark(r.controlPlane, r.controlPlane.Spec.OwnerID) }

func (r *rig) createInOmni(mark string) {
	cluster := omnitest.NewCluster(omniCluster)
	cluster.Metadata().Labels().Set(omnitemplate.OwnerLabel, mark)
	r.must(r.omni.State().Create(r.t.Context(), cluster))
}

func (r *rig) deleteInOmni() {
	_, err := r.omni.State().Teardown(r.t.Context(), omnitest.NewCluster(omniCluster).Metadata())
	r.must(err)
	omnitest.AwaitGone[*omnires.Cluster](r.t, r.omni.State(), omniCluster)
	omnitest.AwaitGone[*omnires.ClusterUUID](r.t, r.omni.State(), omniCluster)
}

// manageConnections pins and holds connections, as the control-plane provider does.
func (r *rig) manageConnections() {
	r.env.StartManager(r.t, func(_ context.Context, mgr ctrl.Manager) error {
		pool, err := connection.NewPool(mgr, omni.ConnectionKind(omni.KindOf[*omnires.Cluster]()))
		if err != nil {
			return err
		}
		newList := func() client.ObjectList { return &controlplanev1.OmniControlPlaneList{} }
		return errors.Join(pool.Manage(mgr), pool.Guard(mgr, &controlplanev1.OmniControlPlane{}, newList))
	}, r.namespace)
}

// startController runs the controller with the provider's role and no more.
func (r *rig) startController() (stop func()) {
	r.must(grantRole())
	limited := *env
	limited.Config = rest.CopyConfig(env.Config)
	limited.Config.Impersonate.UserName = "addons"
	return limited.StartManager(r.t, func(ctx context.Context, mgr ctrl.Manager) error {
		return kubeconfigexport.SetupWithClock(ctx, mgr, provider.Options{}, r.clock)
	}, r.namespace)
}

var grantRole = sync.OnceValue(func() error {
	manifest, err := os.ReadFile("../../config/addons/rbac/role.yaml")
	role := &rbacv1.ClusterRole{}
	if err = errors.Join(err, yaml.Unmarshal(manifest, role)); err != nil {
		return fmt.Errorf("reading the role: %w", err)
	}
	binding := &rbacv1.ClusterRoleBinding{
		ObjectMeta: role.ObjectMeta,
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: role.Name},
		Subjects:   []rbacv1.Subject{{Kind: "User", Name: "addons"}},
	}
	return errors.Join(env.Client.Create(context.Background(), role), env.Client.Create(context.Background(), binding))
})

func (r *rig) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: r.namespace, Name: name}
}
