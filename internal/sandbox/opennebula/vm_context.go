package opennebula

import (
	"cmp"
	"maps"
	"strconv"

	"github.com/omnebula/omnebula/internal/sandbox/opennebula/template"
)

// interfaceKeys maps each ETHn_ key of the context to the NIC or network attribute that it comes from.
var interfaceKeys = map[string]string{
	"DNS": "DNS", "EXTERNAL": "EXTERNAL", "GATEWAY": "GATEWAY", "IP": "IP", "IP6": "IP6_GLOBAL",
	"IP6_GATEWAY": "GATEWAY6", "IP6_METHOD": "IP6_METHOD", "IP6_METRIC": "IP6_METRIC",
	"IP6_PREFIX_LENGTH": "PREFIX_LENGTH", "IP6_ULA": "IP6_ULA", "MAC": "MAC", "MASK": "NETWORK_MASK", "METHOD": "METHOD",
	"METRIC": "METRIC", "MTU": "GUEST_MTU", "NETWORK": "NETWORK_ADDRESS", "ROUTES": "ROUTES",
	"SEARCH_DOMAIN": "SEARCH_DOMAIN", "VLAN_ID": "VLAN_ID", "VROUTER_IP": "VROUTER_IP",
	"VROUTER_IP6": "VROUTER_IP6_GLOBAL", "VROUTER_MANAGEMENT": "VROUTER_MANAGEMENT",
}

func (c *cloud) createContext(v *vm) error {
	context := v.attributes.Vector("CONTEXT")
	if context == nil {
		return nil
	}
	complete, err := c.completeContext(v, context)
	maps.Copy(context, complete)
	return err
}

// completeContext expands the variables of a context and adds the keys of a router, and those that NETWORK and TOKEN ask for.
func (c *cloud) completeContext(v *vm, given template.Vector) (template.Vector, error) {
	context, err := given.Expand(v.resolve)
	if err != nil {
		return nil, err
	}
	if yes(context["NETWORK"]) {
		for _, nic := range v.attributes.Vectors("NIC") {
			c.addInterface(context, nic)
		}
	}
	for _, key := range routerKeys {
		if value := v.attributes.Get(key); value != "" {
			context[key] = value
		}
	}
	if yes(context["TOKEN"]) {
		context["ONEGATE_ENDPOINT"] = cmp.Or(c.options.OneGateEndpoint, DefaultOneGateEndpoint)
		context["VMID"] = strconv.Itoa(v.id)
		v.attributes.Set("CREATED_BY", strconv.Itoa(v.owner.id))
	}
	return context, nil
}

// addInterface overwrites whatever the context says about the NIC.
func (c *cloud) addInterface(context, nic template.Vector) {
	var settings template.Vector
	if n, ok := byTextID(&c.networks, nic["NETWORK_ID"]); ok {
		settings = n.settings
	}
	for suffix, source := range interfaceKeys {
		context["ETH"+nic["NIC_ID"]+"_"+suffix] = cmp.Or(nic[source], settings[source])
	}
	if static := nic["IP6"]; static != "" {
		context["ETH"+nic["NIC_ID"]+"_IP6"] = static
	}
}

// resolve gives the value of a context variable. An unknown one is empty.
func (v *vm) resolve(ref template.Reference) string {
	if ref.Key == "" {
		builtIn := map[string]string{
			"NAME": v.name, "UID": strconv.Itoa(v.owner.id), "UNAME": v.owner.name,
			"GID": strconv.Itoa(v.owner.group.id), "GNAME": v.owner.group.name,
		}
		return cmp.Or(builtIn[ref.Name], v.attributes.Get(ref.Name), v.userAttributes.Get(ref.Name))
	}
	if ref.Name == "USER" {
		return v.owner.attributes.Get(ref.Key)
	}
	for _, vector := range append(v.attributes.Vectors(ref.Name), v.userAttributes.Vectors(ref.Name)...) {
		if ref.WhereKey == "" || vector[ref.WhereKey] == ref.WhereValue {
			return vector[ref.Key]
		}
	}
	return ""
}
