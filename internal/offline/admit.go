package offline

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/crdschema"
)

// kinds are the kinds that are checked. Ours have a schema as well as a Go type.
type kinds struct {
	types   *runtime.Scheme
	schemas map[schema.GroupVersionKind]*crdschema.Schema
}

var knownKinds = sync.OnceValues(func() (kinds, error) {
	types := runtime.NewScheme()
	types.AddKnownTypes(corev1.SchemeGroupVersion, &corev1.Secret{}, &corev1.ConfigMap{})
	builder := runtime.NewSchemeBuilder(clusterv1.AddToScheme, bootstrapv1.AddToScheme, controlplanev1.AddToScheme, infrav1.AddToScheme, addonsv1.AddToScheme)
	schemas, err := crdschema.Kinds()
	return kinds{types, schemas}, errors.Join(err, builder.AddToScheme(types))
})

// admit checks an object alone, and reports whether its kind is one that we check.
func (m *Manifests) admit(ctx context.Context, known kinds, o *object) bool {
	empty, _ := known.types.New(o.GroupVersionKind())
	value, ok := empty.(client.Object)
	if !ok {
		return m.checkUnknownKind(known, o)
	}
	if err := o.Decode(&o.fields); err != nil {
		m.errorf(o, "", "%v", err)
		return true
	}
	if ours := known.schemas[o.GroupVersionKind()]; ours != nil {
		m.admitBySchema(ctx, ours, o, value)
	} else {
		m.report(o, o.DecodeStrict(value)...)
		if o.Decode(value) == nil {
			o.value = value
		}
	}
	if o.value != nil {
		value.SetNamespace(o.key.namespace)
		m.checkMetadata(o)
	}
	return true
}

func (m *Manifests) admitBySchema(ctx context.Context, ours *crdschema.Schema, o *object, value client.Object) {
	unknown, invalid := ours.Admit(ctx, o.fields)
	for _, path := range unknown {
		m.errorf(o, path, "unknown field %q", path)
	}
	m.reportFields(o, invalid)
	if runtime.DefaultUnstructuredConverter.FromUnstructured(o.fields, value) == nil {
		o.value = value
	}
	// The schema says nothing of the metadata, and lets through a few values that their Go type refuses.
	if !o.faulty {
		m.report(o, o.DecodeStrict(value.DeepCopyObject())...)
	}
}

func (m *Manifests) checkMetadata(o *object) {
	meta := metav1.ObjectMeta{
		Name: o.value.GetName(), Namespace: o.key.namespace,
		Labels: o.value.GetLabels(), Annotations: o.value.GetAnnotations(), Finalizers: o.value.GetFinalizers(),
	}
	m.reportFields(o, apivalidation.ValidateObjectMeta(&meta, true, apivalidation.NameIsDNSSubdomain, field.NewPath("metadata")))
}

func (m *Manifests) reportFields(o *object, invalid field.ErrorList) {
	for _, err := range invalid {
		// The file has the value, which may be long, or a credential in the wrong place.
		if err.Type != field.ErrorTypeDuplicate {
			err.BadValue = field.OmitValueType{}
		}
		err.Detail = strings.TrimPrefix(err.Detail, err.Field+" in body ")
		m.errorf(o, err.Field, "%s", strings.TrimPrefix(err.Error(), "<nil>: "))
	}
}

// ourKindNames tells our kinds from those of other providers in the same groups.
var ourKindNames = regexp.MustCompile(`(?i)^(omni|opennebula|openchami|kubeconfigex|clusterhelm|clustersecret|serviceplan|serviceinst)`)

// checkUnknownKind tells a slip in the type of an object from a kind that is none of our business.
func (m *Manifests) checkUnknownKind(known kinds, o *object) (checked bool) {
	kind := o.GroupVersionKind()
	inClusterAPI := strings.Contains(o.APIVersion, clusterv1.GroupVersion.Group)
	near := known.named(o.Kind)
	switch {
	case kind.Group == clusterv1.GroupVersion.Group && kind.Version == "v1beta1" && near.GroupKind() == kind.GroupKind():
		m.cannotRender(o, "apiVersion", "v1beta1 objects are neither checked nor rendered; use %s", clusterv1.GroupVersion)
		return false
	case !near.Empty() && (inClusterAPI || o.APIVersion == "" || o.APIVersion == near.GroupVersion().String()):
		m.errorf(o, "apiVersion", "expected apiVersion %s and kind %s", near.GroupVersion(), near.Kind)
	case inClusterAPI && (o.Kind == "" || kind.Group == clusterv1.GroupVersion.Group || ourKindNames.MatchString(o.Kind)):
		m.errorf(o, "kind", "%s has no kind %q", o.APIVersion, o.Kind)
	case o.Kind == "" || o.APIVersion == "":
		m.warningf(o, "", "the document lacks apiVersion or kind, and is skipped")
		return false
	case len(validation.IsDNS1035Label(strings.ToLower(o.Kind))) > 0:
		m.errorf(o, "kind", "%q cannot be a kind, whose name has only ASCII letters, digits and dashes", o.Kind)
	default:
		return false
	}
	return true
}

// named returns the kind of that name, whatever its capitals.
func (k kinds) named(name string) schema.GroupVersionKind {
	for kind := range k.types.AllKnownTypes() {
		if !strings.EqualFold(kind.Kind, name) {
			continue
		}
		empty, _ := k.types.New(kind)
		if _, isObject := empty.(client.Object); isObject {
			return kind
		}
	}
	return schema.GroupVersionKind{}
}
