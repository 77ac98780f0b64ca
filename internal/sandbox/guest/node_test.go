package guest_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/siderolabs/omni/client/pkg/client/management"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	"github.com/siderolabs/omni/client/pkg/omni/resources/siderolink"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/omnebula/omnebula/internal/localcluster"
	"github.com/omnebula/omnebula/internal/sandbox/guest"
	"github.com/omnebula/omnebula/internal/sandbox/omni/omnitest"
)

// oneAPIServer serves a test's only cluster.
type oneAPIServer struct{ config *rest.Config }

func (s oneAPIServer) Start(context.Context, string) (*rest.Config, error) { return s.config, nil }
func (oneAPIServer) Stop(string) error                                     { return nil }

// startCluster makes a cluster without a CNI on a real API server, from the machines "cp", "w1" and "w2".
func startCluster(t *testing.T) *rig {
	t.Helper()
	local, err := localcluster.Start(t.Context(), localcluster.Options{Dir: t.TempDir(), Bare: true})
	must(t, err)
	t.Cleanup(func() { must(t, local.Stop()) })
	r := newRig(t, oneAPIServer{local.RESTConfig()})

	// The IDs sort against the order of the scopes, which must win.
	controlPlane, workers := omnitest.NewControlPlane("c"), omnitest.NewWorkers("c")
	ofSet := omnitest.NewPatch("c", "2", "machine: {nodeLabels: {scope: set}}")
	ofSet.Metadata().Labels().Set(omnires.LabelMachineSet, workers.Metadata().ID())
	ofMachine := omnitest.NewPatch("c", "1", "machine: {nodeLabels: {scope: machine}, kubelet: {extraConfig: {providerID: 'one://7'}}}")
	ofMachine.Metadata().Labels().Set(omnires.LabelClusterMachine, "w1")
	r.create(omnitest.NewCluster("c"), controlPlane, workers, ofSet, ofMachine,
		omnitest.NewPatch("c", "3", "{machine: {nodeLabels: {scope: cluster}}, cluster: {network: {cni: {name: none}}}}"),
		omnitest.NewPatch("c", "trust", guest.TrustDocument(r.omni.CA())))
	for name, set := range map[string]*omnires.MachineSet{"cp": controlPlane, "w1": workers, "w2": workers} {
		r.fleet.Boot(name, name, r.userData)
		r.create(omnires.NewMachineSetNode(name, set))
	}
	return r
}

// throughProxy returns a client of the cluster whose user is in one group.
func (r *rig) throughProxy(group string) kubernetes.Interface {
	r.Helper()
	omnitest.Await[*omnires.ClusterUUID](r, r.omni.State(), "c")
	client := omnitest.Connect(r, r.omni.Endpoint(), r.omni.ServiceAccountKey(), r.omni.CA())
	kubeconfig, err := client.Management.WithCluster("c").Kubeconfig(r.Context(), management.WithServiceAccount(time.Hour, "test", group))
	must(r, err)
	config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	must(r, err)
	config.CAData, config.QPS = r.omni.CA(), -1
	return kubernetes.NewForConfigOrDie(config)
}

func awaitNode(t *testing.T, client kubernetes.Interface, name string, ready corev1.ConditionStatus, taints ...string) (node *corev1.Node) {
	t.Helper()
	omnitest.Eventually(t, func() (err error) {
		if node, err = client.CoreV1().Nodes().Get(t.Context(), name, metav1.GetOptions{}); err != nil {
			return err
		}
		if !slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == corev1.NodeReady && c.Status == ready }) ||
			!slices.EqualFunc(node.Spec.Taints, taints, func(taint corev1.Taint, key string) bool { return taint.Key == key }) {
			return fmt.Errorf("node %s has conditions %v and taints %v", name, node.Status.Conditions, node.Spec.Taints)
		}
		return nil
	})
	return node
}

