// Package offline answers questions about manifests without a management cluster: whether they are valid, which
// Omni template they stand for, and what applying them would change in Omni.
package offline

import (
	"cmp"
	"context"
	"fmt"
	"iter"

	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/internal/manifest"
	"github.com/omnebula/omnebula/internal/omnitemplate"
)

// Options say how manifests are read.
type Options struct {
	// Namespace is that of objects which name none.
	Namespace string
	// ForTemplate says that the templates are wanted, and not only a verdict. A cluster whose template cannot be
	// known is then an error, and a connection that is kept elsewhere is not.
	ForTemplate bool
	// Cluster is "name" or "namespace/name". If set, the templates of other clusters are left out.
	Cluster string
	// Incomplete says that some documents could not be read. An object that is not found may be one of those.
	Incomplete bool
}

// Manifests are checked objects.
type Manifests struct {
	// Problems is everything that is wrong with them. Clusters is incomplete if one of these is an error.
	Problems manifest.Problems
	// Clusters are those with an OmniControlPlane.
	Clusters []*Cluster
	// Checked and Skipped count the documents of kinds that we know, and the others.
	Checked, Skipped int

	options           Options
	objects           []*object
	byKey             map[key]*object
	valuesByNamespace map[string]omnitemplate.Values
	standIns          map[standInKey]omnitemplate.Values
}

type key struct {
	kind            schema.GroupKind
	namespace, name string
}

func (k key) String() string { return fmt.Sprintf("%s %s/%s", k.kind.Kind, k.namespace, k.name) }

// object is a document that is a Kubernetes object.
type object struct {
	manifest.Document
	key key
	// fields is nil for a kind that we do not know.
	fields map[string]any
	// value is nil too if a field has the wrong type.
	value client.Object
	// faulty is true once an error has been reported, so that none follows from it.
	faulty bool
	// maker is set if the object is generated from a topology, and class if it is a Cluster that has been expanded.
	maker *maker
	class *clusterv1.ClusterClass
}

// At returns the position of a field. For a generated object that is the place in the topology which it comes from.
func (o *object) At(path string) manifest.Position {
	if o.maker != nil {
		return o.maker.cluster.At(o.maker.path)
	}
	return o.Document.At(path)
}

// Load checks documents one by one, then the references between them, topologies, each cluster's template, and the add-ons.
func Load(ctx context.Context, documents []manifest.Document, options Options) (*Manifests, error) {
	m := &Manifests{
		options: options, byKey: map[key]*object{},
		valuesByNamespace: map[string]omnitemplate.Values{}, standIns: map[standInKey]omnitemplate.Values{},
	}
	known, err := knownKinds()
	if err != nil {
		return nil, err
	}
	for _, document := range documents {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		o := &object{Document: document}
		o.key = key{document.GroupVersionKind().GroupKind(), cmp.Or(document.Namespace, options.Namespace), document.Name}
		if m.admit(ctx, known, o) {
			m.Checked++
		} else {
			m.Skipped++
		}
		m.index(o)
	}
	m.checkInContext(m.objects)
	if err := m.expandTopologies(ctx, known); err != nil {
		return nil, err
	}
	m.findClusters()
	m.checkAddons()
	return m, nil
}

func (m *Manifests) checkInContext(objects []*object) {
	for _, o := range objects {
		if !m.options.Incomplete {
			m.checkReferences(o)
		}
		m.checkContent(o)
	}
}

func (m *Manifests) index(o *object) {
	switch first := m.byKey[o.key]; {
	case first == nil || o.Name == "":
		m.byKey[o.key], m.objects = o, append(m.objects, o)
	case o.fields != nil:
		m.errorf(o, "metadata.name", "it is already defined at %s", first.Position)
	}
}

// errorf reports an error at a field of an object.
func (m *Manifests) errorf(o *object, path, format string, args ...any) {
	m.report(o, o.At(path).Errorf(format, args...))
}

func (m *Manifests) warningf(o *object, path, format string, args ...any) {
	m.report(o, o.At(path).Warningf(format, args...))
}

// cannotRender reports what is valid, but keeps a template from being known.
func (m *Manifests) cannotRender(o *object, path, format string, args ...any) {
	problem := o.At(path).Errorf(format, args...)
	problem.Warning = !m.options.ForTemplate
	m.report(o, problem)
}

func (m *Manifests) report(o *object, problems ...manifest.Problem) {
	for _, problem := range problems {
		switch {
		case o.maker != nil:
			problem.Position = o.At("")
			problem.Message = fmt.Sprintf("Cluster %s: its %s: %s", o.maker.cluster.Name, o.Kind, problem.Message)
		case o.Kind != "" && o.Name != "":
			problem.Message = fmt.Sprintf("%s %s: %s", o.Kind, o.Name, problem.Message)
		}
		m.Problems, o.faulty = append(m.Problems, problem), o.faulty || !problem.Warning
	}
}

// find returns the object of type T with the name, or nil and nil.
func find[T client.Object](m *Manifests, kind schema.GroupKind, namespace, name string) (*object, T) {
	if o := m.byKey[key{kind, namespace, name}]; o != nil {
		if value, ok := o.value.(T); ok {
			return o, value
		}
	}
	var none T
	return nil, none
}

// each returns an iterator over the objects of type T, in the order of the input.
func each[T client.Object](m *Manifests) iter.Seq2[*object, T] {
	return func(yield func(*object, T) bool) {
		for _, o := range m.objects {
			if value, ok := o.value.(T); ok && !yield(o, value) {
				return
			}
		}
	}
}
