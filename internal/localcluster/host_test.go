package localcluster_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/internal/localcluster"
)

func TestExtraServerHostsDeployments(t *testing.T) {
	options := playedOptions(t)
	g, ctx, cluster := newG(t), t.Context(), start(t, options)
	server, err := cluster.StartAPIServer(ctx, "workload")
	g.Expect(err).NotTo(HaveOccurred())
	c := clientOf(t, server)
	hosted := app{t: t, client: c, key: client.ObjectKey{Namespace: "hosted", Name: "app"}}

	processes := func() ([]os.DirEntry, error) { return os.ReadDir(filepath.Join(options.Dir, "pids")) }
	addNode := func(name string) *corev1.Node {
		node := &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelOSStable: "linux"}},
			Status:     corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
		}
		g.Expect(c.Create(ctx, node)).To(Succeed())
		return node
	}
	var last selfReport
	expectRestartOn := func(node string) {
		t.Helper()
		g.Eventually(hosted.pods).Should(ConsistOf(And(
			HaveField("Spec.NodeName", node), HaveField("UID", Not(BeEquivalentTo(last.Env["POD_UID"]))),
			HaveField("Status.Conditions", ConsistOf(HaveField("Status", corev1.ConditionTrue))))))
		g.Expect(last.PID != 0 && alive(last.PID)).To(BeFalse(), "the old process lives")
		g.Expect(json.Unmarshal(hosted.get("/self"), &last)).To(Succeed())
		g.Expect(last.Env).To(HaveKeyWithValue("POD_UID", string(hosted.pods()[0].UID)))
	}

	t.Log("A Deployment that no local program stands for starts nothing.")
	g.Expect(server.Apply(ctx, []byte(strings.ReplaceAll(fmt.Sprintf(appManifest, "foreign"), "played", "other")))).To(Succeed())
	g.Consistently(processes).Should(HaveLen(3), "two API servers and one controller manager")

	t.Log("A Pod waits for a Node.")
	g.Expect(server.Apply(ctx, fmt.Appendf(nil, appManifest, "hosted"))).To(Succeed())
	g.Eventually(hosted.deployment).Should(HaveField("Status.Conditions", ConsistOf(HaveField("Message", "the cluster has no Node"))))
	a, b, d := addNode("a"), addNode("b"), addNode("d")
	expectRestartOn("a")
	g.Expect(os.ReadFile(last.Env["KUBECONFIG"])).To(ContainSubstring(server.RESTConfig().Host))

	t.Log("It leaves a Node that is drained, falls silent or goes, and starts again after a reboot.")
	a.Spec.Unschedulable = true
	g.Expect(c.Update(ctx, a)).To(Succeed())
	g.Expect(c.SubResource("eviction").Create(ctx, &hosted.pods()[0], &policyv1.Eviction{})).To(Succeed())
	expectRestartOn("b")
	b.Status.Conditions[0].Status = corev1.ConditionUnknown
	g.Expect(c.Status().Update(ctx, b)).To(Succeed())
	expectRestartOn("d")
	d.Status.NodeInfo.BootID = "second"
	g.Expect(c.Status().Update(ctx, d)).To(Succeed())
	expectRestartOn("d")
	addNode("e")
	g.Expect(c.Delete(ctx, d)).To(Succeed())
	expectRestartOn("e")

	t.Log("Certificates are issued once cert-manager is installed.")
	certificate := parse(t, `
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {namespace: default, name: serving}
spec: {secretName: serving, dnsNames: [serving.default.svc]}`)
	g.Expect(c.Create(ctx, certificate.DeepCopy())).To(MatchError(ContainSubstring("cert-manager.io")))
	g.Expect(server.Apply(ctx, localcluster.CertManager("v1.2.3"))).To(Succeed())
	g.Expect(c.Create(ctx, certificate)).To(Succeed())
	g.Eventually(func() error { return c.Get(ctx, client.ObjectKeyFromObject(certificate), &corev1.Secret{}) }).Should(Succeed())

	t.Log("Its processes end with the server, and the cluster carries on.")
	g.Expect(cluster.RemoveAPIServer(ctx, "workload")).To(Succeed())
	g.Expect(alive(last.PID)).To(BeFalse())
	g.Expect(processes()).To(HaveLen(2))
	g.Expect(cluster.Failed()).NotTo(Receive())
}

func TestExtraServerDeletesNamespaces(t *testing.T) {
	g, ctx := newG(t), t.Context()
	server, err := start(t, playedOptions(t)).StartAPIServer(ctx, "workload")
	g.Expect(err).NotTo(HaveOccurred())
	c, namespace := clientOf(t, server), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "brief"}}
	g.Expect(c.Create(ctx, namespace)).To(Succeed())
	g.Expect(c.Delete(ctx, namespace)).To(Succeed())
	g.Eventually(func() error { return c.Get(ctx, client.ObjectKeyFromObject(namespace), namespace) }).Should(MatchError(ContainSubstring("not found")))
}
