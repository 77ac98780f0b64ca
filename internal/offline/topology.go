package offline

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/internal/manifest"
	"github.com/omnebula/omnebula/internal/topology"
)

var classKind = schema.GroupKind{Group: clusterv1.GroupVersion.Group, Kind: clusterv1.ClusterClassKind}

// maker is the part of a Cluster's topology from which an object is generated.
type maker struct {
	cluster *object
	path    string
}

// expandTopologies adds the objects that Cluster API would make. They are then checked like those in the files.
func (m *Manifests) expandTopologies(ctx context.Context, known kinds) error {
	for o, class := range each[*clusterv1.ClusterClass](m) {
		if !o.faulty {
			m.reportFaults(o, topology.CheckClass(ctx, class))
		}
	}
	written := len(m.objects)
	for o, cluster := range each[*clusterv1.Cluster](m) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if cluster.Spec.Topology.IsDefined() && !cluster.Spec.ControlPlaneRef.IsDefined() && !o.faulty && m.isChosen(o) {
			if err := m.expand(ctx, known, o, cluster); err != nil {
				return fmt.Errorf("expanding %s: %w", o.key, err)
			}
		}
	}
	m.checkInContext(m.objects[written:])
	return nil
}

func (m *Manifests) expand(ctx context.Context, known kinds, o *object, cluster *clusterv1.Cluster) error {
	class, found := m.classOf(o, cluster)
	if !found {
		return nil
	}
	// The profile goes first: where both refuse a value, its message lists the valid ones.
	if m.checkProfile(o, class.ClusterClass, cluster); o.faulty {
		return nil
	}
	if m.reportFaults(o, class.Admit(ctx, cluster)); o.faulty {
		return nil
	}
	expansion, faults := class.Expand(ctx, cluster)
	if m.reportFaults(o, faults); o.faulty {
		return nil
	}
	o.value, o.class = expansion.Cluster, class.ClusterClass
	for _, generated := range expansion.Objects {
		document, err := documentOf(generated)
		if err != nil {
			return err
		}
		made := &object{Document: document, key: key{document.GroupVersionKind().GroupKind(), o.key.namespace, document.Name}}
		made.maker = &maker{o, pathInTopology(generated, cluster)}
		made.Position = made.At("")
		m.admit(ctx, known, made)
		m.index(made)
	}
	return nil
}

// classOf reports why the Cluster cannot be expanded, unless that is a fault of the class or of a template.
func (m *Manifests) classOf(o *object, cluster *clusterv1.Cluster) (class topology.Class, found bool) {
	const unchecked = "%s, so its variables, the class's patches and its Omni template are not checked"
	name := cluster.GetClassKey()
	source, definition := find[*clusterv1.ClusterClass](m, classKind, name.Namespace, name.Name)
	if wanted := (key{classKind, name.Namespace, name.Name}); m.byKey[wanted] == nil && !m.options.Incomplete {
		if others := m.classesIn(name.Namespace); len(others) > 0 {
			m.errorf(o, "spec.topology.classRef", "%s; they have %s", m.missing(wanted), strings.Join(others, ", "))
		} else {
			m.cannotRender(o, "spec.topology.classRef", unchecked, m.missing(wanted))
		}
	}
	if source == nil || source.faulty {
		return class, false
	}
	if obstacle := topology.Obstacle(definition, cluster); obstacle != "" {
		m.cannotRender(o, "spec.topology", unchecked, obstacle)
		return class, false
	}
	class = topology.Class{ClusterClass: definition, Templates: map[clusterv1.ClusterClassTemplateReference]*unstructured.Unstructured{}}
	for _, ref := range topology.TemplateRefs(definition) {
		template := m.byKey[key{schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind(), name.Namespace, ref.Name}]
		if template == nil || template.faulty {
			return class, false
		}
		class.Templates[ref] = &unstructured.Unstructured{Object: template.stored()}
		class.Templates[ref].SetNamespace(name.Namespace)
	}
	return class, true
}

func (m *Manifests) classesIn(namespace string) (names []string) {
	for o := range each[*clusterv1.ClusterClass](m) {
		if o.key.namespace == namespace {
			names = append(names, o.Name)
		}
	}
	return names
}

// stored returns a copy of the object's fields, with the defaults of its schema if it is one of ours.
func (o *object) stored() (fields map[string]any) {
	if o.fields != nil {
		return runtime.DeepCopyJSON(o.fields)
	}
	_ = o.Decode(&fields) // It has a kind, so it is an object.
	return fields
}

func (m *Manifests) reportFaults(o *object, faults []topology.Fault) {
	for _, fault := range faults {
		m.errorf(o, indexed(o.fields, fault.Field), "%s", fault.Message)
	}
}

// indexed rewrites a path that gives a list's items by their names, so that their lines can be found.
func indexed(value any, path string) string {
	steps := strings.FieldsFunc(path, func(r rune) bool { return strings.ContainsRune(".[]", r) })
	for i, step := range steps {
		fields, _ := value.(map[string]any)
		items, _ := value.([]any)
		value = fields[step]
		for at, item := range items {
			if textOf(item, "name") == step || fmt.Sprint(at) == step {
				steps[i], value = fmt.Sprint(at), item
			}
		}
	}
	return strings.Join(steps, ".")
}

func pathInTopology(generated client.Object, cluster *clusterv1.Cluster) string {
	group := generated.GetLabels()[clusterv1.ClusterTopologyMachineDeploymentNameLabel]
	groups := cluster.Spec.Topology.Workers.MachineDeployments
	if i := slices.IndexFunc(groups, func(g clusterv1.MachineDeploymentTopology) bool { return g.Name == group }); i >= 0 {
		return fmt.Sprintf("spec.topology.workers.machineDeployments[%d]", i)
	}
	return "spec.topology"
}

func documentOf(obj client.Object) (manifest.Document, error) {
	text, err := json.Marshal(obj)
	if err != nil {
		return manifest.Document{}, err
	}
	documents, problems := manifest.Parse(obj.GetName(), text)
	if err := problems.Err(); err != nil {
		return manifest.Document{}, err
	}
	return documents[0], nil
}

// Expanded returns the documents as a management cluster would come to hold them: with the objects that are
// generated from topologies, and with those Clusters' references set.
func (m *Manifests) Expanded() ([]manifest.Document, error) {
	var documents []manifest.Document
	for _, o := range m.objects {
		document := o.Document
		if o.class != nil {
			var err error
			if document, err = documentOf(o.value); err != nil {
				return nil, err
			}
			document.Position = o.Position
		}
		documents = append(documents, document)
	}
	return documents, nil
}
