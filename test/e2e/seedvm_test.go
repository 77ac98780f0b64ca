package e2e_test

import (
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"time"

	"github.com/OpenNebula/one/src/oca/go/src/goca"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/omnebula/omnebula/internal/sandbox"
	"github.com/omnebula/omnebula/internal/statedir"
	"github.com/omnebula/omnebula/internal/up"
	"github.com/omnebula/omnebula/test/e2e/framework"
)

var _ = Describe("omnebula up --seed vm", Label("pivot"), func() {
	It("makes a cluster that manages itself, though the launcher is killed and the VM rebooted", func(ctx SpecContext) {
		if runtime.GOOS != "linux" {
			Skip("the sandbox's Linux guests run on Linux only")
		}
		// A sandbox of its own is quicker than deleting a self-managed cluster.
		own, dir := framework.StartSandbox(ctx, sandbox.Options{Empty: true}), GinkgoT().TempDir()
		variables, size := own.Env.Variables, framework.Size{ControlPlane: 1, Workers: 1}
		omnebula := func(args ...string) framework.Command {
			environ := append(own.Env.Environ(), statedir.Variable+"="+filepath.Join(dir, "state"), "KUBECONFIG="+filepath.Join(dir, "none"))
			return framework.Command{Program: own.Env.Program("omnebula"), Args: args, Environ: environ, Dir: dir}
		}
		Expect(omnebula("init", "remote").Run(ctx)).Error().NotTo(HaveOccurred())
		launcher := omnebula("up", "-f", "cluster.yaml", "--seed", "vm", "--seed-vm-architecture", runtime.GOARCH, "--write-kubeconfig", "kubeconfig", "--timeout", "10m")
		start := func() *gexec.Session {
			cmd := exec.CommandContext(ctx, launcher.Program, launcher.Args...)
			cmd.Env, cmd.Dir = launcher.Environ, launcher.Dir
			session, err := gexec.Start(cmd, GinkgoWriter, GinkgoWriter)
			Expect(err).NotTo(HaveOccurred())
			return session
		}

		By("killing the launcher and rebooting the VM while the machines are made")
		session := start()
		Eventually(ctx, session.Err).WithTimeout(10 * time.Minute).Should(gbytes.Say(regexp.QuoteMeta("PROVISIONING_CP: " + string(up.PhaseProvision))))
		Eventually(ctx, session.Kill()).Should(gexec.Exit())
		Expect(omnebula("up", "-f", "cluster.yaml", "--seed", "local").Run(ctx)).Error().To(MatchError(ContainSubstring("begun with --seed vm")))
		seeds := own.VMsNamed(ctx, "remote-seed")
		Expect(seeds).To(HaveLen(1))
		rpc := goca.NewClient(goca.OneConfig{Endpoint: variables["ONE_XMLRPC"], Token: variables["ONE_AUTH"]}, &http.Client{})
		Expect(rpc.CallContext(ctx, "one.vm.action", "reboot-hard", seeds[0].ID)).Error().NotTo(HaveOccurred())
		session = start()
		Eventually(ctx, session).WithTimeout(11 * time.Minute).Should(gexec.Exit(0))
		Expect(session.Err).To(gbytes.Say("PIVOTING_CLUSTER: "))
		Expect(session.Out).To(gbytes.Say("Cluster default/remote is up, and manages itself"))

		By("finding the seed gone, and no credential in what OpenNebula keeps of it")
		Expect(own.VMsNamed(ctx, "remote-seed")).To(BeEmpty())
		Expect(own.Holdings(ctx).VMs).To(HaveLen(size.Total()))
		kept, err := rpc.CallContext(ctx, "one.vm.info", seeds[0].ID, false)
		Expect(err).NotTo(HaveOccurred())
		Expect(kept.Body()).To(MatchRegexp(`<ONEKS_STATE>(<!\[CDATA\[)?RUNNING`))
		for _, name := range []string{"ONE_AUTH", "OMNI_SERVICE_ACCOUNT_KEY"} {
			Expect(strings.Contains(kept.Body(), variables[name])).To(BeFalse(), name)
		}

		By("having the cluster give itself another worker")
		cluster := own.Through(filepath.Join(dir, "kubeconfig")).Cluster("default", "remote")
		size.Workers++
		Expect(cluster.Scale(ctx, size)).To(Succeed())
		cluster.WaitAvailable(ctx, size)
		Expect(launcher.Run(ctx)).To(ContainSubstring("was up already"))
		Expect(own.Holdings(ctx).VMs).To(HaveLen(size.Total()))
	})
})
