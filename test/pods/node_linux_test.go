package pods

import (
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/internal/localcluster"
	"github.com/omnebula/omnebula/internal/programs"
)

// These addresses exist only in the test's network namespace, on its loopback interface.
var (
	nodeAddress    = netip.MustParseAddr("10.200.0.1")
	serviceNetwork = localcluster.ServiceNetwork{Prefix: netip.MustParsePrefix("10.96.0.0/16")}
)

// node is a Kubernetes cluster of one node.
type node struct {
	*localcluster.Cluster
	client client.Client
}

func startNode(t *testing.T, work folder) node {
	g := newG(t)
	requireConfinement(g)
	mountOwnFolders(g)
	run(g, "ip", "link", "set", "lo", "up")
	for _, address := range []netip.Addr{nodeAddress, serviceNetwork.APIAddress().Addr()} {
		run(g, "ip", "address", "add", address.String(), "dev", "lo")
	}
	startServer(t, work, "containerd", "--config="+work.path("config", "containerd.toml"))

	n := startControlPlane(t, work)
	importImages(g, work)
	kubeconfig := "--kubeconfig=" + n.KubeconfigPath()
	startServer(t, work, "kube-scheduler", kubeconfig, "--secure-port=0", "--leader-elect=false")
	startServer(t, work, "kubelet", kubeconfig, "--config="+work.path("config", "kubelet.yaml"),
		"--hostname-override=node", "--node-ip="+nodeAddress.String())
	return n
}

func startControlPlane(t *testing.T, work folder) node {
	g := newG(t)
	g.Expect(os.Symlink(work.path("logs"), work.path("control-plane", "logs"))).To(Succeed())
	cluster, err := localcluster.Start(t.Context(), localcluster.Options{
		Dir:        work.path("control-plane"),
		Kubernetes: programs.Kubernetes{APIServer: work.path("bin", "kube-apiserver"), ControllerManager: work.path("bin", "kube-controller-manager")},
		ForKubelet: &serviceNetwork,
	})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { g.Expect(cluster.Stop()).To(Succeed()) })
	forward(t, serviceNetwork.APIAddress().String(), strings.TrimPrefix(cluster.RESTConfig().Host, "https://"))

	c, err := client.New(cluster.RESTConfig(), client.Options{Scheme: newScheme(g)})
	g.Expect(err).NotTo(HaveOccurred())
	return node{Cluster: cluster, client: c}
}

func importImages(g Gomega, work folder) {
	g.Eventually(func(g Gomega) { run(g, "ctr", "version") }).Should(Succeed(), "containerd does not answer")
	archives, err := filepath.Glob(work.path("images", "*"))
	g.Expect(err).NotTo(HaveOccurred())
	for _, archive := range archives {
		run(g, "ctr", "--namespace=k8s.io", "images", "import", archive)
	}
}

func run(g Gomega, program string, args ...string) {
	output, err := exec.Command(program, args...).CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred(), "%s %v: %s", program, args, output)
}

// startServer never stops the program: it ends with the PID namespace.
func startServer(t *testing.T, work folder, program string, args ...string) {
	g := newG(t)
	log, err := os.Create(work.path("logs", program+".log"))
	g.Expect(err).NotTo(HaveOccurred())
	cmd := exec.Command(program, args...)
	cmd.Stdout, cmd.Stderr = log, log
	g.Expect(cmd.Start()).To(Succeed())
	g.Expect(log.Close()).To(Succeed())
	go func() {
		err := cmd.Wait()
		output, _ := os.ReadFile(log.Name())
		// Nothing can succeed now, and every wait would run to its limit.
		fmt.Fprintf(os.Stderr, "%s ended (%v). Its last words:\n%s\n", program, err, output[max(0, len(output)-2048):])
		os.Exit(1)
	}()
}

// forward does for one Service what kube-proxy would.
func forward(t *testing.T, from, to string) {
	listener, err := net.Listen("tcp", from)
	newG(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			caller, err := listener.Accept()
			if err != nil {
				return
			}
			go splice(caller, to)
		}
	}()
}

// splice reports a failure as a network does: by hanging up.
func splice(caller net.Conn, address string) {
	defer func() { _ = caller.Close() }()
	backend, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(backend, caller)
		_ = backend.Close()
	}()
	_, _ = io.Copy(caller, backend)
}
