package install

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/bundle"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/manifest"
)

// TrustRegistry gives the nodes of the control planes among the documents what they need to pull from the registry and
// the mirrors: an entry in registryMirrors for each, and a Secret with the login. What the user has set stays.
func TrustRegistry(documents []manifest.Document, o Options) ([]manifest.Document, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	hosts, _ := o.hosts()
	hosts = slices.DeleteFunc(hosts, func(host bundle.Target) bool { return host.CA == "" && !host.PlainHTTP && host.Login == nil })
	if len(hosts) == 0 {
		return documents, nil
	}
	if !slices.ContainsFunc(documents, func(document manifest.Document) bool { return mirrorsPath(document) != nil }) {
		return nil, fmt.Errorf("the nodes must be told how to reach %s, but the files hold no OmniControlPlane or OmniControlPlaneTemplate", hosts[0].Host())
	}
	var trusting []manifest.Document
	for _, document := range documents {
		if mirrorsPath(document) == nil {
			trusting = append(trusting, document)
			continue
		}
		changed, err := trust(document, hosts, documents)
		if err != nil {
			return nil, fmt.Errorf("%s: %s %s: %w", document.Position, document.Kind, document.Name, err)
		}
		trusting = append(trusting, changed...)
	}
	return trusting, nil
}

// mirrorsPath returns nil for a document that has no registryMirrors.
func mirrorsPath(document manifest.Document) []string {
	switch gvk := document.GroupVersionKind(); gvk {
	case controlplanev1.GroupVersion.WithKind("OmniControlPlane"):
		return []string{"spec", "registryMirrors"}
	case controlplanev1.GroupVersion.WithKind("OmniControlPlaneTemplate"):
		return []string{"spec", "template", "spec", "registryMirrors"}
	default:
		return nil
	}
}

// mirrorList gives the list a form that converts to and from free-form data.
type mirrorList struct {
	Items []controlplanev1.RegistryMirror `json:"items"`
}

func mirrorsOf(document manifest.Document) (object map[string]any, mirrors mirrorList, err error) {
	if err := document.Decode(&object); err != nil {
		return nil, mirrors, err
	}
	items, _, err := unstructured.NestedFieldNoCopy(object, mirrorsPath(document)...)
	if err == nil {
		err = runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(map[string]any{"items": items}, &mirrors, true)
	}
	if err != nil {
		return nil, mirrors, fmt.Errorf("registryMirrors: %w", err)
	}
	return object, mirrors, nil
}

// trust returns the control plane, after its Secret if it needs one.
func trust(document manifest.Document, hosts []bundle.Target, all []manifest.Document) ([]manifest.Document, error) {
	object, mirrors, err := mirrorsOf(document)
	if err != nil {
		return nil, err
	}
	var objects []any
	for _, host := range hosts {
		entry, known := entryFor(&mirrors, host)
		if !known.hasCA && !host.PlainHTTP {
			entry.CA = host.CA
		}
		if known.hasLogin || host.Login == nil {
			continue
		}
		secret := loginSecret(document, host)
		if _, taken := secretIn(all, secret.Namespace, secret.Name); taken {
			return nil, fmt.Errorf("the registry's login belongs in a Secret %s, and the files have one of that name", secret.Name)
		}
		entry.CredentialsSecretRef.Name, objects = secret.Name, append(objects, secret)
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&mirrors)
	if err == nil {
		err = unstructured.SetNestedField(object, fields["items"], mirrorsPath(document)...)
	}
	if err != nil {
		return nil, err
	}
	var documents []manifest.Document
	for _, object := range append(objects, object) {
		data, err := json.Marshal(object)
		parsed, problems := manifest.Parse(document.Position.File, data)
		if err := errors.Join(err, problems.Err()); err != nil {
			return nil, err
		}
		parsed[0].Position = document.Position
		documents = append(documents, parsed[0])
	}
	return documents, nil
}

// hostSettings is what the user's mirrors say of a host already. Talos keeps one CA and one login for each.
type hostSettings struct{ hasCA, hasLogin bool }

func entryFor(mirrors *mirrorList, host bundle.Target) (*controlplanev1.RegistryMirror, hostSettings) {
	var known hostSettings
	for _, mirror := range mirrors.Items {
		if slices.ContainsFunc(mirror.Endpoints, func(endpoint string) bool { return hostOf(endpoint) == host.Host() }) {
			known = hostSettings{known.hasCA || mirror.CA != "", known.hasLogin || mirror.CredentialsSecretRef.Name != ""}
		}
	}
	i := slices.IndexFunc(mirrors.Items, func(mirror controlplanev1.RegistryMirror) bool { return mirror.Registry == host.Host() })
	if i < 0 {
		endpoint := "https://" + host.Host()
		if host.PlainHTTP {
			endpoint = "http://" + host.Host()
		}
		i, mirrors.Items = len(mirrors.Items), append(mirrors.Items, controlplanev1.RegistryMirror{Registry: host.Host(), Endpoints: []string{endpoint}})
	}
	// The user sends the registry's pulls elsewhere, and its login must not go there.
	if slices.ContainsFunc(mirrors.Items[i].Endpoints, func(endpoint string) bool { return hostOf(endpoint) != host.Host() }) {
		known = hostSettings{hasCA: true, hasLogin: true}
	}
	return &mirrors.Items[i], known
}

// hostOf returns the host of a URL, or of an image's full name.
func hostOf(location string) string {
	if _, rest, ok := strings.Cut(location, "://"); ok {
		location = rest
	}
	host, _, _ := strings.Cut(location, "/")
	return host
}

func loginSecret(controlPlane manifest.Document, host bundle.Target) corev1.Secret {
	return corev1.Secret{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
		ObjectMeta: metav1.ObjectMeta{Namespace: controlPlane.Namespace, Name: controlPlane.Name + "-registry", Labels: map[string]string{connection.MoveLabel: ""}},
		Data:       map[string][]byte{corev1.BasicAuthUsernameKey: []byte(host.Login.Username), corev1.BasicAuthPasswordKey: []byte(host.Login.Password)},
	}
}

func secretIn(documents []manifest.Document, namespace, name string) (manifest.Document, bool) {
	for _, document := range documents {
		if isCore(document, "Secret") && document.Name == name && (document.Namespace == namespace || document.Namespace == "" || namespace == "") {
			return document, true
		}
	}
	return manifest.Document{}, false
}
