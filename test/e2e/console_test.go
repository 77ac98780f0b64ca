package e2e_test

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/chart/charttest"
	"github.com/omnebula/omnebula/internal/console/web/browsertest"
	"github.com/omnebula/omnebula/internal/testoperator"
	"github.com/omnebula/omnebula/test/e2e/framework"
)

var _ = Describe("The console in a browser", Ordered, func() {
	const description = `<script>window.ran = true</script><img src=x onerror="window.ran = true">`
	var (
		b         *browsertest.Browser
		link      string
		dir       string
		web       *framework.Cluster
		inCluster *framework.Sandbox
	)

	BeforeAll(func(ctx SpecContext) {
		b, dir = browsertest.Start(GinkgoT()), GinkgoT().TempDir()
		web = box.Cluster(box.NewProfileNamespace(ctx, "console", "general"), "web")
		link = startConsole(web.Namespace)

		b.Open(link)
		b.Choose("Namespace", web.Namespace)
		b.See("main", "No clusters in "+web.Namespace)
		Expect(browsertest.Evaluate[bool](b, "window.firstLoad = true")).To(BeTrue())
	})

	It("creates a cluster, and shows it become RUNNING", func(ctx SpecContext) {
		b.Click("Create cluster")
		b.Fill("name", "Web!")
		b.See("#note-name[role=alert]", "lower-case")
		b.Fill("name", web.Name)
		b.Fill("description", description)
		b.Choose("Public network", "public")
		b.Choose("Private network", "private")
		b.Click("medium")
		b.See(".yaml:not(.stale)", "class: medium")
		Expect(box.Exists(ctx, web.Object())).To(BeFalse(), "the YAML comes from a dry run")

		b.Click("Create cluster")
		b.See("#state", "RUNNING")
		web.WaitAvailable(ctx, framework.Size{ControlPlane: 1, Workers: 1})
		for _, machine := range web.Machines(ctx) {
			b.See(`[aria-label="Machines"] tbody tr`, box.VMOf(ctx, &machine).UUID)
		}
		b.See(".topology", "Router")
		b.See(`[aria-label="History"]`, "Provisioning")
	})

	It("shows a description as text", func() {
		Expect(b.Texts("#description")).To(ConsistOf(description))
		b.Click("Clusters")
		b.See("tbody tr", description)
		Expect(browsertest.Evaluate[bool](b, "'ran' in window")).To(BeFalse())
	})

	It("scales a node group by keyboard alone", func(ctx SpecContext) {
		b.Press("/web")
		b.TabTo(web.Name)
		b.Press(browsertest.Enter)
		b.See("#state", "RUNNING")
		b.TabTo("Scale workers")
		b.Press(browsertest.Enter)
		Eventually(b.Focused).Should(Equal("Machines"))
		b.Press(browsertest.Up)
		b.See(`dialog [aria-busy="false"]`, "from 1 to 2 machines")
		b.Press(browsertest.Enter)
		Eventually(b.Focused).Should(Equal("Scale workers"))

		web.WaitAvailable(ctx, framework.Size{ControlPlane: 1, Workers: 2})
		b.See(`[aria-label="Groups"] tbody tr`, "workers RUNNING 2/2")
	})

	It("downloads a kubeconfig that works, and a talosconfig", func(ctx SpecContext) {
		b.Click("Download the kubeconfig")
		path := filepath.Join(dir, "kubeconfig")
		Expect(os.WriteFile(path, b.Downloaded("*kubeconfig"), 0o600)).To(Succeed())
		inCluster = box.Through(path)
		nodes, err := inCluster.Kubectl(ctx, "", "get", "nodes", "-o", "name")
		Expect(strings.Fields(nodes), err).To(HaveLen(3))

		b.Click("Download the talosconfig")
		Expect(string(b.Downloaded("*talosconfig"))).To(ContainSubstring(web.OmniName()))
	})

	It("orders a service, shows what it reports, and deletes it", func(ctx SpecContext) {
		plan := testoperator.Plan(web.Namespace, "1", charttest.NewHTTP(GinkgoT(), charttest.Options{TLS: true}).Publish(GinkgoT(), charttest.Chart{
			Name: testoperator.ChartName, Version: "1.0.0", Files: testoperator.ChartFiles("1.0.0"),
		}))
		Expect(box.Client.Create(ctx, plan)).To(Succeed())
		DeferCleanup(func(ctx context.Context) error { return box.Client.Delete(ctx, plan) })
		expectReady(ctx, box, plan)
		runOperator(inCluster.Kubeconfig())

		b.Click("Catalog")
		b.Click("Order " + testoperator.Offering)
		b.Fill("name", "orders")
		b.Fill("parameters.replicas", "many")
		b.See(".field-error", "replicas")
		b.Fill("parameters.replicas", "2")
		b.Click("Order service")
		b.See("#state", "RUNNING")

		orders := &addonsv1.ServiceInstance{ObjectMeta: metav1.ObjectMeta{Namespace: web.Namespace, Name: "orders"}}
		expectReady(ctx, box, orders)
		b.See(`[aria-label="Endpoints"]`, orders.Status.Endpoints[0].Host+":5432")
		b.See(`[aria-label="Outputs"]`, "Address")
		b.See(`[aria-label="Settings"]`, "replicas 2")
		b.Await(`[aria-label="Events"] li`, Not(BeEmpty()))
		password := string(secretData(ctx, inCluster, orders.Status.Namespace, "credentials")["password"])
		Expect(b.Texts("body")).NotTo(ContainElement(ContainSubstring(password)))
		b.Click("Show the passwords")
		b.See(`[aria-label="Passwords"]`, password)

		b.Click("Delete")
		b.Fill("confirmation", orders.Name)
		b.Click("Delete service")
		b.See("main", "orders is deleted")
		Expect(box.Exists(ctx, orders)).To(BeFalse())
	})

	It("deletes the cluster once its name is typed, and leaves nothing", func(ctx SpecContext) {
		b.Click("Clusters")
		b.Click(web.Name)
		b.Click("Delete")
		b.Fill("confirmation", web.Name)
		b.Click("Delete cluster")
		b.See("main", "web is deleted")
		Expect(box.Exists(ctx, web.Object())).To(BeFalse())
		box.ExpectNothingLeft(ctx)
	})

	It("has done all that without a reload, an error or a request to another origin", func() {
		Expect(browsertest.Evaluate[bool](b, "'firstLoad' in window")).To(BeTrue())
		Expect(b.Problems()).To(BeEmpty())
		origin, _, _ := strings.Cut(link, "/#")
		Expect(b.Origins()).To(ConsistOf(origin))
	})
})

// startConsole runs the built console until the container ends, and returns the link that it prints.
func startConsole(namespace string) string {
	GinkgoHelper()
	console := exec.Command(box.Env.Program("omnebula"), "console", "--listen", "127.0.0.1:0", "--kubeconfig", box.Kubeconfig(), "--namespace", namespace)
	console.Env, console.Stderr = box.Env.Environ(), GinkgoWriter
	output, err := console.StdoutPipe()
	Expect(err).NotTo(HaveOccurred())
	Expect(console.Start()).To(Succeed())
	DeferCleanup(func() {
		Expect(console.Process.Signal(os.Interrupt)).To(Succeed())
		Expect(console.Wait()).To(Succeed())
	})
	link, err := bufio.NewReader(output).ReadString('\n')
	Expect(err).NotTo(HaveOccurred())
	return strings.TrimSpace(link)
}
