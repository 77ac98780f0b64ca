package openchami

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// bssEntry is a set of boot parameters. BSS keeps one for each name: an xname, a role, "Default", or the MAC address of an unknown node.
type bssEntry struct {
	Hosts     []string `json:"hosts,omitempty"`
	MACs      []string `json:"macs,omitempty"`
	NIDs      []int    `json:"nids,omitempty"`
	Params    string   `json:"params,omitempty"`
	Kernel    string   `json:"kernel,omitempty"`
	Initrd    string   `json:"initrd,omitempty"`
	CloudInit struct{} `json:"cloud-init"`
}

func (s *Server) routeBSS(rt router) {
	rt.public("GET /service/status", func(*http.Request) reply { return answer(http.StatusOK, object{"bss-status": "running"}) })
	rt.protected("GET /bootparameters", s.listBSS)
	for _, verb := range []string{http.MethodPut, http.MethodPost, http.MethodPatch, http.MethodDelete} {
		rt.protected(verb+" /bootparameters", taking(problem, s.changeBSS))
	}
	rt.public("GET /bootscript", func(r *http.Request) reply {
		names := s.bssNames(bssSelector(r))
		if len(names) == 0 {
			return problem(http.StatusBadRequest, "Need a mac=, name=, or nid= parameter")
		}
		return s.bssScript(r.URL.Query().Get("mac"), names[0])
	})
}

func bssSelector(r *http.Request) bssEntry {
	values := func(name string) []string {
		return strings.FieldsFunc(strings.Join(r.URL.Query()[name], ","), func(c rune) bool { return c == ',' })
	}
	selector := bssEntry{Hosts: values("name"), MACs: values("mac")}
	for _, value := range values("nid") {
		if nid, err := strconv.Atoi(value); err == nil {
			selector.NIDs = append(selector.NIDs, nid)
		}
	}
	return selector
}

// bssNames resolves a selector through SMD, which knows all NICs of a node.
func (s *Server) bssNames(selector bssEntry) []string {
	names := slices.Clone(selector.Hosts)
	for _, mac := range selector.MACs {
		names = append(names, cmp.Or(s.smd.owners[normalMAC(mac)], normalMAC(mac)))
	}
	if len(selector.NIDs) > 0 {
		for _, c := range s.smd.components {
			if slices.Contains(selector.NIDs, c.NID) {
				names = append(names, c.ID)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (s *Server) listBSS(r *http.Request) reply {
	names := keysOrAll(s.bss, nil)
	if len(r.URL.Query()) > 0 {
		wanted := s.bssNames(bssSelector(r))
		if names = slices.DeleteFunc(names, func(name string) bool { return !slices.Contains(wanted, name) }); len(names) == 0 {
			return problem(http.StatusNotFound, "Cannot find boot parameters for the given hosts, MACs or NIDs")
		}
	}
	return answer(http.StatusOK, each(names, func(name string) bssEntry { return s.bss[name] }))
}

// changeBSS takes its selector from the body, even for DELETE.
func (s *Server) changeBSS(r *http.Request, sent bssEntry) reply {
	names := s.bssNames(sent)
	if len(names) == 0 {
		return problem(http.StatusBadRequest, "No data")
	}
	for _, name := range names {
		switch _, exists := s.bss[name]; {
		case exists && r.Method == http.MethodPost:
			return problem(http.StatusBadRequest, "Bad Request: Already exists: "+name)
		case !exists && r.Method == http.MethodPatch:
			return problem(http.StatusNotFound, "Not Found: "+name)
		case !exists && r.Method == http.MethodDelete:
			return problem(http.StatusBadRequest, "Key "+name+" does not exist")
		}
	}
	for _, name := range names {
		if r.Method == http.MethodDelete {
			delete(s.bss, name)
			s.logEntry(EntryDeleted, name, []string{name}, nil)
			continue
		}
		entry := sent
		if old := s.bss[name]; r.Method == http.MethodPatch {
			entry.Kernel, entry.Initrd, entry.Params = cmp.Or(sent.Kernel, old.Kernel), cmp.Or(sent.Initrd, old.Initrd), cmp.Or(sent.Params, old.Params)
		}
		// Each name's entry shows only the selectors that led to it.
		entry.Hosts = slices.DeleteFunc(slices.Clone(sent.Hosts), func(host string) bool { return host != name })
		entry.MACs = slices.DeleteFunc(each(sent.MACs, normalMAC), func(mac string) bool { return mac != name && s.smd.owners[mac] != name })
		entry.NIDs = slices.DeleteFunc(slices.Clone(sent.NIDs), func(nid int) bool { return s.smd.components[name] == nil || s.smd.components[name].NID != nid })
		s.bss[name] = entry
		s.logEntry(EntryWritten, name, []string{name}, nil)
	}
	if r.Method == http.MethodPost {
		return empty(http.StatusCreated)
	}
	return empty(http.StatusOK)
}

// bssScript escapes nothing. A node that BSS cannot boot is told to ask again.
func (s *Server) bssScript(mac, name string) reply {
	const contentType = "text/plain; charset=UTF-8"
	chain := "chain " + s.url + BSSPath + "/bootscript?mac=" + mac
	c := s.smd.components[name]
	if c == nil {
		return text(http.StatusOK, contentType, lines("#!ipxe", "sleep 10", chain+"&arch=${buildarch}"))
	}
	for _, key := range []string{name, c.Role, "Default"} {
		entry := s.bss[key]
		if entry.Kernel == "" {
			continue
		}
		params := withParam(withParam(entry.Params, "xname", name), "nid", strconv.Itoa(c.NID))
		params = withParam(withParam(params, "BOOTIF", bootInterface(mac)), "ds", "nocloud-net;s="+s.url+"/")
		var loadInitrd string
		if entry.Initrd != "" {
			params, loadInitrd = "initrd=initrd "+params, lines("initrd --name initrd "+entry.Initrd+" || goto boot_retry")
		}
		return text(http.StatusOK, contentType, lines("#!ipxe", fmt.Sprintf("kernel --name kernel %s %s || goto boot_retry", entry.Kernel, params),
			loadInitrd+"boot || goto boot_retry", ":boot_retry", "sleep 30", chain+"&retry=1", ""))
	}
	return problem(http.StatusNotFound, name+": this host not configured for booting.")
}
