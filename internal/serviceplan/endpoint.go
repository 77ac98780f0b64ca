package serviceplan

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/serviceplan/expr"
)

// Endpoint is an address of an instance.
type Endpoint struct {
	Name, Host     string
	Ports          []int32
	Primary        bool
	NetworkingType addonsv1.NetworkingType
}

// endpoint is an Endpoint with its host and its further ports still trees.
type endpoint struct {
	Endpoint
	host  any
	ports []any
}

func (c *compiler) endpoints(s *service, path *field.Path) {
	for _, name := range sortedKeys(s.spec.EndpointConfiguration) {
		spec, path := s.spec.EndpointConfiguration[name], path.Key(name)
		c.checkName(path, name)
		read := func(path *field.Path, label, source string) any {
			return c.leaf(place{service: s, path: path, label: "endpoint " + name + " " + label, public: true}, source, nil, readField)
		}
		compiled := endpoint{
			Endpoint: Endpoint{Name: name, Ports: spec.Ports, Primary: spec.Primary, NetworkingType: cmp.Or(spec.NetworkingType, addonsv1.NetworkingPublic)},
			host:     read(path.Child("host"), "host", spec.Host),
		}
		for i, port := range spec.PortExpressions {
			compiled.ports = append(compiled.ports, read(path.Child("portExpressions").Index(i), fmt.Sprintf("port %d", i+1), port))
		}
		s.endpoints = append(s.endpoints, compiled)
	}
}

// checkName checks a key that becomes a name in an instance's status.
func (c *compiler) checkName(path *field.Path, name string) {
	if name == "" || len(name) > maxNameLength {
		c.fail(path, "the name must have 1 to %d bytes", maxNameLength)
	}
}

func (e *evaluator) endpoint(compiled endpoint) (Endpoint, error) {
	values, err := e.document(map[string]any{"host": compiled.host, "ports": compiled.ports})
	if err != nil {
		return Endpoint{}, err
	}
	rendered := compiled.Endpoint
	rendered.Host, rendered.Ports = expr.Format(values["host"]), slices.Clone(compiled.Ports)
	if address, err := netip.ParseAddr(rendered.Host); (err != nil || address.Zone() != "") && len(validation.IsDNS1123Subdomain(strings.ToLower(rendered.Host))) > 0 {
		return Endpoint{}, fmt.Errorf("endpoint %s: %s is neither a DNS name nor an IP address", compiled.Name, show(rendered.Host))
	}
	for _, value := range values["ports"].([]any) {
		port, err := strconv.ParseUint(expr.Format(value), 10, 16)
		if err != nil || port == 0 {
			return Endpoint{}, fmt.Errorf("endpoint %s: %s is not a port from 1 to 65535", compiled.Name, show(value))
		}
		if !slices.Contains(rendered.Ports, int32(port)) {
			rendered.Ports = append(rendered.Ports, int32(port))
		}
	}
	return rendered, nil
}
