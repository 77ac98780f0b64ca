package manager_test

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/programs"
	"github.com/omnebula/omnebula/internal/release"
	"github.com/omnebula/omnebula/internal/testenv"
)

// The sandbox turns leader election and the diagnostics endpoint off, so they are tried here:
// the built manager runs with each Deployment's arguments and ServiceAccount.
func TestAsDeployed(t *testing.T) {
	g := NewWithT(t)
	env, err := testenv.Start(t.Context(), infrav1.AddToScheme)
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { g.Expect(env.Stop()).To(Succeed()) })
	providers, err := release.Providers(release.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	scraper := newScraper(t, env)

	for _, p := range providers {
		t.Run(p.Label(), func(t *testing.T) {
			g := NewWithT(t)
			g.SetDefaultEventuallyTimeout(2 * time.Minute)
			g.SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
			deployment := install(t, env, p)
			pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: deployment.Namespace, Name: "manager"}, Spec: deployment.Spec.Template.Spec}
			g.Expect(env.Client.Create(t.Context(), pod)).To(Succeed(), "the namespace enforces restricted Pod Security")

			token := tokenOf(t, env, pod)
			health, diagnostics := freeAddress(g), freeAddress(g)
			manager := startManager(t, env, pod, token, "--health-addr="+health, "--diagnostics-address="+diagnostics)
			holders := func(g Gomega) (names []string) {
				var leases coordinationv1.LeaseList
				g.Expect(env.Client.List(t.Context(), &leases, client.InNamespace(pod.Namespace))).To(Succeed())
				for _, lease := range leases.Items {
					names = append(names, ptr.Deref(lease.Spec.HolderIdentity, ""))
				}
				return names
			}
			g.Eventually(holders).Should(ConsistOf(Not(BeEmpty())))
			g.Eventually(statusOf).WithArguments("http://"+health+"/readyz", "").Should(Equal(http.StatusOK))
			g.Eventually(statusOf).WithArguments("https://"+diagnostics+"/metrics", "").Should(Equal(http.StatusUnauthorized))
			// Telling a known caller without the right from an unknown one takes both reviews.
			g.Expect(statusOf("https://"+diagnostics+"/metrics", token)).To(Equal(http.StatusForbidden))
			scraper.expectToFind(g, pod.Namespace, deployment.Spec.Template)
			g.Eventually(scraper.scrape).WithArguments(diagnostics).Should(ContainSubstring("omnebula_unready_objects{"))

			g.Expect(manager.Process.Signal(syscall.SIGTERM)).To(Succeed())
			g.Expect(manager.Wait()).To(Succeed())
			g.Expect(holders(g)).To(ConsistOf(""), "a successor need not wait for the Lease to expire")
		})
	}
	t.Run("shards", func(t *testing.T) {
		i := slices.IndexFunc(providers, func(p release.Provider) bool { return p.Label() == "infrastructure-omnebula" })
		testShardsByNamespace(t, env, install(t, env, providers[i]), scraper)
	})
}

func install(t *testing.T, env *testenv.Environment, p release.Provider) appsv1.Deployment {
	g := NewWithT(t)
	objects, err := p.Objects(t.Context(), nil)
	g.Expect(err).NotTo(HaveOccurred())
	for _, object := range objects {
		if !slices.Contains([]string{"CustomResourceDefinition", "Provider"}, object.GetKind()) {
			g.Expect(env.Cluster.ApplyObjects(t.Context(), &object)).To(Succeed())
		}
	}
	var deployments appsv1.DeploymentList
	g.Expect(env.Client.List(t.Context(), &deployments, client.MatchingLabels{clusterv1.ProviderNameLabel: p.Label()})).To(Succeed())
	g.Expect(deployments.Items).To(HaveLen(1))
	return deployments.Items[0]
}

func tokenOf(t *testing.T, env *testenv.Environment, pod *corev1.Pod) string {
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Spec.ServiceAccountName}}
	request := &authenticationv1.TokenRequest{}
	NewWithT(t).Expect(env.Client.SubResource("token").Create(t.Context(), account, request)).To(Succeed())
	return request.Status.Token
}

func startManager(t *testing.T, env *testenv.Environment, pod *corev1.Pod, token string, args ...string) *exec.Cmd {
	g := NewWithT(t)
	config, err := clientcmd.LoadFromFile(env.Cluster.KubeconfigPath())
	g.Expect(err).NotTo(HaveOccurred())
	config.AuthInfos[config.Contexts[config.CurrentContext].AuthInfo] = &clientcmdapi.AuthInfo{Token: token}
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	g.Expect(clientcmd.WriteToFile(*config, kubeconfig)).To(Succeed())

	program, err := programs.Find(programs.Manager)
	g.Expect(err).NotTo(HaveOccurred())
	// A renewal of the Lease that is under way when the manager stops can defeat its release.
	rareRenewals := []string{"--leader-elect-retry-period=2m", "--leader-elect-renew-deadline=5m", "--leader-elect-lease-duration=6m"}
	cmd := exec.CommandContext(t.Context(), program, slices.Concat(pod.Spec.Containers[0].Args, rareRenewals, args)...)
	cmd.Env, cmd.Stderr = []string{"KUBECONFIG=" + kubeconfig, "POD_NAMESPACE=" + pod.Namespace}, t.Output()
	g.Expect(cmd.Start()).To(Succeed())
	t.Cleanup(func() { _ = cmd.Wait() }) // The test's context has killed it, if it still ran.
	return cmd
}

// lastPort is below those that the system hands out, which another test could be given before the manager binds it.
var lastPort = 20000 + os.Getpid()%10000

func freeAddress(g Gomega) string {
	var listener net.Listener
	g.Eventually(func() (err error) {
		lastPort++
		listener, err = net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(lastPort))
		return err
	}).Should(Succeed())
	g.Expect(listener.Close()).To(Succeed())
	return listener.Addr().String()
}

func statusOf(url, token string) (int, error) {
	status, _, err := get(url, token)
	return status, err
}

func get(url, token string) (status int, body string, _ error) {
	request, err := http.NewRequest(http.MethodGet, url, nil)
	if err != nil {
		return 0, "", err
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	// The manager signs its own certificate.
	transport := &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return 0, "", fmt.Errorf("asking %s: %w", url, err)
	}
	text, err := io.ReadAll(response.Body)
	return response.StatusCode, string(text), errors.Join(err, response.Body.Close())
}
