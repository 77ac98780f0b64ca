package offline

import (
	"fmt"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/secret"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/omnitemplate"
)

var specPath = field.NewPath("spec")

func addonKind(name string) schema.GroupKind {
	return addonsv1.GroupVersion.WithKind(name).GroupKind()
}

// checkAddons goes by type and not by the names of fields, which in values and parameters are the user's own.
// An object that its schema refuses is left at that.
func (m *Manifests) checkAddons() {
	plans := m.checkPlans()
	for _, o := range m.objects {
		if o.faulty {
			continue
		}
		switch addon := o.value.(type) {
		case *addonsv1.KubeconfigExport:
			m.checkExport(o, addon.Spec)
		case *addonsv1.ClusterSecretSync:
			m.checkSecretSync(o, addon.Spec)
		case *addonsv1.ClusterHelmRelease:
			m.checkRelease(o, addon.Spec)
		case *addonsv1.ServiceInstance:
			m.checkInstance(o, addon, plans)
		}
	}
}

func (m *Manifests) checkExport(o *object, spec addonsv1.KubeconfigExportSpec) {
	m.requireForAddon(o, "spec.clusterRef", clusterKind, spec.ClusterRef.Name)
	_, cluster := find[*clusterv1.Cluster](m, clusterKind, o.key.namespace, spec.ClusterRef.Name)
	if cluster != nil && cluster.Spec.ControlPlaneRef.IsDefined() && controlplanev1.NameOfOmniControlPlane(cluster) == "" {
		m.errorf(o, "spec.clusterRef", "spec.clusterRef: only Omni issues these tokens, and the control plane of Cluster %s is a %s",
			cluster.Name, cluster.Spec.ControlPlaneRef.Kind)
	}
	target := key{secretKind, o.key.namespace, spec.TargetSecretRef.Name}
	rival := m.byKey[target]
	if rival == nil {
		rival, _ = m.makerOf(target)
	}
	if rival != o {
		m.errorf(o, "spec.targetSecretRef", "spec.targetSecretRef: %s would never be written, as the %s at %s takes that name", target, rival.Kind, rival.Position)
	}
}

func (m *Manifests) checkSecretSync(o *object, spec addonsv1.ClusterSecretSyncSpec) {
	m.checkDelivery(o, spec.Delivery)
	m.addonValue(o, "spec.sourceSecretRef", secretKind, spec.SourceSecretRef.Name, "")
	labels, annotations := map[string]string{}, map[string]string{}
	for name := range spec.TargetSecretRef.Labels {
		labels[name] = ""
	}
	for name := range spec.TargetSecretRef.Annotations {
		annotations[name] = ""
	}
	m.reportFields(o, metavalidation.ValidateLabels(labels, specPath.Child("targetSecretRef", "labels")))
	m.reportFields(o, apivalidation.ValidateAnnotations(annotations, specPath.Child("targetSecretRef", "annotations")))
}

func (m *Manifests) checkDelivery(o *object, delivery addonsv1.Delivery) {
	if name := delivery.ClusterRef.Name; name != "" {
		m.requireForAddon(o, "spec.clusterRef", clusterKind, name)
	}
	m.checkSelector(o, specPath.Child("clusterSelector"), delivery.ClusterSelector)
	if ref := delivery.KubeconfigSecretRef; ref.Name != "" {
		m.addonValue(o, "spec.kubeconfigSecretRef", secretKind, ref.Name, ref.Key)
	}
}

func (m *Manifests) checkSelector(o *object, path *field.Path, selector *metav1.LabelSelector) {
	m.reportFields(o, metavalidation.ValidateLabelSelector(selector, metavalidation.LabelSelectorValidationOptions{}, path))
}

func (m *Manifests) requireForAddon(o *object, path string, kind schema.GroupKind, name string) {
	if wanted := (key{kind, o.key.namespace, name}); m.byKey[wanted] == nil {
		m.reportAbsent(o, path, false, m.missing(wanted))
	}
}

// reportAbsent reports what an add-on names and the manifests lack. No template depends on that, so it stops
// neither render nor diff.
func (m *Manifests) reportAbsent(o *object, path string, usuallyElsewhere bool, what string) {
	if !m.options.Incomplete {
		problem := o.At(path).Errorf("%s: %s", path, what)
		problem.Warning = usuallyElsewhere || m.options.ForTemplate
		m.report(o, problem)
	}
}

// addonValue checks a reference to a Secret or a ConfigMap, and to a key if one is given. It returns the key's value if that is known.
func (m *Manifests) addonValue(o *object, path string, kind schema.GroupKind, name, valueKey string) (value string, known bool) {
	wanted := key{kind, o.key.namespace, name}
	maker, madeKey := m.makerOf(wanted)
	switch source := m.byKey[wanted]; {
	case source != nil:
		m.requireValue(o, path, kind, name, valueKey)
		value, known = m.dataOf(wanted)[valueKey]
	case maker != nil && valueKey != "" && valueKey != madeKey:
		m.errorf(o, path, "%s: %s gets the key %q from the %s at %s, and no key %q", path, wanted, madeKey, maker.Kind, maker.Position, valueKey)
	case maker != nil:
	case kind == secretKind:
		m.reportAbsent(o, path, true, fmt.Sprintf("%s, so its content is not checked", m.missing(wanted)))
	default:
		m.reportAbsent(o, path, false, m.missing(wanted))
	}
	return value, known
}

func (m *Manifests) dataOf(source key) map[string]string {
	return m.values(source.namespace)[omnitemplate.Source{Kind: source.kind.Kind, Name: source.name}]
}

// makerOf returns the object for which a controller will write a kubeconfig into the Secret, and under which key.
func (m *Manifests) makerOf(wanted key) (maker *object, valueKey string) {
	if wanted.kind != secretKind {
		return nil, ""
	}
	if name, purpose, _ := secret.ParseSecretName(wanted.name); purpose == secret.Kubeconfig {
		if cluster := m.byKey[key{clusterKind, wanted.namespace, name}]; cluster != nil {
			return cluster, secret.KubeconfigDataName
		}
	}
	for o, export := range each[*addonsv1.KubeconfigExport](m) {
		if target := export.Spec.TargetSecretRef; o.key.namespace == wanted.namespace && target.Name == wanted.name {
			return o, target.KeyOr(addonsv1.DefaultExportKey)
		}
	}
	return nil, ""
}
