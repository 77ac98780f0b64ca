package scaffold

import (
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/manifest"
)

func given(changes map[string]string) map[string]string {
	values := map[string]string{
		"KUBERNETES_VERSION": "v1.34.3", "TALOS_VERSION": "v1.12.6", "TALOS_EXTENSIONS": "siderolabs/a, siderolabs/b",
		"ONE_XMLRPC": "http://one.example:2633/RPC2", "ONE_AUTH": "user:hunter2", "OPENNEBULA_NETWORK": "private",
		"OPENNEBULA_PUBLIC_NETWORK": "public", "OPENNEBULA_PRIVATE_NETWORK": "private", "OPENNEBULA_ROUTER_IMAGE_URL": "https://images.example/r.qcow2",
		"OMNI_ENDPOINT": "https://omni.example", "OMNI_SERVICE_ACCOUNT_KEY": "aHVudGVyMg==",
		"CONTROL_PLANE_MACHINE_IDS":   "3f2b8c1e-5d4a-4c7b-9e10-6a2f0d9b8c71",
		"WORKER_MACHINE_IDS":          "3f2b8c1e-5d4a-4c7b-9e10-6a2f0d9b8c72, 3f2b8c1e-5d4a-4c7b-9e10-6a2f0d9b8c73",
		"CONTROL_PLANE_MACHINE_CLASS": "small", "WORKER_MACHINE_CLASS": "large",
		"OPENCHAMI_URL": "https://chami.example", "OPENCHAMI_BOOT_URL": "https://chami.example/boot-service", "OPENCHAMI_GROUP": "compute",
		"OPENCHAMI_TOKEN": "a.hunter2.c", "OPENCHAMI_BMC_USERNAME": "root", "OPENCHAMI_BMC_PASSWORD": "hunter2",
	}
	maps.Copy(values, changes)
	return values
}

func load(g Gomega, name string) *Flavor {
	flavor, err := LoadFlavor(name)
	g.Expect(err).NotTo(HaveOccurred())
	return flavor
}

func parse(g Gomega, data []byte) []manifest.Document {
	documents, problems := manifest.Parse("file", data)
	g.Expect(problems).To(BeEmpty())
	return documents
}

func TestEveryFlavorIsValidAndKeepsItsSecretsApart(t *testing.T) {
	g := NewWithT(t)
	used := map[string]*string{}
	for _, name := range Flavors {
		flavor := load(g, name)
		maps.Copy(used, flavor.defaults)
		files, err := flavor.Render(t.Context(), given(nil), "prod")
		g.Expect(err).NotTo(HaveOccurred(), name)
		g.Expect(string(files.Cluster)).NotTo(MatchRegexp(`hunter2|aHVudGVyMg|placeholder|\$\{`), name)
		g.Expect(parse(g, files.Secrets)).To(HaveEach(And(HaveField("Kind", "Secret"), HaveField("Namespace", "prod"))))
		g.Expect(parse(g, files.Cluster)).To(HaveEach(And(Not(HaveField("Kind", "Secret")), HaveField("Namespace", "prod"))))
	}
	g.Expect(used).To(HaveLen(len(Variables)))
	for _, v := range Variables {
		g.Expect(used).To(HaveKey(v.Name))
	}
}

func TestTextStaysText(t *testing.T) {
	g := NewWithT(t)
	flavor := load(g, DefaultFlavor)
	pieces := []string{"\n", "\r", "\n---\n", `"`, "'", `\`, ": ", " #", "${ONE_AUTH}", "$$", "placeholder2x", "on", "null", "0644", "*a", "\x1b", "\u0085", "\u2028", "\uFEFF", "é", "\t", "{", "]"}
	random := rand.New(rand.NewPCG(6, 6))
	for range 100 {
		var text string
		for range 1 + random.IntN(4) {
			text += pieces[random.IntN(len(pieces))]
		}
		if text = strings.Trim(text, " \t\r\n\u0085\u2028\uFEFF"); text == "" {
			continue
		}
		files, err := flavor.fill(given(map[string]string{"ONE_AUTH": text, "OPENNEBULA_NETWORK": text}), "")
		g.Expect(err).NotTo(HaveOccurred())
		var secret corev1.Secret
		g.Expect(parse(g, files.Secrets)[0].Decode(&secret)).To(Succeed())
		g.Expect(secret.StringData).To(Equal(map[string]string{"auth": text}))
		documents := parse(g, files.Cluster)
		var template infrav1.OpenNebulaMachineTemplate
		g.Expect(documents[len(documents)-1].Decode(&template)).To(Succeed())
		g.Expect(template.Spec.Template.Spec.Networks).To(ConsistOf(HaveField("Name", text)))
	}
}

func TestBadValuesAreNamed(t *testing.T) {
	g := NewWithT(t)
	for _, c := range []struct{ variable, value, want string }{
		{"WORKER_MACHINE_COUNT", "1\nkind: x", "WORKER_MACHINE_COUNT: \"1\\nkind: x\" is not a whole number"},
		{ClusterName, "My Cluster", "is not a name"},
		{"OMNI_CA_BASE64", "nonsense", "OMNI_CA_BASE64"},
		{"ONE_AUTH", "a:\xff", "ONE_AUTH: it is not UTF-8"},
		{"ONE_AUTH", strings.Repeat("a", MaxValueBytes+1), "larger than 256 KiB"},
		{"TALOS_VERSION", "latest", "talos.version"},
		{"OMNI_ENDPOINT", "", "OMNI_ENDPOINT"},
	} {
		_, err := load(g, DefaultFlavor).Render(t.Context(), given(map[string]string{c.variable: c.value}), "")
		g.Expect(err).To(MatchError(ContainSubstring(c.want)))
	}
}

func TestFilesAreReplacedOnlyOnRequest(t *testing.T) {
	g := NewWithT(t)
	dir := t.TempDir()
	path, secrets := filepath.Join(dir, "cluster.yaml"), filepath.Join(dir, "cluster.secrets.yaml")
	files := Files{Cluster: []byte("cluster"), Secrets: []byte("secrets")}
	g.Expect(os.WriteFile(secrets, []byte("old"), 0o644)).To(Succeed())

	g.Expect(files.Write(path, false)).To(MatchError(ContainSubstring("cluster.secrets.yaml exists")))
	g.Expect(os.ReadFile(secrets)).To(BeEquivalentTo("old"))
	g.Expect(path).NotTo(BeAnExistingFile())

	g.Expect(files.Write(path, true)).To(Succeed())
	g.Expect(os.ReadFile(secrets)).To(BeEquivalentTo("secrets"))
	g.Expect(os.Stat(secrets)).To(HaveField("Mode()", os.FileMode(0o600)))
	g.Expect(os.ReadDir(dir)).To(HaveLen(2))

	named := []string{path, "-", dir}
	g.Expect(WithSecrets(named)).To(Equal(append(slices.Clone(named), secrets)))
}
