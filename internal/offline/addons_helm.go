package offline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/chart"
	"github.com/omnebula/omnebula/internal/connection"
)

var releaseKind = addonKind(addonsv1.ClusterHelmReleaseKind)

func (m *Manifests) checkRelease(o *object, spec addonsv1.ClusterHelmReleaseSpec) {
	m.checkDelivery(o, spec.Delivery)
	m.checkChart(o, "spec.chart", spec.Chart)
	m.checkValues(o, spec)
	for i, dependency := range spec.DependsOn {
		m.requireForAddon(o, fmt.Sprintf("spec.dependsOn[%d]", i), releaseKind, dependency.Name)
	}
	if circle := m.wayBack(o.key.namespace, []string{o.Name}, sets.New[string]()); circle != nil {
		m.errorf(o, "spec.dependsOn", "spec.dependsOn leads in a circle: %s", strings.Join(circle, " -> "))
	}
}

// wayBack follows dependsOn from the last release of the way to its first, and returns nil if it never gets there.
func (m *Manifests) wayBack(namespace string, way []string, seen sets.Set[string]) []string {
	_, last := find[*addonsv1.ClusterHelmRelease](m, releaseKind, namespace, way[len(way)-1])
	if last == nil || seen.Has(last.Name) {
		return nil
	}
	seen.Insert(last.Name)
	for _, next := range last.Spec.DependsOn {
		longer := append(slices.Clip(way), next.Name)
		if next.Name == way[0] {
			return longer
		}
		if circle := m.wayBack(namespace, longer, seen); circle != nil {
			return circle
		}
	}
	return nil
}

func (m *Manifests) checkChart(o *object, path string, wanted addonsv1.HelmChart) {
	if _, err := connection.ParseCA(wanted.CA); err != nil {
		m.errorf(o, path+".ca", "%s.ca: %v", path, err)
	}
	credentials := key{secretKind, o.key.namespace, wanted.CredentialsSecretRef.Name}
	if credentials.name == "" {
		return
	}
	path += ".credentialsSecretRef"
	m.addonValue(o, path, secretKind, credentials.name, "")
	if source := m.byKey[credentials]; source == nil || source.value == nil {
		return
	}
	data := map[string][]byte{}
	for name, value := range m.dataOf(credentials) {
		data[name] = []byte(value)
	}
	if _, err := chart.ReadCredentials(data, wanted.Repository); err != nil {
		m.errorf(o, path, "%s: %s: %v", path, credentials, err)
	}
}

// checkValues reads each layer alone, so that a fault is found at its own line, and then all of them for their size.
func (m *Manifests) checkValues(o *object, spec addonsv1.ClusterHelmReleaseSpec) {
	var sound []chart.Layer
	check := func(path string, layer chart.Layer) {
		if _, err := chart.MergeValues(layer); err != nil {
			m.errorf(o, path, "%v", err)
		} else {
			sound = append(sound, layer)
		}
	}
	for i, source := range spec.ValuesFrom {
		path, valueKey := fmt.Sprintf("spec.valuesFrom[%d]", i), cmp.Or(source.Key, addonsv1.DefaultValuesKey)
		if text, known := m.addonValue(o, path, schema.GroupKind{Kind: string(source.Kind)}, source.Name, valueKey); known {
			name := fmt.Sprintf("key %s of %s %s", valueKey, source.Kind, source.Name)
			check(path, chart.Layer{Name: name, Data: []byte(text), Path: source.TargetPath, Secret: source.Kind == addonsv1.ValuesFromSecret})
		}
	}
	if spec.Values != nil {
		check("spec.values", chart.Layer{Name: "spec.values", Data: spec.Values.Raw})
	}
	if _, err := chart.MergeValues(sound...); err != nil {
		m.errorf(o, "spec.valuesFrom", "%v", err)
	}
}
