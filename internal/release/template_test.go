package release_test

import (
	"maps"
	"math/rand/v2"
	"os"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/cmd/clusterctl/client/yamlprocessor"
	utilyaml "sigs.k8s.io/cluster-api/util/yaml"

	"github.com/omnebula/omnebula"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
)

var requiredVariables = map[string]string{
	"CLUSTER_NAME": "demo", "KUBERNETES_VERSION": "v1.34.1", "TALOS_VERSION": "v1.12.0",
	"CONTROL_PLANE_MACHINE_COUNT": "3", "WORKER_MACHINE_COUNT": "2",
	"ONE_XMLRPC": "http://one.example:2633/RPC2", "ONE_AUTH": "user:password",
	"OMNI_ENDPOINT": "https://omni.example", "OMNI_SERVICE_ACCOUNT_KEY": "a2V5",
	"OPENNEBULA_NETWORK": "private",
}

// generate fills in the default template with clusterctl's processor.
func generate(g Gomega, overrides map[string]string) []unstructured.Unstructured {
	return generateFrom(g, "cluster-template.yaml", overrides)
}

func generateFrom(g Gomega, file string, overrides map[string]string) []unstructured.Unstructured {
	variables := maps.Clone(requiredVariables)
	maps.Copy(variables, overrides)
	template, err := omnebula.Assets.ReadFile("templates/" + file)
	g.Expect(err).NotTo(HaveOccurred())
	rendered, err := yamlprocessor.NewSimpleProcessor().Process(template, func(name string) (string, error) {
		if value, ok := variables[name]; ok {
			return value, nil
		}
		return "", os.ErrNotExist
	})
	g.Expect(err).NotTo(HaveOccurred())
	objects, err := utilyaml.ToUnstructured(rendered)
	g.Expect(err).NotTo(HaveOccurred())
	return objects
}

func expectTextToArrive(g Gomega, typed, want string) {
	objects := generate(g, map[string]string{"ONE_AUTH": typed, "OPENNEBULA_DATASTORE": typed, "OPENNEBULA_NETWORK": typed})
	g.Expect(ofKind[corev1.Secret](g, objects, "Secret")[0].StringData).To(Equal(map[string]string{"auth": want}))
	g.Expect(ofKind[infrav1.OpenNebulaMachineTemplate](g, objects, "OpenNebulaMachineTemplate")).To(And(HaveLen(2), HaveEach(And(
		HaveField("Spec.Template.Spec.Image.Datastore.Name", want),
		HaveField("Spec.Template.Spec.Networks", ConsistOf(HaveField("Name", want))),
	))))
}

func TestImageIsDerivedFromTheExtensions(t *testing.T) {
	g := NewWithT(t)
	for typed, want := range map[string][]string{"": {}, "x/a": {"x/a"}, "x/a,x/b": {"x/a", "x/b"}, "x/a, x/b\r\n": {"x/a", "x/b"}} {
		objects := generate(g, map[string]string{"TALOS_EXTENSIONS": typed, "IMAGE_FACTORY_URL": "http://mirror.example"})
		g.Expect(ofKind[infrav1.OpenNebulaMachineTemplate](g, objects, "OpenNebulaMachineTemplate")).To(HaveEach(HaveField("Spec.Template.Spec.Image.Talos",
			Equal(&infrav1.TalosImage{FactoryURL: "http://mirror.example", Architecture: "amd64", Extensions: want}))))
	}
}

func TestTextArrivesAsTyped(t *testing.T) {
	g := NewWithT(t)
	for _, text := range []string{
		`me:p"a's`, "me:a #b", "me: a: b", "me:$HOME${CLUSTER_NAME}$$", `me:a\nb\\`, "123", "no", "null", "1e3",
		"---", "*a", "{a}", " me:spaces ", "# a", "Talos 1.12 (é)",
	} {
		expectTextToArrive(g, text, text)
	}
	expectTextToArrive(g, "me:from a file\r\n", "me:from a file")

	random := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		text := []byte{'a'}
		for range random.IntN(20) {
			text = append(text, byte(' '+random.IntN(95)))
		}
		expectTextToArrive(g, string(text), string(text))
	}
}

func TestWorkersFollowTheControlPlane(t *testing.T) {
	g := NewWithT(t)
	objects := generate(g, map[string]string{"CLUSTER_NAME": "123"})
	g.Expect(ofKind[clusterv1.Cluster](g, objects, "Cluster")).To(ConsistOf(HaveField("Name", "123")))
	g.Expect(ofKind[clusterv1.MachineDeployment](g, objects, "MachineDeployment")).To(ConsistOf(And(
		HaveField("Name", "123-md-0"),
		HaveField("Spec.Template.Spec.Version", ""),
		HaveField("Annotations", HaveKeyWithValue(clusterv1.MachineSetSkipPreflightChecksAnnotation, string(clusterv1.MachineSetPreflightCheckControlPlaneIsStable))),
	)))
}

func TestACAIsOptionalAndMayBeWrapped(t *testing.T) {
	g := NewWithT(t)
	connections := func(variables map[string]string) []infrav1.OpenNebulaConnection {
		return ofKind[infrav1.OpenNebulaConnection](g, generate(g, variables), "OpenNebulaConnection")
	}
	g.Expect(connections(nil)).To(ConsistOf(HaveField("Spec.CA", "")))
	g.Expect(connections(map[string]string{"ONE_CA_BASE64": "AAAA\nBBBB\nCC=="})).To(ConsistOf(HaveField("Spec.CA", "AAAA BBBB CC==")))
}
