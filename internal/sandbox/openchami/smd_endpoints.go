package openchami

import (
	"fmt"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"
)

// registration enters a BMC with its systems.
type registration struct {
	ID, Type, FQDN, User, Password string
	Systems                        []registeredSystem
}

type registeredSystem struct {
	URI, UUID, Name string
	Actions         []string
	Interfaces      []registeredNIC `json:"ethernet_interfaces"`
}

type registeredNIC struct{ MAC, IP, Description string }

// system is a node's ComponentEndpoint, with its interfaces.
type system struct {
	registeredSystem
	bmc     string
	updated time.Time
}

func (s *Server) registerBMC(bmc registration) { s.smd.bmcs[bmc.ID] = bmc }

func (s *Server) registerSystem(bmc, xname string, registered registeredSystem) {
	s.smd.systems[xname], s.copies.stale[xname] = system{registered, bmc, s.now()}, true
	for _, nic := range registered.Interfaces {
		s.smd.owners[normalMAC(nic.MAC)] = xname
	}
}

// postBMC rewrites the nodes' components too, which erases their flag and architecture. One that it creates has no role.
func (s *Server) postBMC(_ *http.Request, bmc registration) reply {
	if _, exists := s.smd.bmcs[bmc.ID]; exists {
		return problem(http.StatusConflict, "operation would conflict with an existing resource that has the same FQDN or xname ID.")
	}
	s.registerBMC(bmc)
	for i, registered := range bmc.Systems {
		c := Component{ID: fmt.Sprintf("%sn%d", bmc.ID, i), Type: "Node", State: "On", NID: i + 1}
		if old := s.smd.components[c.ID]; old != nil {
			c.Role, c.NID = old.Role, old.NID
		}
		s.putComponent(c)
		s.registerSystem(bmc.ID, c.ID, registered)
	}
	return created("/Inventory/RedfishEndpoints/" + bmc.ID)
}

func (s *Server) deleteBMC(r *http.Request) reply {
	id := r.PathValue("xname")
	if _, exists := s.smd.bmcs[id]; !exists {
		return problem(http.StatusNotFound, "no such xname.")
	}
	delete(s.smd.bmcs, id)
	maps.DeleteFunc(s.smd.systems, func(_ string, sys system) bool { return sys.bmc == id })
	return deleted()
}

// keysOrAll returns those of the wanted keys that exist, or all if none is asked for.
func keysOrAll[V any](m map[string]V, wanted []string) []string {
	if wanted == nil {
		return slices.Sorted(maps.Keys(m))
	}
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(wanted))), func(key string) bool {
		_, exists := m[key]
		return !exists
	})
}

func (s *Server) listInterfaces(r *http.Request) reply {
	type address struct{ IPAddress string }
	type ethernetInterface struct {
		ID, Description, MACAddress, LastUpdate, ComponentID, Type string
		IPAddresses                                                []address
	}
	list, macs := []ethernetInterface{}, r.URL.Query()["MACAddress"]
	for _, xname := range keysOrAll(s.smd.systems, r.URL.Query()["ComponentID"]) {
		sys := s.smd.systems[xname]
		for _, nic := range sys.Interfaces {
			mac, addresses := normalMAC(nic.MAC), []address{}
			if nic.IP != "" {
				addresses = append(addresses, address{nic.IP})
			}
			if macs == nil || containsFold(macs, mac) {
				list = append(list, ethernetInterface{strings.ReplaceAll(mac, ":", ""), nic.Description, mac, sys.updated.Format(time.RFC3339Nano), xname, "Node", addresses})
			}
		}
	}
	return answer(http.StatusOK, list)
}

func (s *Server) describeSystem(xname string) object {
	sys, nics := s.smd.systems[xname], []object{}
	for _, nic := range sys.Interfaces {
		nics = append(nics, object{"RedfishId": "", "@odata.id": "", "Description": nic.Description, "InterfaceEnabled": true, "MACAddress": nic.MAC})
	}
	fqdn := s.smd.bmcs[sys.bmc].FQDN
	reset := object{"ResetType@Redfish.AllowableValues": sys.Actions, "@Redfish.ActionInfo": sys.URI + "/ResetActionInfo", "target": sys.URI + resetPath}
	return object{
		"ID": xname, "Type": "Node", "RedfishType": "ComputerSystem", "RedfishSubtype": "", "UUID": sys.UUID, "OdataID": sys.URI,
		"RedfishEndpointID": sys.bmc, "Enabled": true, "RedfishEndpointFQDN": fqdn, "RedfishURL": fqdn + sys.URI,
		"ComponentEndpointType": "ComponentEndpointComputerSystem",
		"RedfishSystemInfo":     object{"Name": sys.Name, "Actions": object{"#ComputerSystem.Reset": reset}, "EthernetNICInfo": nics},
	}
}

// describeBMC shows the password in clear, as SMD does without Vault.
func (s *Server) describeBMC(id string) object {
	bmc := s.smd.bmcs[id]
	described := object{
		"ID": id, "Type": bmc.Type, "Hostname": bmc.FQDN, "Domain": "", "FQDN": bmc.FQDN, "Enabled": true, "User": bmc.User, "Password": bmc.Password,
		"RediscoverOnUpdate": false, "DiscoveryInfo": object{"LastDiscoveryStatus": "NotYetQueried"},
	}
	if net.ParseIP(bmc.FQDN) != nil {
		described["IPAddress"] = bmc.FQDN
	}
	return described
}

func (s *Server) listSystems(r *http.Request) reply {
	return answer(http.StatusOK, object{"ComponentEndpoints": each(keysOrAll(s.smd.systems, r.URL.Query()["id"]), s.describeSystem)})
}

func (s *Server) listBMCs(r *http.Request) reply {
	return answer(http.StatusOK, object{"RedfishEndpoints": each(keysOrAll(s.smd.bmcs, r.URL.Query()["id"]), s.describeBMC)})
}

func (s *Server) getSystem(r *http.Request) reply {
	if _, exists := s.smd.systems[r.PathValue("xname")]; !exists {
		return problem(http.StatusNotFound, "no such xname.")
	}
	return answer(http.StatusOK, s.describeSystem(r.PathValue("xname")))
}

func (s *Server) getBMC(r *http.Request) reply {
	if _, exists := s.smd.bmcs[r.PathValue("xname")]; !exists {
		return problem(http.StatusNotFound, "no such xname.")
	}
	return answer(http.StatusOK, s.describeBMC(r.PathValue("xname")))
}

// each converts a list. The result is never nil.
func each[From, To any](list []From, convert func(From) To) []To {
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}
