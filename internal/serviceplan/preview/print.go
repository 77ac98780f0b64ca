package preview

import (
	"encoding/json"
	"fmt"
	"strings"

	"sigs.k8s.io/yaml"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/serviceplan"
)

// release shows a Helm release with the names that a ClusterHelmRelease has for its fields.
type release struct {
	ReleaseName string               `json:"releaseName"`
	Namespace   string               `json:"namespace"`
	Chart       addonsv1.HelmChart   `json:"chart"`
	Options     addonsv1.HelmOptions `json:"options,omitzero"`
	Values      json.RawMessage      `json:"values"`
}

// YAML returns a document for each release and object, in the order in which they are applied. Endpoints are comments.
func YAML(instance *serviceplan.Instance) (string, error) {
	var text strings.Builder
	var failure error
	for _, service := range instance.Services {
		write := func(what string, content any) {
			data, err := yaml.Marshal(content)
			if err != nil {
				failure = err
			}
			fmt.Fprintf(&text, "---\n# Service %s: %s\n%s", service.Name, what, data)
		}
		writeRelease := func(what string, r serviceplan.Release) {
			write(what, map[string]release{"helmRelease": {r.Name, r.Namespace, r.Chart, r.Options, r.Values}})
		}
		for _, dependency := range service.Dependencies {
			writeRelease("a Helm release that the cluster's instances share", dependency)
		}
		for _, object := range service.Supplemental {
			write("a supplemental object", object.Object)
		}
		if service.Resource != nil {
			write("the resource", service.Resource.Object)
		}
		if service.Release != nil {
			writeRelease("the instance's Helm release", *service.Release)
		}
		for _, endpoint := range service.Endpoints {
			traits := string(endpoint.NetworkingType)
			if endpoint.Primary {
				traits += ", primary"
			}
			fmt.Fprintf(&text, "# Endpoint %q: %s, ports %v, %s\n", endpoint.Name, endpoint.Host, endpoint.Ports, traits)
		}
	}
	return text.String(), failure
}
