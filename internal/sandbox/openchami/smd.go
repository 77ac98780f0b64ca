package openchami

import (
	"net/http"
	"regexp"
	"strings"
	"time"
)

// inventory is SMD's database.
type inventory struct {
	components map[string]*Component
	groups     map[string]*Group
	// memberships has the labels of each component's groups.
	memberships map[string][]string
	bmcs        map[string]registration
	systems     map[string]system
	// owners has the component of each MAC address.
	owners   map[string]string
	reserved map[string]time.Time
}

func newInventory() inventory {
	return inventory{
		map[string]*Component{}, map[string]*Group{}, map[string][]string{}, map[string]registration{},
		map[string]system{}, map[string]string{}, map[string]time.Time{},
	}
}

func (s *Server) routeSMD(rt router) {
	rt.public("GET /service/ready", func(*http.Request) reply {
		return answer(http.StatusOK, object{"code": 0, "message": "HSM is healthy"})
	})

	rt.public("GET /State/Components", s.listComponents)
	rt.public("GET /State/Components/{xname}", s.withComponent(func(_ *http.Request, c *Component) reply { return answer(http.StatusOK, c) }))
	rt.protected("POST /State/Components", taking(problem, s.postComponents))
	rt.protected("DELETE /State/Components/{xname}", s.withComponent(s.deleteComponent))
	for _, field := range []string{"Role", "Enabled", "NID", "FlagOnly", "StateData", "SoftwareStatus"} {
		rt.protected("PATCH /State/Components/{xname}/"+field, s.patchComponent(field))
	}

	rt.public("GET /Inventory/EthernetInterfaces", s.listInterfaces)
	rt.protected("GET /Inventory/ComponentEndpoints", s.listSystems)
	rt.protected("GET /Inventory/ComponentEndpoints/{xname}", s.getSystem)
	rt.protected("GET /Inventory/RedfishEndpoints", s.listBMCs)
	rt.protected("GET /Inventory/RedfishEndpoints/{xname}", s.getBMC)
	rt.protected("POST /Inventory/RedfishEndpoints", taking(problem, s.postBMC))
	rt.protected("DELETE /Inventory/RedfishEndpoints/{xname}", s.deleteBMC)

	s.routeGroups(rt)
	rt.protected("GET /memberships", s.listMemberships)
	rt.protected("GET /memberships/{xname}", s.withComponent(func(_ *http.Request, c *Component) reply { return answer(http.StatusOK, s.membership(c)) }))

	rt.protected("POST /locks/lock", taking(problem, s.setLocks(true)))
	rt.protected("POST /locks/unlock", taking(problem, s.setLocks(false)))
	rt.protected("POST /locks/service/reservations", taking(problem, s.reserve))
}

func created(path string) reply {
	return answer(http.StatusCreated, []object{{"URI": SMDPath + path}}).with("Location", SMDPath+path)
}

func deleted() reply { return answer(http.StatusOK, object{"code": 0, "message": "deleted 1 entry"}) }

var nodeXname = regexp.MustCompile(`^(x\d{1,4}c\d+s\d+b\d+)n\d+$`)

func bmcOf(xname string) string { return nodeXname.ReplaceAllString(xname, "$1") }

func normalMAC(mac string) string { return strings.ToLower(strings.ReplaceAll(mac, "-", ":")) }
