package offline

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/manifest"
	"github.com/omnebula/omnebula/internal/omnitemplate"
)

var (
	secretKind               = schema.GroupKind{Kind: "Secret"}
	configMapKind            = schema.GroupKind{Kind: "ConfigMap"}
	clusterKind              = schema.GroupKind{Group: clusterv1.GroupVersion.Group, Kind: clusterv1.ClusterKind}
	omniConnectionKind       = schema.GroupKind{Group: controlplanev1.GroupVersion.Group, Kind: "OmniConnection"}
	openNebulaConnectionKind = schema.GroupKind{Group: infrav1.GroupVersion.Group, Kind: "OpenNebulaConnection"}
	openCHAMIConnectionKind  = schema.GroupKind{Group: infrav1.GroupVersion.Group, Kind: "OpenCHAMIConnection"}
)

// walk visits every field under spec, outside free-form content. Fields of one name mean the same in all of the
// kinds, so a check that goes by the name also reaches every template, and every level of a control plane.
// Add-ons are the exception: see checkAddons.
func (o *object) walk(visit func(path, name string, value any)) {
	if o.key.kind.Group == addonsv1.GroupVersion.Group {
		return
	}
	var descend func(path string, value any)
	descend = func(path string, value any) {
		switch value := value.(type) {
		case []any:
			for i, item := range value {
				descend(fmt.Sprintf("%s[%d]", path, i), item)
			}
		case map[string]any:
			for _, name := range slices.Sorted(maps.Keys(value)) {
				if !slices.Contains(freeForm, name) {
					visit(path+"."+name, name, value[name])
					descend(path+"."+name, value[name])
				}
			}
		}
	}
	descend("spec", o.fields["spec"])
}

var freeForm = []string{"inline", "labels", "annotations", "metadata", "variables", "jsonPatches", "job"}

func (m *Manifests) checkReferences(o *object) {
	switch o.value.(type) {
	case *clusterv1.MachineDeployment, *clusterv1.MachineSet, *clusterv1.Machine:
		// Its machines would otherwise be in no template, without a word.
		if textOf(o.fields["spec"], "clusterName") == "" {
			m.errorf(o, "spec", "spec.clusterName is required")
		}
	}
	o.walk(func(path, name string, value any) {
		text := func(name string) string { return textOf(value, name) }
		switch {
		case name == "clusterName" && o.key.kind.Group == clusterKind.Group:
			if cluster, _ := value.(string); cluster != "" {
				m.require(o, path, clusterKind, cluster)
			}
		case text("name") == "":
		case name == "connectionRef":
			m.requireConnection(o, path, text("name"))
		case name == "configMapKeyRef":
			m.requireValue(o, path, configMapKind, text("name"), text("key"))
		case name == "secretKeyRef" || name == "secretRef" || strings.HasSuffix(name, "SecretRef"):
			m.requireValue(o, path, secretKind, text("name"), secretKeys(o, path, text("key"))...)
		case name == "infrastructureRef" || name == "controlPlaneRef" || name == "configRef":
			m.require(o, path, schema.GroupKind{Group: text("apiGroup"), Kind: text("kind")}, text("name"))
		case name == "templateRef":
			m.require(o, path, schema.FromAPIVersionAndKind(text("apiVersion"), text("kind")).GroupKind(), text("name"))
		}
	})
}

// secretKeys returns the keys that the Secret named at the path must have, as far as they are known.
func secretKeys(o *object, path, given string) []string {
	site, isSite := o.value.(*infrav1.OpenCHAMIConnection)
	switch {
	case given != "":
		return []string{given}
	case o.key.kind == omniConnectionKind:
		return []string{controlplanev1.DefaultServiceAccountKey}
	case o.key.kind == openNebulaConnectionKind:
		return []string{"auth"}
	case isSite && path == "spec.bmc.secretRef":
		return []string{corev1.BasicAuthUsernameKey, corev1.BasicAuthPasswordKey}
	case isSite && site.Spec.TokenSmith.URL != "":
		return []string{corev1.TLSCertKey, corev1.TLSPrivateKeyKey}
	case isSite:
		return []string{infrav1.DefaultOpenCHAMITokenKey}
	case strings.HasSuffix(path, ".joinTokenSecretRef"):
		return []string{bootstrapv1.DefaultJoinTokenKey}
	default:
		return nil
	}
}

func (m *Manifests) require(o *object, path string, kind schema.GroupKind, name string) {
	if wanted := (key{kind, o.key.namespace, name}); m.byKey[wanted] == nil {
		m.errorf(o, path, "%s: %s", path, m.missing(wanted))
	}
}

func (m *Manifests) requireConnection(o *object, path, name string) {
	wanted := key{omniConnectionKind, o.key.namespace, name}
	switch {
	case strings.HasPrefix(o.Kind, "OpenNebula"):
		wanted.kind = openNebulaConnectionKind
	case strings.HasPrefix(o.Kind, "OpenCHAMI"):
		wanted.kind = openCHAMIConnectionKind
	}
	if !m.options.ForTemplate {
		m.require(o, path, wanted.kind, name)
	} else if m.byKey[wanted] == nil && (o.maker == nil || !m.hasReported(wanted)) {
		m.warningf(o, path, "%s: %s", path, m.missing(wanted))
	}
}

func (m *Manifests) requireValue(o *object, path string, kind schema.GroupKind, name string, valueKeys ...string) {
	wanted := key{kind, o.key.namespace, name}
	switch source := m.byKey[wanted]; {
	case source == nil && kind == secretKind && o.maker != nil && m.hasReported(wanted):
	case source == nil && kind == secretKind:
		m.warningf(o, path, "%s: %s, so its content is not checked", path, m.missing(wanted))
	case source == nil:
		m.errorf(o, path, "%s: %s", path, m.missing(wanted))
	case source.value != nil:
		values := m.values(wanted.namespace)[omnitemplate.Source{Kind: kind.Kind, Name: name}]
		for _, valueKey := range valueKeys {
			if _, found := values[valueKey]; !found && valueKey != "" {
				m.errorf(o, path, "%s: %s has no key %q", path, wanted, valueKey)
			}
		}
	}
}

// hasReported keeps each cluster of a class from repeating a warning about the class's template.
func (m *Manifests) hasReported(absent key) bool {
	return slices.ContainsFunc(m.Problems, func(p manifest.Problem) bool { return strings.Contains(p.Message, absent.String()+" is not") })
}

// missing says what is not there, and points to an object that may have been meant.
func (m *Manifests) missing(wanted key) string {
	for _, other := range m.objects {
		if other.Name == wanted.name && other.Kind == wanted.kind.Kind {
			return fmt.Sprintf("%s is not in the manifests; the one at %s has another namespace or API group", wanted, other.Position)
		}
	}
	return fmt.Sprintf("%s is not in the manifests", wanted)
}
