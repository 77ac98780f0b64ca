package install_test

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/omnebula/omnebula/internal/install"
	"github.com/omnebula/omnebula/internal/kube"
	"github.com/omnebula/omnebula/internal/localcluster"
	"github.com/omnebula/omnebula/internal/manifest"
	"github.com/omnebula/omnebula/internal/programs"
)

const patience = 8 * time.Minute

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	os.Exit(m.Run())
}

var defaultPlan = sync.OnceValues(func() (install.Plan, error) { return install.Default(context.Background(), install.Options{}) })

// planWith is Default without rendering the releases again.
func planWith(t *testing.T, o install.Options) install.Plan {
	t.Helper()
	g := NewWithT(t)
	plan, err := defaultPlan()
	g.Expect(err).NotTo(HaveOccurred())
	plan, err = plan.WithOptions(o)
	g.Expect(err).NotTo(HaveOccurred())
	return plan
}

func parse(t *testing.T, text string) []manifest.Document {
	t.Helper()
	documents, problems := manifest.Parse("cluster.yaml", []byte(text))
	NewWithT(t).Expect(problems).To(BeEmpty())
	return documents
}

func writeFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file.yaml")
	NewWithT(t).Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())
	return path
}

func bounded(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx
}

// startCluster starts a local cluster that runs the real core, operator and managers, unless it is bare.
func startCluster(t *testing.T, bare bool) (kube.Target, client.Client) {
	t.Helper()
	g := NewWithT(t)
	options := localcluster.Options{Dir: t.TempDir(), Bare: bare, Images: map[string]localcluster.Program{}}
	for image, name := range map[string]programs.Built{
		"cluster-api-controller": programs.Core, "cluster-api-operator": programs.Operator, "manager": programs.Manager,
		"kubeadm-bootstrap-controller": programs.KubeadmBootstrap,
	} {
		path, err := programs.Find(name)
		g.Expect(err).NotTo(HaveOccurred())
		options.Images[image] = localcluster.Program{Path: path}
	}
	local, err := localcluster.Start(t.Context(), options)
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { g.Expect(local.Stop()).To(Succeed()) })
	target := kube.Target{Kubeconfig: local.KubeconfigPath()}
	c, err := client.New(local.RESTConfig(), client.Options{Scheme: install.Scheme})
	g.Expect(err).NotTo(HaveOccurred())
	return target, c
}

func logTo(t *testing.T) func(string) {
	began := time.Now()
	return func(what string) { t.Logf("%4.1fs %s", time.Since(began).Seconds(), what) }
}
