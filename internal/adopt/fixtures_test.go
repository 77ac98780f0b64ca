package adopt_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cosi-project/runtime/pkg/resource"
	. "github.com/onsi/gomega"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	"github.com/siderolabs/omni/client/pkg/template"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/adopt"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/manifest"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/omnitemplate"
)

const (
	shopTemplate = "testdata/template/template.yaml"
	first        = "10000000-0000-4000-8000-000000000001"
	second       = "20000000-0000-4000-8000-000000000002"
	oldMark      = "omnebula/v1/01"
)

var options = adopt.Options{
	Omni:            connection.Settings{Endpoint: "https://omni.example.com", CA: "a CA\n", Credential: "hunter2"},
	WithCredentials: true,
}

// world is an Omni with one cluster.
type world struct {
	*WithT
	adopt.Found
	cache     *omni.Cache
	resources []resource.Resource
}

func holding(t *testing.T, resources []resource.Resource) *world {
	w := &world{WithT: NewWithT(t), cache: &omni.Cache{}, resources: resources}
	w.Omni, w.Cluster = w.cache, resources[0].Metadata().ID()
	id := omnires.NewClusterUUID(w.Cluster)
	id.TypedSpec().Value.Uuid = "the-uuid"
	w.cache.Put(id)
	for _, res := range resources {
		w.cache.Put(res)
	}
	return w
}

// syncedFrom returns an Omni to which its own tools have sent a template.
func syncedFrom(t *testing.T, path string) *world {
	g := NewWithT(t)
	g.Expect(omni.InitCompression()).To(Succeed())
	file, err := os.Open(path)
	g.Expect(err).NotTo(HaveOccurred())
	defer func() { g.Expect(file.Close()).To(Succeed()) }()
	loaded, err := template.Load(file)
	g.Expect(err).NotTo(HaveOccurred())
	resources, err := loaded.Translate()
	g.Expect(err).NotTo(HaveOccurred())
	return holding(t, resources)
}

// orphaned returns an Omni with a cluster that Omnebula made.
func orphaned(t *testing.T) *world {
	cluster := omnitemplate.Cluster{Name: "team_prod", KubernetesVersion: "v1.34.3", CA: options.Omni.CA, Nodes: []omnitemplate.Node{
		{ID: first, Machine: "prod-abcde", Set: omnitemplate.ControlPlaneSet, ProviderID: "one://7"},
		{ID: second, Machine: "prod-md-0-fghij", Set: omnitemplate.WorkerSet("prod-md-0"), ProviderID: "one://8"},
	}}
	cluster.Settings.Talos.Version, cluster.Settings.AllowSchedulingOnControlPlanes = "v1.12.6", true
	var resources []resource.Resource
	for _, change := range (omnitemplate.Owner{Cluster: cluster.Name, Mark: oldMark}).Diff(resourcesOf(NewWithT(t), cluster), &omni.Cache{}).Changes {
		resources = append(resources, change.Resource)
	}
	return holding(t, resources)
}

func resourcesOf(g *WithT, cluster omnitemplate.Cluster) []resource.Resource {
	rendered, err := omnitemplate.Render(cluster)
	g.Expect(err).NotTo(HaveOccurred())
	resources, err := rendered.Resources()
	g.Expect(err).NotTo(HaveOccurred())
	return resources
}

// describe reads the files in a folder's copy of the path, after an edit.
func describe(t *testing.T, path string, edit func(string) string) (*adopt.Description, error) {
	g, folder := NewWithT(t), filepath.Join(t.TempDir(), "files")
	g.Expect(os.WriteFile(filepath.Join(folder, "..", "outside.yaml"), []byte("machine: {}\n"), 0o600)).To(Succeed())
	g.Expect(os.Mkdir(folder, 0o700)).To(Succeed())
	g.Expect(os.Symlink("../outside.yaml", filepath.Join(folder, "link.yaml"))).To(Succeed())
	entries, err := os.ReadDir(filepath.Dir(path))
	g.Expect(err).NotTo(HaveOccurred())
	for _, entry := range entries {
		text, err := os.ReadFile(filepath.Join(filepath.Dir(path), entry.Name()))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(os.WriteFile(filepath.Join(folder, entry.Name()), []byte(edit(string(text))), 0o600)).To(Succeed())
	}
	documents, problems := manifest.Read([]string{filepath.Join(folder, filepath.Base(path))}, nil)
	g.Expect(problems.Err()).NotTo(HaveOccurred())
	return adopt.Describe(documents, "", folder)
}

func replacing(pairs ...string) func(string) string { return strings.NewReplacer(pairs...).Replace }

func (w *world) plan(options adopt.Options) printed {
	result, err := adopt.Plan(w.Found, options)
	w.Expect(err).NotTo(HaveOccurred())
	text, err := result.Manifest()
	w.Expect(err).NotTo(HaveOccurred())
	documents, problems := manifest.Parse("adopted", text)
	w.Expect(problems.Err()).NotTo(HaveOccurred())
	return printed{WithT: w.WithT, text: string(text), notes: result.Notes, documents: documents}
}

// printed is an adoption as a user gets it.
type printed struct {
	*WithT
	text      string
	notes     []string
	documents []manifest.Document
}

func ofKind[T any](p printed, kind string) map[string]*T {
	objects := map[string]*T{}
	for _, document := range p.documents {
		if document.Kind == kind {
			objects[document.Name] = new(T)
			p.Expect(document.DecodeStrict(objects[document.Name]).Err()).NotTo(HaveOccurred())
		}
	}
	return objects
}

func (p printed) spec() controlplanev1.OmniControlPlaneSpec {
	return ofKind[controlplanev1.OmniControlPlane](p, "OmniControlPlane")[p.documents[0].Name].Spec
}

// cluster reads the objects as the control plane does.
func (p printed) cluster() omnitemplate.Cluster {
	spec := p.spec()
	cluster := omnitemplate.Cluster{
		Name: spec.OmniClusterName, KubernetesVersion: spec.Version, Settings: spec.ClusterSettings, Adoption: spec.Adopt,
		CA: options.Omni.CA, Values: omnitemplate.Values{},
	}
	for _, secret := range ofKind[corev1.Secret](p, "Secret") {
		cluster.Values.AddSecret(secret)
	}
	for _, member := range spec.Adopt.Members {
		machine := ofKind[clusterv1.Machine](p, "Machine")[member.Machine]
		node := omnitemplate.Node{
			ID: member.ID, Machine: machine.Name, Set: omnitemplate.ControlPlaneSet,
			ProviderID: ofKind[infrav1.OmniMachine](p, "OmniMachine")[machine.Spec.InfrastructureRef.Name].Spec.ProviderID,
			Config:     ofKind[bootstrapv1.OmniConfig](p, "OmniConfig")[machine.Spec.Bootstrap.ConfigRef.Name].Spec,
		}
		if !util.IsControlPlaneMachine(machine) {
			node.Set = omnitemplate.PoolOfMachine(machine).Set(spec.WorkerSets)
		}
		cluster.Nodes = append(cluster.Nodes, node)
	}
	return cluster
}
