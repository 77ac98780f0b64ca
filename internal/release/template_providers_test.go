package release_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/testenv"
)

func generateFlavor(g Gomega, flavor string) []unstructured.Unstructured {
	return generateFrom(g, "cluster-template-"+flavor+".yaml", map[string]string{
		"OPENNEBULA_PUBLIC_NETWORK": "public", "OPENNEBULA_PRIVATE_NETWORK": "private",
		"OPENNEBULA_ROUTER_IMAGE_URL": "https://images.example/router.qcow2", "OPENNEBULA_LINUX_IMAGE_URL": "https://images.example/linux.qcow2",
	})
}

func TestKubeadmFlavorFitsTheKubeadmCRDs(t *testing.T) {
	g := NewWithT(t)
	env, err := testenv.Start(t.Context())
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { g.Expect(env.Stop()).To(Succeed()) })
	g.Expect(env.InstallUpstreamCRDs(t.Context(), "bootstrap/kubeadm", "controlplane/kubeadm")).To(Succeed())

	c := client.NewNamespacedClient(client.NewDryRunClient(client.WithFieldValidation(env.Client, "Strict")), env.Namespace(t))
	for _, object := range generateFlavor(g, "kubeadm") {
		g.Expect(c.Create(t.Context(), object.DeepCopy())).To(Succeed(), object.GetKind())
		g.Expect(unstructured.SetNestedField(object.Object, true, "spec", "misspelt")).To(Succeed())
		g.Expect(c.Create(t.Context(), &object)).To(MatchError(ContainSubstring("unknown field")), object.GetKind())
	}
}

func TestFlavorsBalanceThePortsThatNodesJoinOn(t *testing.T) {
	g := NewWithT(t)
	for flavor, ports := range map[string][]int32{"kubeadm": {6443}, "rke2": {6443, 9345}} {
		clusters := ofKind[infrav1.OpenNebulaCluster](g, generateFlavor(g, flavor), "OpenNebulaCluster")
		g.Expect(clusters).To(ConsistOf(HaveField("Spec.LoadBalancer.Ports", ports)))
	}
}

// Both kinds of guest run all commands as one shell script.
func TestCommandsGiveTheKubeletItsProviderID(t *testing.T) {
	const (
		kubeadmFile, kubeadmWant = "kubernetes/patches/kubeletconfiguration+merge.yaml", `{"providerID": "one://42"}`
		rke2File, rke2Want       = "rancher/rke2/config.yaml.d/provider-id.yaml", `{"kubelet-arg+": ["provider-id=one://42"]}`
	)
	for _, c := range []struct{ flavor, kind, field, file, want string }{
		{"kubeadm", "KubeadmControlPlane", "spec.kubeadmConfigSpec.preKubeadmCommands", kubeadmFile, kubeadmWant},
		{"kubeadm", "KubeadmConfigTemplate", "spec.template.spec.preKubeadmCommands", kubeadmFile, kubeadmWant},
		{"rke2", "RKE2ControlPlane", "spec.preRKE2Commands", rke2File, rke2Want},
		{"rke2", "RKE2ConfigTemplate", "spec.template.spec.preRKE2Commands", rke2File, rke2Want},
	} {
		t.Run(c.kind, func(t *testing.T) {
			g := NewWithT(t)
			objects := ofKind[unstructured.Unstructured](g, generateFlavor(g, c.flavor), c.kind)
			g.Expect(objects).To(HaveLen(1))
			commands, _, err := unstructured.NestedStringSlice(objects[0].Object, strings.Split(c.field, ".")...)
			g.Expect(commands, err).NotTo(BeEmpty())
			script := strings.Join(commands, "\n")
			run := func(script, vmID string) ([]byte, error) {
				dir := t.TempDir()
				cmd := exec.CommandContext(t.Context(), "sh", "-c", strings.ReplaceAll(script, "/etc/", "./"))
				cmd.Dir, cmd.Env = dir, append(os.Environ(), "VMID="+vmID)
				if err := cmd.Run(); err != nil {
					return nil, err
				}
				written, err := os.ReadFile(filepath.Join(dir, c.file))
				g.Expect(err).NotTo(HaveOccurred())
				return yaml.YAMLToJSON(written)
			}

			g.Expect(run(script, "42")).To(MatchJSON(c.want), "under one-context")
			g.Expect(run(strings.ReplaceAll(script, "{{ ds.meta_data.VMID }}", "42"), "")).To(MatchJSON(c.want), "under cloud-init")
			_, err = run(script, "")
			g.Expect(err).To(HaveOccurred(), "a providerID cannot be corrected later, so a guest without its ID must not join")
		})
	}
}
