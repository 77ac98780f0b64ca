package offline

import (
	"encoding/json"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/omnitemplate"
)

// checkContent checks what a schema cannot see into: each patch, manifest and health check, and a connection's CA.
func (m *Manifests) checkContent(o *object) {
	if o.key.kind.Group == clusterv1.GroupVersion.Group {
		return
	}
	o.walk(func(path, name string, value any) {
		switch name {
		case "patches", "manifests", "healthChecks":
			items, _ := value.([]any)
			for i, item := range items {
				if err := renderAlone(name, item, m.values(o.key.namespace)); err != nil && !omnitemplate.IsMissing(err) {
					m.errorf(o, fmt.Sprintf("%s[%d]", path, i), "%v", err)
				}
			}
		case "ca":
			text, _ := value.(string)
			if _, err := connection.ParseCA(text); err != nil {
				m.errorf(o, path, "%s: %v", path, err)
			}
		}
	})
}

// renderAlone renders a cluster that has nothing but one item of a list, so that each fault is found at its own line.
func renderAlone(list string, item any, values omnitemplate.Values) error {
	settings, ok := settingsWith(list, item)
	if !ok {
		return nil
	}
	_, err := omnitemplate.Render(omnitemplate.Cluster{Settings: settings, Values: values})
	return err
}

// settingsWith fails on an item of the wrong type, which the schema has reported.
func settingsWith(list string, item any) (settings controlplanev1.ClusterSettings, ok bool) {
	data, err := json.Marshal(map[string][]any{list: {item}})
	return settings, err == nil && json.Unmarshal(data, &settings) == nil
}

// values returns the data of a namespace's ConfigMaps and Secrets.
func (m *Manifests) values(namespace string) omnitemplate.Values {
	if values, done := m.valuesByNamespace[namespace]; done {
		return values
	}
	values := omnitemplate.Values{}
	for _, o := range m.objects {
		if o.key.namespace != namespace {
			continue
		}
		switch source := o.value.(type) {
		case *corev1.ConfigMap:
			values.AddConfigMap(source)
		case *corev1.Secret:
			values.AddSecret(source)
		}
	}
	m.valuesByNamespace[namespace] = values
	return values
}

// hiddenMark is in everything that stands in for the content of a Secret.
const hiddenMark = "hidden-by-omnebula"

const (
	patchStandIn  = "# " + hiddenMark + ": key %s of Secret %s\nmachine: {}\n"
	objectStandIn = "# key %s of Secret %s\napiVersion: batch/v1\nkind: Job\nmetadata: {name: " + hiddenMark + "}\n" +
		"spec: {template: {spec: {containers: [{name: " + hiddenMark + "}]}}}\n"
)

type standInKey struct {
	namespace string
	all       bool
}

// valuesWithStandIns replaces the content of Secrets that the manifests lack, or of all of them, with something
// that is valid in its place. What is hidden thus never reaches the renderer, in whatever form it would write it.
func (m *Manifests) valuesWithStandIns(namespace string, all bool) omnitemplate.Values {
	if values, done := m.standIns[standInKey{namespace, all}]; done {
		return values
	}
	actual, values := m.values(namespace), omnitemplate.Values{}
	m.standIns[standInKey{namespace, all}] = values
	for source, data := range actual {
		if !all || source.Kind != omnitemplate.SecretKind {
			values[source] = data
		}
	}
	standIn := func(secret, key, text string) {
		source := omnitemplate.Source{Kind: omnitemplate.SecretKind, Name: secret}
		if actual[source] != nil && !all {
			return
		}
		if values[source] == nil {
			values[source] = map[string]string{}
		}
		values[source][key] = text
	}
	for _, o := range m.objects {
		if o.key.namespace != namespace {
			continue
		}
		o.walk(func(path, name string, value any) {
			secret, key := textOf(value, "name"), textOf(value, "key")
			switch {
			case name == "credentialsSecretRef":
				standIn(secret, "username", hiddenMark)
				standIn(secret, "password", hiddenMark)
			case name == "secretKeyRef" && strings.Contains(path, ".patches["):
				standIn(secret, key, fmt.Sprintf(patchStandIn, key, secret))
			case name == "secretKeyRef":
				standIn(secret, key, fmt.Sprintf(objectStandIn, key, secret))
			}
		})
	}
	return values
}

// textOf returns a field of an object, or "" if there is no such text.
func textOf(value any, name string) string {
	fields, _ := value.(map[string]any)
	text, _ := fields[name].(string)
	return text
}
