package openchami

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Component is an entry of SMD, in its wire format.
type Component struct {
	ID             string
	Type           string
	State          string `json:",omitempty"`
	Flag           string `json:",omitempty"`
	Enabled        *bool  `json:",omitempty"`
	SoftwareStatus string `json:",omitempty"`
	Role           string `json:",omitempty"`
	SubRole        string `json:",omitempty"`
	NID            int    `json:",omitempty"`
	Arch           string `json:",omitempty"`
	Class          string `json:",omitempty"`
	Locked         bool   `json:",omitempty"`
}

// filter is a query parameter that selects components.
type filter struct {
	value func(*Component) string
	// kind and choices are set if SMD refuses other values.
	kind    string
	choices []string
}

var filters = map[string]filter{
	"id":             {value: func(c *Component) string { return c.ID }},
	"type":           {value: func(c *Component) string { return c.Type }},
	"state":          {value: func(c *Component) string { return c.State }},
	"flag":           {value: func(c *Component) string { return c.Flag }},
	"enabled":        {value: func(c *Component) string { return strconv.FormatBool(*c.Enabled) }},
	"softwarestatus": {value: func(c *Component) string { return c.SoftwareStatus }},
	"subrole":        {value: func(c *Component) string { return c.SubRole }},
	"nid":            {value: func(c *Component) string { return strconv.Itoa(c.NID) }},
	"class":          {value: func(c *Component) string { return c.Class }},
	"locked":         {value: func(c *Component) string { return strconv.FormatBool(c.Locked) }},
	"role":           {func(c *Component) string { return c.Role }, "Role", []string{"Compute", "Service", "System", "Application", "Storage", "Management"}},
	"arch":           {func(c *Component) string { return c.Arch }, "Arch", []string{"X86", "ARM", "Other", "UNKNOWN"}},
}

func containsFold(list []string, value string) bool {
	return slices.ContainsFunc(list, func(item string) bool { return strings.EqualFold(item, value) })
}

// selectComponents ORs the values of a parameter, and ANDs the parameters. Unknown ones are ignored.
func (s *Server) selectComponents(query url.Values) (selected []*Component, refusal string) {
	selected = slices.AppendSeq([]*Component{}, maps.Values(s.smd.components))
	for name, values := range query {
		f, known := filters[strings.ToLower(name)]
		if !known {
			continue
		}
		var wanted, unwanted []string
		for _, value := range values {
			value, negated := strings.CutPrefix(value, "!")
			if f.choices != nil && !containsFold(f.choices, value) {
				return nil, "bad query param: Argument was not a valid HMS " + f.kind
			}
			if negated {
				unwanted = append(unwanted, value)
			} else {
				wanted = append(wanted, value)
			}
		}
		selected = slices.DeleteFunc(selected, func(c *Component) bool {
			return containsFold(unwanted, f.value(c)) || wanted != nil && !containsFold(wanted, f.value(c))
		})
	}
	if labels := query["group"]; labels != nil {
		if !validNames(labels...) {
			return nil, "bad query param: no such group"
		}
		selected = slices.DeleteFunc(selected, func(c *Component) bool {
			return !slices.ContainsFunc(s.smd.memberships[c.ID], func(label string) bool { return containsFold(labels, label) })
		})
	}
	slices.SortFunc(selected, func(a, b *Component) int { return cmp.Compare(a.ID, b.ID) })
	return selected, ""
}

func (s *Server) listComponents(r *http.Request) reply {
	components, refusal := s.selectComponents(r.URL.Query())
	if refusal != "" {
		return problem(http.StatusBadRequest, refusal)
	}
	if r.URL.Query().Get("nidonly") == "true" {
		for i, c := range components {
			components[i] = &Component{ID: c.ID, Type: c.Type, NID: c.NID}
		}
	}
	return answer(http.StatusOK, object{"Components": components})
}

func (s *Server) withComponent(handle func(*http.Request, *Component) reply) handler {
	return func(r *http.Request) reply {
		if c := s.smd.components[strings.ToLower(r.PathValue("xname"))]; c != nil {
			return handle(r, c)
		}
		return problem(http.StatusNotFound, "no such xname.")
	}
}

func (s *Server) putComponent(c Component) {
	c.Enabled = cmp.Or(c.Enabled, new(true))
	s.smd.components[c.ID], s.copies.stale[c.ID] = &c, true
}

type componentList struct {
	Components []Component
	Force      bool
}

// postComponents never changes the role or NID of a component that exists, even by force.
func (s *Server) postComponents(_ *http.Request, list componentList) reply {
	for _, c := range list.Components {
		if !nodeXname.MatchString(c.ID) {
			return problem(http.StatusBadRequest, fmt.Sprintf("couldn't validate components: xname ID '%s' is invalid", c.ID))
		}
	}
	for _, c := range list.Components {
		c.Type, c.Flag, c.Role = "Node", cmp.Or(c.Flag, "OK"), cmp.Or(c.Role, "Compute")
		if old := s.smd.components[c.ID]; old == nil {
			s.putComponent(c)
		} else if list.Force {
			old.State, old.Flag, old.Arch, old.Class = c.State, c.Flag, c.Arch, c.Class
		}
	}
	return empty(http.StatusNoContent)
}

func (s *Server) patchComponent(field string) handler {
	return s.withComponent(func(r *http.Request, c *Component) reply {
		return taking(problem, func(_ *http.Request, patch Component) reply {
			switch field {
			case "Role":
				c.Role, c.SubRole = patch.Role, patch.SubRole
			case "Enabled":
				c.Enabled = cmp.Or(patch.Enabled, c.Enabled)
			case "NID":
				c.NID = patch.NID
			case "FlagOnly":
				c.Flag = patch.Flag
			case "StateData":
				c.State, c.Flag = patch.State, cmp.Or(patch.Flag, "OK")
			case "SoftwareStatus":
				c.SoftwareStatus = patch.SoftwareStatus
			}
			s.copies.stale[c.ID] = true
			return empty(http.StatusNoContent)
		})(r)
	})
}

// deleteComponent silently takes the component out of its groups.
func (s *Server) deleteComponent(_ *http.Request, c *Component) reply {
	for _, label := range slices.Clone(s.smd.memberships[c.ID]) {
		s.leave(s.smd.groups[label], c.ID)
	}
	delete(s.smd.components, c.ID)
	return deleted()
}
