package localcluster_test

import (
	"bufio"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/internal/localcluster"
	"github.com/omnebula/omnebula/internal/programs"
)

func configMap(name string) []byte {
	return []byte("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: " + name + "}\n")
}

func configMapNames(t *testing.T, server *localcluster.APIServer) []string {
	t.Helper()
	var list corev1.ConfigMapList
	NewWithT(t).Expect(clientOf(t, server).List(t.Context(), &list, client.InNamespace("default"))).To(Succeed())
	var names []string
	for i := range list.Items {
		names = append(names, list.Items[i].Name)
	}
	return names
}

func hostPort(server *localcluster.APIServer) string {
	return strings.TrimPrefix(server.RESTConfig().Host, "https://")
}

func listening(address string) bool {
	connection, err := net.Dial("tcp", address)
	return err == nil && connection.Close() == nil
}

func TestBareCluster(t *testing.T) {
	options := localcluster.Options{Dir: t.TempDir(), Bare: true, Durable: true}
	cluster := start(t, options)

	t.Run("its folder is private and has one user", func(t *testing.T) {
		g := newG(t)
		g.Expect(os.Stat(options.Dir)).To(HaveField("Mode()", os.ModeDir|0o700))
		g.Expect(localcluster.Start(t.Context(), options)).Error().To(MatchError(localcluster.ErrInUse))
		g.Expect(localcluster.Cleanup(options.Dir)).To(MatchError(localcluster.ErrInUse))
		g.Expect(listening(hostPort(cluster.APIServer))).To(BeTrue())
	})

	t.Run("malformed YAML applies nothing", func(t *testing.T) {
		g := newG(t)
		g.Expect(cluster.Apply(t.Context(), append(configMap("first"), "---\nkind: [\n"...))).To(MatchError(ContainSubstring("document 2")))
		g.Expect(configMapNames(t, cluster.APIServer)).To(BeEmpty())
	})

	t.Run("an object may come before its CRD", func(t *testing.T) {
		g := newG(t)
		const widget = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: one}\n"
		g.Expect(cluster.Apply(t.Context(), []byte(widget))).To(MatchError(ContainSubstring("applying Widget one")))
		g.Expect(cluster.Apply(t.Context(), []byte(widget+`---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  names: {kind: Widget, plural: widgets}
  scope: Namespaced
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
`))).To(Succeed())
		g.Expect(clientOf(t, cluster.APIServer).Get(t.Context(), client.ObjectKey{Namespace: "default", Name: "one"}, parse(t, widget))).To(Succeed())
	})

	t.Run("further API servers keep their own objects until they are removed", func(t *testing.T) {
		g := newG(t)
		startServer := func(name string) *localcluster.APIServer {
			server, err := cluster.StartAPIServer(t.Context(), name)
			g.Expect(err).NotTo(HaveOccurred())
			return server
		}
		// As plain prefixes, the first name would cover the second.
		prod, neighbour := startServer("prod"), startServer("prod/../2")
		g.Expect(startServer("prod")).To(BeIdenticalTo(prod))
		g.Expect(prod.Apply(t.Context(), configMap("prod"))).To(Succeed())
		g.Expect(neighbour.Apply(t.Context(), configMap("neighbour"))).To(Succeed())

		cluster.StopAPIServer("prod")
		squatter, err := net.Listen("tcp", hostPort(prod))
		g.Expect(err).NotTo(HaveOccurred())
		moved := startServer("prod")
		g.Expect(squatter.Close()).To(Succeed())
		g.Expect(hostPort(moved)).NotTo(Equal(hostPort(prod)), "its last port was taken")
		g.Expect(configMapNames(t, moved)).To(ConsistOf("prod"))

		g.Expect(cluster.RemoveAPIServer(t.Context(), "prod")).To(Succeed())
		g.Expect(configMapNames(t, startServer("prod"))).To(BeEmpty())
		g.Expect(configMapNames(t, neighbour)).To(ConsistOf("neighbour"))
		g.Expect(configMapNames(t, cluster.APIServer)).To(BeEmpty())

		g.Expect(cluster.Stop()).To(Succeed())
		g.Expect(os.ReadDir(filepath.Join(options.Dir, "pids"))).To(BeEmpty())
		g.Expect(cluster.Failed()).NotTo(Receive())
		g.Expect(cluster.StartAPIServer(t.Context(), "late")).Error().To(MatchError(ContainSubstring("has stopped")))
	})
}

func TestKilledOwnerLeavesNothingBehind(t *testing.T) {
	g, dir := newG(t), t.TempDir()
	self, err := os.Executable()
	g.Expect(err).NotTo(HaveOccurred())
	owner := exec.CommandContext(t.Context(), self, dir)
	owner.Env = append(os.Environ(), roleVariable+"=owner")
	output, err := owner.StdoutPipe()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(owner.Start()).To(Succeed())
	line, err := bufio.NewReader(output).ReadString('\n')
	g.Expect(line, err).To(HavePrefix("https://"))
	address := strings.TrimSpace(strings.TrimPrefix(line, "https://"))
	sockets, err := os.Readlink(filepath.Join(dir, "sockets"))
	g.Expect(sockets, err).To(BeADirectory())

	g.Expect(owner.Process.Kill()).To(Succeed())
	g.Expect(owner.Wait()).To(MatchError(ContainSubstring("killed")))
	if runtime.GOOS == "linux" {
		g.Eventually(listening).WithArguments(address).Should(BeFalse(), "the kernel ends the children")
	}
	g.Expect(localcluster.Cleanup(dir)).To(Succeed())
	g.Eventually(listening).WithArguments(address).Should(BeFalse())
	g.Expect(sockets).NotTo(BeAnExistingFile())
	g.Expect(os.ReadDir(filepath.Join(dir, "pids"))).To(BeEmpty())
}

func TestFailuresCarryTheProgramsLastWords(t *testing.T) {
	g := newG(t)
	broken := filepath.Join(t.TempDir(), "broken")
	g.Expect(os.WriteFile(broken, []byte("#!/bin/sh\necho 'unknown flag' >&2\nexit 2\n"), 0o700)).To(Succeed())
	kubernetes, err := programs.FindKubernetes()
	g.Expect(err).NotTo(HaveOccurred())

	options := localcluster.Options{Dir: t.TempDir(), Kubernetes: programs.Kubernetes{APIServer: broken}}
	g.Expect(localcluster.Start(t.Context(), options)).Error().To(MatchError(MatchRegexp(`(?s)kube-apiserver ended \(exit status 2\).*unknown flag`)))

	options.Kubernetes = programs.Kubernetes{APIServer: kubernetes.APIServer, ControllerManager: broken}
	g.Eventually(start(t, options).Failed()).Should(Receive(MatchError(ContainSubstring("kube-controller-manager ended"))))
}
