package localcluster_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/internal/localcluster"
)

// appManifest has its objects in the worst order, and takes the namespace as its argument.
const appManifest = `
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: %[1]s, name: app}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      serviceAccountName: app
      containers:
        - name: manager
          image: registry.example:5000/team/played:v1
          command: [/manager, --from-command]
          args: ["--greeting=$(GREETING)", --token-file=/secrets/token]
          env:
            - {name: GREETING, value: hello}
            - {name: POD_UID, valueFrom: {fieldRef: {fieldPath: metadata.uid}}}
            - {name: TOKEN, valueFrom: {secretKeyRef: {name: app, key: token}}}
            - {name: ABSENT, valueFrom: {configMapKeyRef: {name: absent, key: key, optional: true}}}
            - {name: TOKEN_FILE, value: /secrets/token}
          ports: [{name: healthz, containerPort: 9440}]
          readinessProbe: {httpGet: {path: /readyz, port: healthz}, periodSeconds: 1}
          volumeMounts: [{name: secrets, mountPath: /secrets}]
      volumes: [{name: secrets, secret: {secretName: app}}]
---
apiVersion: v1
kind: Secret
metadata: {namespace: %[1]s, name: app}
stringData: {token: s3cret}
---
apiVersion: v1
kind: ServiceAccount
metadata: {namespace: %[1]s, name: app}
---
apiVersion: v1
kind: Namespace
metadata: {name: %[1]s}
`

// app is a Deployment of the played manager.
type app struct {
	t       *testing.T
	cluster *localcluster.Cluster
	client  client.Client
	key     client.ObjectKey
}

// deploy applies appManifest with the given pairs of old and new text.
func deploy(t *testing.T, cluster *localcluster.Cluster, namespace string, edits ...string) app {
	t.Helper()
	manifest := strings.NewReplacer(edits...).Replace(fmt.Sprintf(appManifest, namespace))
	NewWithT(t).Expect(cluster.Apply(t.Context(), []byte(manifest))).To(Succeed())
	return app{t: t, cluster: cluster, client: clientOf(t, cluster.APIServer), key: client.ObjectKey{Namespace: namespace, Name: "app"}}
}

func (a app) wait(timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(a.t.Context(), timeout)
	defer cancel()
	return a.cluster.WaitForDeployments(ctx, a.key)
}

func (a app) pods() []corev1.Pod {
	var pods corev1.PodList
	NewWithT(a.t).Expect(a.client.List(a.t.Context(), &pods, client.InNamespace(a.key.Namespace))).To(Succeed())
	return pods.Items
}

// get calls the process at the address that its one Pod gives.
func (a app) get(path string) []byte {
	g := NewWithT(a.t)
	pods := a.pods()
	g.Expect(pods).To(HaveLen(1))
	response, err := http.Get(fmt.Sprintf("http://%s:%d%s", pods[0].Status.PodIP, pods[0].Spec.Containers[0].Ports[0].ContainerPort, path))
	g.Expect(err).NotTo(HaveOccurred())
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	g.Expect(err).NotTo(HaveOccurred())
	return body
}

// self waits for the process and asks it about itself.
func (a app) self() selfReport {
	g := NewWithT(a.t)
	g.Expect(a.wait(patience)).To(Succeed())
	var self selfReport
	g.Expect(json.Unmarshal(a.get("/self"), &self)).To(Succeed())
	return self
}

func (a app) deployment() *appsv1.Deployment {
	deployment := &appsv1.Deployment{}
	NewWithT(a.t).Expect(a.client.Get(a.t.Context(), a.key, deployment)).To(Succeed())
	return deployment
}

func (a app) patch(patch string) {
	NewWithT(a.t).Expect(a.client.Patch(a.t.Context(), a.deployment(), client.RawPatch(types.MergePatchType, []byte(patch)))).To(Succeed())
}

func alive(pid int) bool { return syscall.Kill(pid, 0) == nil }

func playedOptions(t *testing.T) localcluster.Options {
	t.Helper()
	self, err := os.Executable()
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	// Too deep for a Unix socket, with characters that a flag's list or a URL would misread.
	dir := filepath.Join(t.TempDir(), strings.Repeat("deep, 100% #1 ", 12))
	return localcluster.Options{Dir: dir, Images: map[string]localcluster.Program{
		"played": {Path: self, Env: []string{roleVariable + "=manager"}},
	}}
}

