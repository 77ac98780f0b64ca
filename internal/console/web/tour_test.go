package web_test

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/console"
	"github.com/omnebula/omnebula/internal/console/web/browsertest"
	"github.com/omnebula/omnebula/internal/lifecycle/lifecycletest"
)

var screenshots = flag.String("screenshots", "", "a folder into which TestTour saves each page: light, dark and narrow, with 200 clusters")

// TestTour visits every page and dialog, empty, filled and failing. To see them:
//
//	go test ./internal/console/web -run TestTour -screenshots /tmp/console
func TestTour(t *testing.T) {
	const namespace, unused = "production", "newcomers"
	clusters, workers := 6, int32(3)
	if *screenshots != "" {
		clusters, workers = 200, 40
	}
	b, s := browsertest.Start(t), serve(t, console.Options{Namespace: namespace})
	stop := func(name, selector, text string) {
		t.Helper()
		b.See(selector, text)
		inspect(t, b, name)
	}

	b.Open(serveShared(t, namespace).URL + "/?signin=denied")
	stop("sign-in-refused", "h1", "refused")
	b.Open(s.URL + "/#token=old")
	stop("sign-in-old-link", "h1", "no longer works")

	addNamespace(t, unused)
	b.Open("about:blank")
	b.Open(s.console.Link())
	b.Choose("Namespace", unused)
	stop("fleet-empty", "main", "No clusters")
	b.Click("Create the first cluster")
	stop("create-empty", "main", "No profiles")
	b.Click("Services")
	stop("services-empty", "main", "No services")
	b.Click("Catalog")
	stop("catalog-empty", "main", "Nothing is offered")
	b.Open(s.URL + "/clusters/newcomers/none")
	stop("cluster-missing", "main", "Not found")

	addNamespace(t, namespace)
	lifecycletest.Furnish(t, env, namespace)
	lifecycletest.Fleet(t, env, namespace, clusters-1)
	addStorefront(t, namespace, workers)
	b.Click("Clusters")
	b.Choose("Namespace", namespace)
	b.Await(names, HaveLen(clusters))
	stop("fleet", "tbody", "storefront")
	b.Click("Name")
	stop("fleet-by-name", "[aria-sort]", "Name")

	b.Click("storefront")
	stop("cluster", "#state", "SCALING_FAILURE")
	for _, dialog := range [][2]string{{"scale", "Scale control-plane"}, {"upgrade", "Upgrade"}, {"recover", "Recover"}, {"delete", "Delete"}} {
		b.Click(dialog[1])
		stop("cluster-"+dialog[0], "dialog[open] :is("+currentPlan+", [role=alert])", "storefront")
		b.Click("Cancel")
	}
	b.Click("Add node group")
	b.Fill("name", "gpu")
	stop("cluster-add-group", ".field-error", "gpu")
	b.Click("Cancel")

	b.Click("Clusters")
	b.Click("Create cluster")
	b.Fill("name", "checkout")
	b.Choose("Public network", "public")
	b.Choose("Private network", "private")
	b.Click("ha")
	stop("create", ".yaml:not(.stale)", "value: ha")

	addCatalog(t, namespace)
	addInstances(t, namespace)
	b.Click("Catalog")
	stop("catalog", "main", "Valkey")
	b.Click("Order PostgreSQL")
	b.Fill("name", "invoices")
	stop("order", ".yaml:not(.stale)", "invoices")
	b.Click("Services")
	stop("services", "tbody", "reports")
	b.Click("orders")
	stop("service", "#state", "RUNNING")
	NewWithT(t).Expect(b.Texts(`[aria-label="Outputs"] a`)).To(ConsistOf(HavePrefix("https://")), "only web addresses become links")
	b.Click("Services")
	b.Click("reports")
	b.See("#state", "WARNING")
	s.cut()
	stop("service-failing-offline", "header", "Connection lost")
	b.Click("Clusters")
	stop("fleet-unreachable", "main", "could not be loaded")
}

// inspect checks that every control has a name and that the page fits a phone, and takes the screenshots.
func inspect(t *testing.T, b *browsertest.Browser, name string) {
	t.Helper()
	g := NewWithT(t)
	save := func(theme, suffix string) {
		if *screenshots != "" {
			b.PreferTheme(theme)
			browsertest.Evaluate[bool](b, "scrollTo(0, 0), true")
			g.Expect(os.MkdirAll(*screenshots, 0o755)).To(Succeed())
			g.Expect(os.WriteFile(filepath.Join(*screenshots, name+"-"+suffix+".png"), b.Screenshot(), 0o644)).To(Succeed())
		}
	}
	g.Expect(b.Unnamed()).To(BeEmpty(), name)
	save("light", "light")
	save("dark", "dark")

	b.Resize(380, 860)
	save("light", "narrow")
	g.Expect(browsertest.Evaluate[int](b, "document.documentElement.scrollWidth")).To(BeNumerically("<=", 380), "%s scrolls sideways", name)
	b.Resize(browsertest.Width, browsertest.Height)
}