func awaitNotFound[T any](t *testing.T, get func(context.Context, string, metav1.GetOptions) (T, error), name string) {
	t.Helper()
	omnitest.Eventually(t, func() error {
		if _, err := get(t.Context(), name, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
			return errors.Join(fmt.Errorf("%s is not gone", name), err)
		}
		return nil
	})
}

func TestNodes(t *testing.T) {
	const controlPlaneRole = "node-role.kubernetes.io/control-plane"
	r := startCluster(t)
	client := r.throughProxy("system:masters")
	nodes, pods := client.CoreV1().Nodes(), client.CoreV1().Pods(metav1.NamespaceSystem)
	podSpec := corev1.PodSpec{Containers: []corev1.Container{{Name: "c", Image: "i"}}}

	t.Log("Nodes follow their patches, and are not Ready without a CNI.")
	cp := awaitNode(t, client, "cp", corev1.ConditionFalse, controlPlaneRole, corev1.TaintNodeNotReady)
	w1 := awaitNode(t, client, "w1", corev1.ConditionFalse, corev1.TaintNodeNotReady)
	w2 := awaitNode(t, client, "w2", corev1.ConditionFalse, corev1.TaintNodeNotReady)
	got := []string{cp.Labels["scope"], w2.Labels["scope"], w1.Labels["scope"], w1.Spec.ProviderID, w2.Spec.ProviderID, w1.Status.NodeInfo.KubeletVersion}
	if want := []string{"cluster", "set", "machine", "one://7", "", "v1.34.3"}; !slices.Equal(got, want) || !metav1.HasLabel(cp.ObjectMeta, controlPlaneRole) {
		t.Errorf("got %q, want %q; labels of the control plane: %v", got, want, cp.Labels)
	}
	if _, err := r.throughProxy("nobody").CoreV1().Nodes().List(t.Context(), metav1.ListOptions{}); !apierrors.IsForbidden(err) {
		t.Errorf("a user without rights: %v", err)
	}

	t.Log("A CNI makes them Ready.")
	labels := map[string]string{"app": "cilium"}
	_, err := client.AppsV1().DaemonSets(metav1.NamespaceSystem).Create(t.Context(), &appsv1.DaemonSet{
		ObjectMeta: metav1.ObjectMeta{Name: "cilium"},
		Spec: appsv1.DaemonSetSpec{
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: podSpec},
		},
	}, metav1.CreateOptions{})
	must(t, err)
	awaitNode(t, client, "cp", corev1.ConditionTrue, controlPlaneRole)
	omnitest.Await(t, r.omni.State(), "c", func(s *omnires.ClusterStatus) bool { return s.TypedSpec().Value.Ready })

	t.Log("A hung guest's Node is Unknown, and its Pods stay until it is back.")
	must(t, r.fleet.SetHung("w1", true))
	awaitNode(t, client, "w1", corev1.ConditionUnknown, corev1.TaintNodeUnreachable)
	for _, podSpec.NodeName = range []string{"w1", "w2"} {
		_, err := pods.Create(t.Context(), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "on-" + podSpec.NodeName}, Spec: podSpec}, metav1.CreateOptions{})
		must(t, err)
		must(t, pods.Delete(t.Context(), "on-"+podSpec.NodeName, metav1.DeleteOptions{}))
	}
	awaitNotFound(t, pods.Get, "on-w2")
	_, err = pods.Get(t.Context(), "on-w1", metav1.GetOptions{})
	must(t, err)
	must(t, r.fleet.SetHung("w1", false))
	awaitNode(t, client, "w1", corev1.ConditionTrue)
	awaitNotFound(t, pods.Get, "on-w1")

	t.Log("Omni deletes the Node after a wipe, and after the teardown of a dead machine's Link.")
	r.teardown(omnires.NewMachineSetNode("w1", omnitest.NewWorkers("c")))
	awaitNotFound(t, nodes.Get, "w1")
	r.fleet.PowerOff("w2")
	awaitNode(t, client, "w2", corev1.ConditionUnknown, corev1.TaintNodeUnreachable)
	r.teardown(siderolink.NewLink("w2", nil))
	awaitNotFound(t, nodes.Get, "w2")
}
