package pods

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	operatorv1 "sigs.k8s.io/cluster-api-operator/api/v1alpha2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
)

const patience = 4 * time.Minute

func newG(t *testing.T) Gomega {
	g := NewWithT(t)
	g.SetDefaultEventuallyTimeout(patience)
	g.SetDefaultEventuallyPollingInterval(500 * time.Millisecond)
	return g
}

func newScheme(g Gomega) *runtime.Scheme {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(
		clientgoscheme.AddToScheme, operatorv1.AddToScheme, clusterv1.AddToScheme, infrav1.AddToScheme, controlplanev1.AddToScheme, addonsv1.AddToScheme)
	g.Expect(builder.AddToScheme(scheme)).To(Succeed())
	return scheme
}

type conditioned interface {
	client.Object
	conditions.Getter
}

// awaitCondition reads an object until its condition is true.
func (n node) awaitCondition(t *testing.T, object conditioned, condition string) {
	t.Helper()
	newG(t).Eventually(func() ([]metav1.Condition, error) {
		err := n.client.Get(t.Context(), client.ObjectKeyFromObject(object), object)
		return object.GetConditions(), err
	}).Should(ContainElement(And(HaveField("Type", condition), HaveField("Status", metav1.ConditionTrue))),
		"%T %s", object, object.GetName())
}

// awaitPods waits until a namespace has exactly count pods, all ready.
func (n node) awaitPods(t *testing.T, namespace string, count int) []corev1.Pod {
	t.Helper()
	var list corev1.PodList
	newG(t).Eventually(func(g Gomega) {
		g.Expect(n.client.List(t.Context(), &list, client.InNamespace(namespace))).To(Succeed())
		g.Expect(list.Items).To(HaveLen(count), "pods in %s", namespace)
		for _, pod := range list.Items {
			g.Expect(pod.DeletionTimestamp).To(BeNil())
			g.Expect(slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
				return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
			})).To(BeTrue(), "pod %s is not ready", pod.Name)
		}
	}).Should(Succeed())
	return list.Items
}

// leader returns the name of the pod that holds a namespace's only Lease, or "".
func (n node) leader(ctx context.Context, namespace string) (string, error) {
	var leases coordinationv1.LeaseList
	if err := n.client.List(ctx, &leases, client.InNamespace(namespace)); err != nil {
		return "", err
	}
	if len(leases.Items) != 1 || leases.Items[0].Spec.HolderIdentity == nil {
		return "", fmt.Errorf("%s has %d Leases, or one without a holder", namespace, len(leases.Items))
	}
	pod, _, _ := strings.Cut(*leases.Items[0].Spec.HolderIdentity, "_")
	return pod, nil
}

// processOf returns the folder in /proc of a pod's program.
func processOf(g Gomega, pod corev1.Pod) string {
	id := strings.TrimPrefix(pod.Status.ContainerStatuses[0].ContainerID, "containerd://")
	pid, err := os.ReadFile(filepath.Join("/run/containerd/io.containerd.runtime.v2.task/k8s.io", id, "init.pid"))
	g.Expect(err).NotTo(HaveOccurred())
	return filepath.Join("/proc", string(pid))
}

// describeOnFailure prints what a person would look at first.
func (n node) describeOnFailure(t *testing.T) {
	t.Cleanup(func() {
		if t.Failed() {
			output, err := exec.Command("kubectl", "--kubeconfig="+n.KubeconfigPath(), "--cache-dir=/run/kubectl",
				"get", "nodes,deployments,pods,events", "--all-namespaces").CombinedOutput()
			t.Logf("kubectl get (error: %v):\n%s", err, output)
		}
	})
}

func probeMetrics() (string, error) {
	response, err := http.Get("http://127.0.0.1:10255/metrics/probes")
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	metrics, err := io.ReadAll(response.Body)
	return string(metrics), err
}
