package opennebula

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/utils/ptr"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	one "github.com/omnebula/omnebula/internal/opennebula"
)

const (
	// revisionPrefix starts the label that says what a router's VM was made from. It is stored in OpenNebula.
	revisionPrefix = "omnebula/router-v1/"
	// networksAttribute holds, in a router, the digest of the networks that it was made for.
	networksAttribute = "OMNEBULA_NETWORKS_V1"
	balancerPrefix    = "ONEAPP_VNF_HAPROXY_"
)

// inNICOrder returns the networks that are set, in the order of the router's NICs.
func inNICOrder(networks infrav1.OpenNebulaClusterNetworks) []*infrav1.OpenNebulaClusterNetwork {
	return slices.DeleteFunc([]*infrav1.OpenNebulaClusterNetwork{networks.Public, networks.Private},
		func(network *infrav1.OpenNebulaClusterNetwork) bool { return network == nil })
}

// routes reports whether the machines are behind the router, rather than beside it.
func routes(spec infrav1.OpenNebulaClusterSpec) bool {
	return spec.Router != nil && spec.Networks.Public != nil && spec.Networks.Private != nil
}

func servesDNS(spec infrav1.OpenNebulaClusterSpec) bool {
	return routes(spec) && ptr.Deref(spec.Router.DNS, true)
}

// renderRouterNIC adds to the fields that pick a network. The private network's gateway and name servers are for
// those behind the router, so they are left out unless it is the only network.
func renderRouterNIC(picked one.Template, network *infrav1.OpenNebulaClusterNetwork, address string, outward bool) one.Template {
	nic := picked.With("FLOATING_IP", "YES")
	if address != "" {
		nic = nic.With("IP", address)
	}
	if ptr.Deref(network.FloatingOnly, false) {
		nic = nic.With("FLOATING_ONLY", "YES")
	}
	if outward && network.Gateway != "" {
		nic = nic.With("GATEWAY", network.Gateway)
	}
	if outward && len(network.DNS) > 0 {
		nic = nic.With("DNS", strings.Join(network.DNS, " "))
	}
	return nic
}

// renderRouterContext returns a new VM's context but for the load balancer. The name servers are those to forward to.
func renderRouterContext(spec infrav1.OpenNebulaClusterSpec, base one.Template, nameservers []string) one.Template {
	nat := routes(spec) && ptr.Deref(spec.Router.NAT, true)
	context := base.With("NETWORK", "YES").With("ONEAPP_VNF_NAT4_ENABLED", applianceFlag(nat)).With("ONEAPP_VNF_DNS_ENABLED", applianceFlag(servesDNS(spec)))
	if nat {
		context = context.With("ONEAPP_VNF_NAT4_INTERFACES_OUT", "eth0")
	}
	if servesDNS(spec) {
		// On every interface it would answer the public network too.
		context = context.With("ONEAPP_VNF_DNS_INTERFACES", "eth1").With("ONEAPP_VNF_DNS_USE_ROOTSERVERS", applianceFlag(len(nameservers) == 0))
		if len(nameservers) > 0 {
			context = context.With("ONEAPP_VNF_DNS_NAMESERVERS", strings.Join(nameservers, " "))
		}
	}
	if spec.Router.VRRPID != 0 {
		context = context.With("ONEAPP_VNF_KEEPALIVED_VRID", strconv.Itoa(int(spec.Router.VRRPID)))
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Router.Context)) {
		context = context.With(name, string(spec.Router.Context[name]))
	}
	return context
}

// renderBalancer returns all of HAProxy's context variables. The backends are static, and OneGate is off: through
// it, any VM on the network could enlist as a backend.
func renderBalancer(balancer *infrav1.OpenNebulaLoadBalancer, address string, backends []string) one.Template {
	variables := one.Template{}.With(balancerPrefix+"ENABLED", applianceFlag(balancer != nil))
	if balancer == nil {
		return variables
	}
	variables = variables.With(balancerPrefix+"ONEGATE_ENABLED", "NO")
	for i, number := range balancer.Ports {
		listener, port := fmt.Sprintf("%sLB%d_", balancerPrefix, i), strconv.Itoa(int(number))
		variables = variables.With(listener+"IP", address).With(listener+"PORT", port)
		for j, backend := range backends {
			server := fmt.Sprintf("%sSERVER%d_", listener, j)
			variables = variables.With(server+"HOST", backend).With(server+"PORT", port)
		}
	}
	return variables
}

// withBalancer returns the context with these as HAProxy's only variables.
func withBalancer(context, balancer one.Template) one.Template {
	others := slices.DeleteFunc(slices.Clone(context), func(a one.Attribute) bool { return strings.HasPrefix(a.Name, balancerPrefix) })
	return slices.Concat(others, balancer)
}

// balancerDigest is the same for two contexts that give HAProxy the same variables.
func balancerDigest(context one.Template) string {
	variables := map[string]string{}
	for _, variable := range context {
		if strings.HasPrefix(variable.Name, balancerPrefix) {
			variables[variable.Name] = variable.Value
		}
	}
	return digestOfJSON(variables)
}

// routerRevision returns the label of the VMs that are what the spec asks for.
func routerRevision(router infrav1.OpenNebulaRouter, routerID int) string {
	router.Replicas, router.NAT, router.DNS = 0, new(ptr.Deref(router.NAT, true)), new(ptr.Deref(router.DNS, true))
	return fmt.Sprintf("%s%d-%s", revisionPrefix, routerID, digestOfJSON(router))
}

func digestOfJSON[T infrav1.OpenNebulaRouter | infrav1.OpenNebulaClusterNetworks | map[string]string](value T) string {
	text, _ := json.Marshal(value) //nolint:errchkjson // These types hold nothing that JSON cannot.
	sum := sha256.Sum256(text)
	return fmt.Sprintf("%x", sum[:8])
}

func applianceFlag(on bool) string {
	if on {
		return "YES"
	}
	return "NO"
}