func TestRunner(t *testing.T) {
	t.Setenv("NOT_FOR_PODS", "1")
	options := playedOptions(t)
	cluster := start(t, options)

	t.Run("gives the program what its container asks for", func(t *testing.T) {
		g, app := newG(t), deploy(t, cluster, "inputs")
		self := app.self()
		g.Expect(self.Args).To(ContainElements("--from-command", "--greeting=hello", "--token-file="+self.Env["TOKEN_FILE"]))
		g.Expect(os.ReadFile(self.Env["TOKEN_FILE"])).To(BeEquivalentTo("s3cret"))
		g.Expect(self.Env).To(HaveKeyWithValue("TOKEN", "s3cret"))
		g.Expect(self.Env).To(HaveKeyWithValue("POD_UID", string(app.pods()[0].UID)))
		g.Expect(self.Env).NotTo(Or(HaveKey("ABSENT"), HaveKey("NOT_FOR_PODS")))

		config, err := clientcmd.BuildConfigFromFlags("", self.Env["KUBECONFIG"])
		g.Expect(err).NotTo(HaveOccurred())
		asPod, err := client.New(config, client.Options{})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(asPod.List(t.Context(), &corev1.SecretList{})).To(And(
			MatchError(apierrors.IsForbidden, "IsForbidden"), MatchError(ContainSubstring("system:serviceaccount:inputs:app"))))
	})

	t.Run("replaces a process that is killed, outdated or whose Pod is deleted", func(t *testing.T) {
		g, app := newG(t), deploy(t, cluster, "restarts")
		for cause, act := range map[string]func(){
			"killed":      func() { g.Expect(cluster.KillDeployment(app.key)).To(Succeed()) },
			"outdated":    func() { app.patch(`{"spec":{"template":{"metadata":{"annotations":{"revision":"2"}}}}}`) },
			"Pod deleted": func() { g.Expect(app.client.Delete(t.Context(), &app.pods()[0])).To(Succeed()) },
		} {
			before := app.self().PID
			act()
			g.Eventually(alive).WithArguments(before).Should(BeFalse(), cause)
			g.Expect(app.self().PID).NotTo(Equal(before), cause)
		}
	})

	t.Run("keeps the process when only the replicas grow", func(t *testing.T) {
		app := deploy(t, cluster, "steady")
		before := app.self().PID
		app.patch(`{"spec":{"replicas":3}}`)
		newG(t).Expect(app.self().PID).To(Equal(before))
	})

	t.Run("stops the process at zero replicas and on deletion", func(t *testing.T) {
		g, app := newG(t), deploy(t, cluster, "stops")
		pid := app.self().PID
		app.patch(`{"spec":{"replicas":0}}`)
		g.Expect(app.wait(patience)).To(Succeed())
		g.Expect(alive(pid)).To(BeFalse())
		g.Expect(app.pods()).To(BeEmpty())
		g.Expect(cluster.KillDeployment(app.key)).To(MatchError(ContainSubstring("no process")))

		app.patch(`{"spec":{"replicas":1}}`)
		pid = app.self().PID
		g.Expect(app.client.Delete(t.Context(), app.deployment())).To(Succeed())
		g.Eventually(alive).WithArguments(pid).Should(BeFalse())
		g.Eventually(app.pods).Should(BeEmpty())
	})

	t.Run("follows the readiness probe", func(t *testing.T) {
		g, app := newG(t), deploy(t, cluster, "probes")
		g.Expect(app.wait(patience)).To(Succeed())
		app.get("/toggle")
		g.Eventually(app.deployment).Should(HaveField("Status.Conditions", ConsistOf(HaveField("Status", corev1.ConditionFalse))))
		app.get("/toggle")
		g.Eventually(app.deployment).Should(HaveField("Status.AvailableReplicas", BeEquivalentTo(1)))
	})

	t.Run("says why a Deployment does not run, and heals", func(t *testing.T) {
		for namespace, c := range map[string]struct{ from, to, want string }{
			"image":  {"played:v1", "other:v1", `no local program stands for image "registry.example:5000/team/other:v1"`},
			"secret": {"secretName: app", "secretName: absent", `volume secrets: secrets "absent" not found`},
			"crash":  {"--from-command", "--crash=on-purpose", "crashing: on-purpose"},
		} {
			g, app := newG(t), deploy(t, cluster, namespace, c.from, c.to)
			g.Eventually(app.wait).WithArguments(300 * time.Millisecond).Should(MatchError(ContainSubstring(c.want)))
			g.Expect(deploy(t, cluster, namespace).wait(patience)).To(Succeed())
		}
	})

	t.Run("injects a CA once its Certificate exists", func(t *testing.T) {
		g, c := newG(t), clientOf(t, cluster.APIServer)
		webhook := parse(t, `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: late, annotations: {cert-manager.io/inject-ca-from: default/late}}
webhooks: [{name: late.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {service: {namespace: default, name: late}}}]`)
		g.Expect(c.Create(t.Context(), webhook)).To(Succeed())
		g.Expect(c.Create(t.Context(), parse(t, `
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {namespace: default, name: late}
spec: {secretName: late-cert, dnsNames: [late.default.svc]}`))).To(Succeed())

		secret, injected := &corev1.Secret{}, &admissionv1.ValidatingWebhookConfiguration{}
		g.Eventually(func(g Gomega) {
			g.Expect(c.Get(t.Context(), client.ObjectKey{Namespace: "default", Name: "late-cert"}, secret)).To(Succeed())
			g.Expect(c.Get(t.Context(), client.ObjectKey{Name: "late"}, injected)).To(Succeed())
			g.Expect(injected.Webhooks[0].ClientConfig.CABundle).To(And(Not(BeEmpty()), Equal(secret.Data["ca.crt"])))
		}).Should(Succeed())
	})

	t.Run("ends its processes with the cluster, and resumes them with it", func(t *testing.T) {
		g, app := newG(t), deploy(t, cluster, "resumes")
		before := app.self().PID
		g.Expect(cluster.Stop()).To(Succeed())
		g.Expect(alive(before)).To(BeFalse())
		g.Expect(os.ReadDir(filepath.Join(options.Dir, "pids"))).To(BeEmpty())

		app.cluster = start(t, options)
		app.client = clientOf(t, app.cluster.APIServer)
		g.Expect(alive(app.self().PID)).To(BeTrue())
	})
}
