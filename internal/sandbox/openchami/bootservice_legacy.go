package openchami

import (
	"net/http"
	"slices"
)

// routeLegacy adds boot-service's imitation of BSS, which differs from BSS in every verb.
func (s *Server) routeLegacy(rt router) {
	const path = " /boot/v1/bootparameters"
	configurations := s.boot.configurations
	rt.public("GET"+path, func(r *http.Request) reply {
		if len(r.URL.Query()) == 0 {
			return legacyList(http.StatusOK, configurations.list())
		}
		return legacyList(http.StatusOK, s.legacyMatches(legacySelector(r)))
	})
	rt.public("POST"+path, taking(problem, func(_ *http.Request, spec bootSpec) reply {
		return configurations.ifValid(spec, func() reply {
			return legacyList(http.StatusCreated, []*resource[bootSpec]{configurations.add(resourceMeta{Name: "legacy"}, spec)})
		})
	}))
	rt.public("PUT"+path, taking(problem, func(_ *http.Request, spec bootSpec) reply {
		return s.changeLegacy(spec, func(c *resource[bootSpec]) { configurations.set(c, spec) })
	}))
	rt.public("DELETE"+path, func(r *http.Request) reply {
		if len(r.URL.Query()) == 0 {
			return legacyProblem(http.StatusBadRequest, "Missing identifier", "At least one identifier (host, mac, nid, or name) must be provided")
		}
		return s.changeLegacy(legacySelector(r), configurations.remove)
	})
}

func legacySelector(r *http.Request) bootSpec {
	query := r.URL.Query()
	return bootSpec{Hosts: slices.Concat(query["host"], query["name"]), MACs: query["mac"]}
}

func (s *Server) legacyMatches(selector bootSpec) []*resource[bootSpec] {
	wanted := slices.Concat(selector.Hosts, selector.MACs)
	return slices.DeleteFunc(s.boot.configurations.list(), func(c *resource[bootSpec]) bool {
		return !slices.ContainsFunc(slices.Concat(c.Spec.Hosts, c.Spec.MACs), func(name string) bool { return containsFold(wanted, name) })
	})
}

func (s *Server) changeLegacy(selector bootSpec, change func(*resource[bootSpec])) reply {
	matches := s.legacyMatches(selector)
	if len(matches) == 0 {
		return legacyProblem(http.StatusNotFound, "No matching boot parameters found", "")
	}
	for _, match := range matches {
		change(match)
	}
	return legacyList(http.StatusOK, matches)
}

func legacyList(status int, configurations []*resource[bootSpec]) reply {
	type parameters struct {
		bssEntry
		Meta object `json:"meta"`
	}
	var list []parameters
	for _, c := range configurations {
		list = append(list, parameters{
			bssEntry{Hosts: c.Spec.Hosts, MACs: c.Spec.MACs, Params: c.Spec.Params, Kernel: c.Spec.Kernel, Initrd: c.Spec.Initrd},
			object{"comment": "Converted from modern BootConfiguration", "created-at": c.Metadata.CreatedAt, "modified-at": c.Metadata.UpdatedAt},
		})
	}
	return answer(status, object{"boot-parameters": list})
}

func legacyProblem(status int, title, detail string) reply {
	return answer(status, object{"type": "about:blank", "title": title, "detail": detail, "status": status})
}
