package framework

import (
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/secret"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/internal/localcluster"
	"github.com/omnebula/omnebula/internal/programs"
	"github.com/omnebula/omnebula/internal/release"
)

// Kubeconfig returns the path of the management cluster's kubeconfig.
func (s *Sandbox) Kubeconfig() string { return s.Env.Variables["KUBECONFIG"] }

// Through returns the same sandbox with another management cluster: its Client, its commands and its Clusters use the
// kubeconfig, while the back ends stay the same.
func (s *Sandbox) Through(kubeconfig string) *Sandbox {
	GinkgoHelper()
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	Expect(err).NotTo(HaveOccurred())
	other := *s
	other.Client, other.kinds = newClient(config), nil
	other.Env.Variables = maps.Clone(s.Env.Variables)
	other.Env.Variables["KUBECONFIG"] = kubeconfig
	return &other
}

// ManagementCluster is a further management cluster for the sandbox's back ends, run by the test process.
type ManagementCluster struct {
	*Sandbox

	// Local can be stopped early, as if the cluster were destroyed.
	Local *localcluster.Cluster
}

// NewManagementCluster starts a management cluster that has cert-manager's stand-in and nothing else.
func (s *Sandbox) NewManagementCluster(ctx context.Context) *ManagementCluster {
	GinkgoHelper()
	images := map[string]localcluster.Program{}
	for image, name := range map[string]programs.Built{
		path.Base(release.CoreImage):     programs.Core,
		path.Base(release.OperatorImage): programs.Operator,
		path.Base(release.DefaultImage):  programs.Manager,
	} {
		found, err := programs.Find(name)
		Expect(err).NotTo(HaveOccurred())
		images[image] = localcluster.Program{Path: found}
	}
	local, err := localcluster.Start(ctx, localcluster.Options{Dir: GinkgoT().TempDir(), Images: images})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(local.Stop)
	DeferCleanup(func() {
		if CurrentSpecReport().Failed() {
			logs, _ := filepath.Glob(filepath.Join(local.LogDir(), "*_*.log"))
			for _, log := range logs {
				dumpLog(log)
			}
		}
	})
	return &ManagementCluster{Sandbox: s.Through(local.KubeconfigPath()), Local: local}
}

// Init installs core and Omnebula's providers with `clusterctl init`, and waits until they run.
func (s *Sandbox) Init(ctx context.Context) {
	GinkgoHelper()
	_, err := s.Clusterctl(ctx, nil, "init", "--wait-providers",
		"--infrastructure", release.Name, "--bootstrap", release.Name, "--control-plane", release.Name, "--addon", release.Name)
	Expect(err).NotTo(HaveOccurred())
}

// In returns the same cluster as another management cluster holds it.
func (c *Cluster) In(management *Sandbox) *Cluster {
	moved := *c
	moved.sandbox = management
	return &moved
}

// Management returns the sandbox as seen through the management cluster that holds the cluster.
func (c *Cluster) Management() *Sandbox { return c.sandbox }

// WriteKubeconfig writes what the cluster's kubeconfig Secret holds now to a file, and returns its path.
// Sandbox.Through then looks into the cluster, self-managed or not.
func (c *Cluster) WriteKubeconfig(ctx context.Context) string {
	GinkgoHelper()
	stored := c.KubeconfigSecret()
	Expect(c.sandbox.Client.Get(ctx, client.ObjectKeyFromObject(stored), stored)).To(Succeed())
	file := filepath.Join(GinkgoT().TempDir(), "kubeconfig")
	Expect(os.WriteFile(file, stored.Data[secret.KubeconfigDataName], 0o600)).To(Succeed())
	return file
}

// ManagerPods returns the Pods of core and of the providers.
func (s *Sandbox) ManagerPods(ctx context.Context) []corev1.Pod {
	GinkgoHelper()
	list := &corev1.PodList{}
	Expect(s.Client.List(ctx, list, client.HasLabels{clusterv1.ProviderNameLabel})).To(Succeed())
	return list.Items
}
