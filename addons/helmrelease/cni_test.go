package helmrelease

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/chart/charttest"
	"github.com/omnebula/omnebula/internal/programs"
	"github.com/omnebula/omnebula/internal/workload/workloadtest"
)

var cni = charttest.Chart{Name: "cni", Version: "1.0.0", Files: map[string]string{"templates/all.yaml": `
{{- range $kind := .Values.kinds }}
---
apiVersion: apps/v1
kind: {{ $kind }}
metadata: {name: {{ $.Release.Name }}}
spec:
  selector: {matchLabels: {app: {{ $.Release.Name }}, kind: {{ $kind }}}}
  template:
    metadata: {labels: {app: {{ $.Release.Name }}, kind: {{ $kind }}}}
    spec: {hostNetwork: true, tolerations: [{operator: Exists}], containers: [{name: cni, image: cni}]}
{{- end }}`}}

// runControllers gives a server Kubernetes' own workload controllers, whose status Helm's wait reads.
func (r *rig) runControllers(server *workloadtest.Server) {
	kubernetes, err := programs.FindKubernetes()
	r.Expect(err).NotTo(HaveOccurred())
	kubeconfig := filepath.Join(r.t.TempDir(), "kubeconfig")
	r.Expect(os.WriteFile(kubeconfig, server.Kubeconfig, 0o600)).To(Succeed())
	command := exec.CommandContext(r.t.Context(), kubernetes.ControllerManager, "--kubeconfig="+kubeconfig,
		"--controllers=daemonset,deployment,replicaset", "--leader-elect=false", "--secure-port=0")
	r.Expect(command.Start()).To(Succeed())
	r.t.Cleanup(func() { _ = command.Wait() })
}

func TestACNIIsInstalledBeforeAnyNodeIsReady(t *testing.T) {
	r := newRig(t)
	west := workloadtest.Start(t, env.Cluster, "west")
	west.AddCluster(t, env.Client, r.namespace, "west", nil)
	r.runControllers(west)
	chart := r.repository.Publish(t, cni)
	inWest := func(spec *addonsv1.ClusterHelmReleaseSpec) { spec.ClusterRef.Name, spec.Chart = "west", chart }

	// With no Node at all, a DaemonSet has all the Pods that it wants.
	r.await(r.release("agent", inWest, inline(`{"kinds": ["DaemonSet"]}`)), ready)

	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: r.namespace}}
	node.Spec.Taints = []corev1.Taint{{Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoSchedule}}
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionFalse}}
	r.Expect(west.Client.Create(t.Context(), node)).To(Succeed())
	t.Cleanup(func() { _ = west.Client.Delete(context.Background(), node) })
	release := r.release("full", inWest, inline(`{"kinds": ["DaemonSet", "Deployment"]}`))
	pods := &corev1.PodList{}
	r.Eventually(func() ([]corev1.Pod, error) {
		err := west.Client.List(t.Context(), pods, client.InNamespace(r.namespace), client.MatchingLabels{"app": "full"})
		return pods.Items, err
	}).Should(HaveLen(2))
	r.await(release, addonsv1.InstallingReason)

	// The test plays the scheduler and the kubelet. The Node stays NotReady throughout.
	for _, pod := range pods.Items {
		binding := &corev1.Binding{ObjectMeta: r.meta(pod.Name), Target: corev1.ObjectReference{Kind: "Node", Name: node.Name}}
		r.Expect(west.Client.SubResource("binding").Create(t.Context(), &pod, binding)).To(Succeed())
		running := `{"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}`
		r.Expect(west.Client.Status().Patch(t.Context(), &pod, client.RawPatch(types.MergePatchType, []byte(running)))).To(Succeed())
	}
	r.await(release, ready)
	agents := &appsv1.DaemonSet{ObjectMeta: r.meta("full")}
	r.Expect(west.Client.Get(t.Context(), client.ObjectKeyFromObject(agents), agents)).To(Succeed())
	r.Expect(agents.Status.NumberReady).To(BeEquivalentTo(1))
	r.Expect(release.Status.Cluster("west").Release.Revision).To(BeEquivalentTo(1))
}
