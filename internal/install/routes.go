package install

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/distribution/reference"
	"github.com/google/go-containerregistry/pkg/authn"
	corev1 "k8s.io/api/core/v1"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/bundle"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/manifest"
)

// nodes is how a cluster's nodes reach registries.
type nodes struct {
	mirrors []controlplanev1.RegistryMirror
	hosts   map[string]bundle.Access
}

// route is one place that a node tries for an image.
type route struct {
	image  string
	access bundle.Access
}

// nodesOf reads the first control plane among the documents. The options count for what it does not say.
func nodesOf(documents []manifest.Document, o Options) (nodes, error) {
	n := nodes{hosts: map[string]bundle.Access{}}
	hosts, err := o.hosts()
	if err != nil {
		return n, err
	}
	for _, host := range hosts {
		n.hosts[host.Host()] = host.Access
	}
	i := slices.IndexFunc(documents, func(document manifest.Document) bool { return mirrorsPath(document) != nil })
	if i < 0 {
		return n, nil
	}
	_, mirrors, err := mirrorsOf(documents[i])
	n.mirrors = mirrors.Items
	for j := 0; err == nil && j < len(n.mirrors); j++ {
		err = n.learn(n.mirrors[j], documents, documents[i].Namespace)
	}
	if err != nil {
		return n, fmt.Errorf("%s: %w", documents[i].Position, err)
	}
	return n, nil
}

func (n nodes) learn(mirror controlplanev1.RegistryMirror, documents []manifest.Document, namespace string) error {
	ca, err := connection.ParseCA(mirror.CA)
	if err != nil {
		return fmt.Errorf("the ca of the mirror for %s: %w", mirror.Registry, err)
	}
	var login *authn.Basic
	if document, ok := secretIn(documents, namespace, mirror.CredentialsSecretRef.Name); ok {
		var secret corev1.Secret
		if document.Decode(&secret) != nil {
			return fmt.Errorf("the Secret %s is malformed", document.Name)
		}
		value := func(key string) string {
			return connection.CleanText(cmp.Or(secret.StringData[key], string(secret.Data[key])))
		}
		login = &authn.Basic{Username: value(corev1.BasicAuthUsernameKey), Password: value(corev1.BasicAuthPasswordKey)}
	}
	for _, endpoint := range mirror.Endpoints {
		known := n.hosts[hostOf(endpoint)]
		n.hosts[hostOf(endpoint)] = bundle.Access{CA: cmp.Or(ca, known.CA), Login: cmp.Or(login, known.Login), PlainHTTP: strings.HasPrefix(endpoint, "http://")}
	}
	return nil
}

// routes returns the places for an image in the order in which containerd tries them.
func (n nodes) routes(image string) ([]route, error) {
	named, err := reference.ParseNormalizedNamed(image)
	if err != nil {
		return nil, fmt.Errorf("it is not an image's name: %w", err)
	}
	host := reference.Domain(named)
	rest := strings.TrimPrefix(named.String(), host)
	own := route{named.String(), n.hosts[host]}
	for _, registry := range []string{host, "*"} {
		i := slices.IndexFunc(n.mirrors, func(mirror controlplanev1.RegistryMirror) bool { return mirror.Registry == registry })
		if i < 0 {
			continue
		}
		var routes []route
		for _, endpoint := range n.mirrors[i].Endpoints {
			routes = append(routes, route{repositoryPrefix(endpoint) + rest, n.hosts[hostOf(endpoint)]})
		}
		if !n.mirrors[i].SkipFallback && !slices.ContainsFunc(routes, func(r route) bool { return r.image == own.image }) {
			routes = append(routes, own)
		}
		return routes, nil
	}
	return []route{own}, nil
}

// repositoryPrefix turns https://host/v2/project into host/project.
func repositoryPrefix(endpoint string) string {
	host := hostOf(endpoint)
	_, path, _ := strings.Cut(strings.TrimRight(endpoint, "/")+"/", host)
	return host + strings.TrimSuffix("/"+strings.TrimPrefix(strings.TrimPrefix(path, "/v2/"), "/"), "/")
}
