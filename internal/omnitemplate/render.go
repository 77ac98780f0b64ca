// Package omnitemplate renders a cluster as an Omni cluster template, and works out the writes that make
// Omni equal to it. It does no I/O.
package omnitemplate

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/siderolabs/omni/client/pkg/template"
	"sigs.k8s.io/yaml"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/provenance"
)

// Cluster is everything that a template is made from. The order of its lists does not matter.
type Cluster struct {
	Name              string
	KubernetesVersion string
	Settings          controlplanev1.ClusterSettings
	// CA is Omni's private CA, as PEM, or "".
	CA string
	// Pools have a set even while no node is in it.
	Pools []Pool
	Nodes []Node
	// Values holds what the Sources stand for.
	Values Values
	// Adoption is nil unless the cluster was taken over.
	Adoption *controlplanev1.Adoption
}

// Node is one member of the cluster.
type Node struct {
	// ID is the machine's ID in Omni.
	ID string
	// Machine is the name of the Cluster API Machine.
	Machine string
	// Set is ControlPlaneSet or the name of a worker set.
	Set string
	// Pool finds the settings of a worker's set.
	Pool       Pool
	ProviderID string
	// TalosVersion is what the machine runs, if that is known.
	TalosVersion string
	Config       bootstrapv1.OmniConfigSpec
	// Origin is what the Machine was made from.
	Origin provenance.Origin
}

// Template is an Omni cluster template, as YAML.
type Template []byte

// Render returns the cluster's template. Equal clusters give equal bytes.
func Render(cluster Cluster) (Template, error) {
	nodes := sortedNodes(cluster)
	frame, err := renderFrame(cluster, nodes)
	if err != nil {
		return nil, err
	}
	documents := make([][]byte, len(nodes))
	for i, node := range nodes {
		if documents[i], err = marshalNode(cluster, node); err != nil {
			return nil, err
		}
	}
	return frame.with(documents)
}

func sortedNodes(cluster Cluster) []Node {
	return slices.SortedFunc(slices.Values(cluster.Nodes), func(a, b Node) int { return cmp.Compare(a.ID, b.ID) })
}

// frame is a template but for the machines' own documents.
type frame struct {
	head clusterDocument
	sets []setDocument
}

func renderFrame(cluster Cluster, nodes []Node) (f frame, err error) {
	if f.head, err = renderCluster(cluster); err == nil {
		f.sets, err = renderSets(cluster, nodes)
	}
	return f, err
}

func (f frame) with(machines [][]byte) (Template, error) {
	var out writer
	out.add(f.head)
	for _, set := range f.sets {
		out.add(set)
	}
	return joinDocuments(append(out.documents, machines...)), out.err
}

func marshalNode(cluster Cluster, node Node) ([]byte, error) {
	document, err := renderNode(cluster, node)
	if err != nil {
		return nil, fmt.Errorf("OmniConfig of Machine %s: %w", node.Machine, err)
	}
	return yaml.Marshal(document)
}

// Hash identifies the template.
func (t Template) Hash() string {
	sum := sha256.Sum256(t)
	return hex.EncodeToString(sum[:])
}

// Resources validates the template with Omni's own library and returns what it stands for.
func (t Template) Resources() ([]resource.Resource, error) {
	if err := omni.InitCompression(); err != nil {
		return nil, err
	}
	loaded, err := template.Load(bytes.NewReader(t))
	if err == nil {
		err = loaded.Validate()
	}
	if err != nil {
		return nil, errors.New(strings.Join(strings.Fields(err.Error()), " "))
	}
	resources, err := loaded.Translate()
	return withStableManifestIDs(resources), err
}

func renderCluster(cluster Cluster) (clusterDocument, error) {
	scope := "cluster-" + cluster.Name
	settings, err := renderSettings(scope, cluster.Settings.TalosSettings, cluster.Values)
	if cluster.CA != "" && cluster.trustsAsAWhole() {
		settings.addPatch(baseWeight, scope, trustPatchName, TrustDocument(cluster.CA))
	}
	if cluster.Settings.AllowSchedulingOnControlPlanes {
		settings.addPatch(baseWeight, scope, schedulingPatchName, schedulingPatch)
	}
	mirrors, mirrorsErr := mirrorsPatch(cluster)
	if mirrors != "" {
		settings.addPatch(baseWeight, scope, mirrorsPatchName, mirrors)
	}
	kubernetes, kubernetesErr := renderKubernetes(scope, cluster)
	return clusterDocument{
		Kind:           "Cluster",
		Name:           cluster.Name,
		Descriptors:    cluster.Settings.Descriptors,
		Kubernetes:     kubernetes,
		Talos:          versionField{cluster.Settings.Talos.Tag()},
		Features:       cluster.Settings.Features,
		settingsFields: settings,
	}, cmp.Or(err, mirrorsErr, kubernetesErr, validateDescriptors(cluster.Settings.Descriptors))
}

func renderNode(cluster Cluster, node Node) (machineDocument, error) {
	scope := "cm-" + node.ID
	settings, err := renderSettings(scope, node.Config.TalosSettings, cluster.Values)
	cluster.addBuiltins(&settings, node)
	descriptors := withAnnotation(node.Config.Descriptors, provenance.Annotation, provenance.New(node.Origin, node.Config).String())
	return machineDocument{
		Kind:           "Machine",
		Name:           node.ID,
		Descriptors:    withAnnotation(descriptors, MachineAnnotation, node.Machine),
		Locked:         node.Config.Locked,
		Install:        installField{node.Config.Install.Disk},
		settingsFields: settings,
	}, cmp.Or(err, validateDescriptors(node.Config.Descriptors))
}

func renderSettings(scope string, settings bootstrapv1.TalosSettings, values Values) (settingsFields, error) {
	fields := settingsFields{SystemExtensions: slices.Clone(settings.SystemExtensions), KernelArgs: settings.KernelArgs}
	slices.Sort(fields.SystemExtensions)
	for _, patch := range settings.Patches {
		text, err := patchText(patch, values)
		if err != nil {
			return fields, err
		}
		id := cmp.Or(patch.ID, patchID(cmp.Or(patch.Weight, defaultWeight), scope, patch.Name))
		fields.add(patchField{Name: patch.Name, IDOverride: id, Inline: text, Descriptors: patch.Descriptors})
	}
	return fields, nil
}

func (f *settingsFields) addPatch(weight int32, scope, name, text string) {
	f.add(patchField{Name: name, IDOverride: patchID(weight, scope, name), Inline: text})
}

func (f *settingsFields) add(patch patchField) {
	f.Patches = append(f.Patches, patch)
	slices.SortFunc(f.Patches, func(a, b patchField) int { return cmp.Compare(a.IDOverride, b.IDOverride) })
}

type writer struct {
	documents [][]byte
	err       error
}

func (w *writer) add(document any) {
	text, err := yaml.Marshal(document)
	w.documents, w.err = append(w.documents, text), errors.Join(w.err, err)
}
