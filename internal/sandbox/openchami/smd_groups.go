package openchami

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// Group is a group of SMD, in its wire format.
type Group struct {
	Label          string   `json:"label"`
	Description    string   `json:"description"`
	ExclusiveGroup string   `json:"exclusiveGroup,omitempty"`
	Tags           []string `json:"tags,omitempty"`
	Members        Members  `json:"members"`
}

// Members are the components of a group.
type Members struct {
	IDs []string `json:"ids"`
}

const (
	maxColumnChars = 255

	invalidGroup = "couldn't validate group: group or partition field has invalid characters"
	labelTaken   = "operation would conflict with an existing group that has the same label or duplicate ids found in request."
	memberTaken  = "operation would conflict with an existing member in another exclusive group."
	noComponent  = "linked component does not exist"
)

var groupName = regexp.MustCompile(`^[a-zA-Z0-9:._-]+$`)

func validNames(names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return !groupName.MatchString(name) })
}

func tooLong(text string) bool { return utf8.RuneCountInString(text) > maxColumnChars }

func storeFailed(r *http.Request) reply {
	return problem(http.StatusInternalServerError, "operation '"+r.Method+"' failed during store.")
}

func (g *Group) clone() Group {
	clone := *g
	clone.Tags, clone.Members.IDs = slices.Clone(g.Tags), append([]string{}, g.Members.IDs...)
	return clone
}

func (s *Server) routeGroups(rt router) {
	rt.protected("GET /groups", s.listGroups)
	rt.protected("POST /groups", taking(problem, s.postGroup))
	rt.protected("GET /groups/{label}", s.withGroup(func(_ *http.Request, g *Group) reply { return answer(http.StatusOK, g.clone()) }))
	rt.protected("PATCH /groups/{label}", s.withGroup(patchGroup))
	rt.protected("DELETE /groups/{label}", s.withGroup(func(_ *http.Request, g *Group) reply {
		s.setMembers(g, nil)
		delete(s.smd.groups, g.Label)
		return deleted()
	}))
	rt.protected("GET /groups/{label}/members", s.withGroup(func(_ *http.Request, g *Group) reply { return answer(http.StatusOK, g.clone().Members) }))
	rt.protected("POST /groups/{label}/members", s.withGroup(s.postMember))
	rt.protected("PUT /groups/{label}/members", s.withGroup(s.putMembers))
	rt.protected("DELETE /groups/{label}/members/{xname}", s.withGroup(s.deleteMember))
}

func (s *Server) withGroup(handle func(*http.Request, *Group) reply) handler {
	return func(r *http.Request) reply {
		label := strings.ToLower(r.PathValue("label"))
		if g := s.smd.groups[label]; g != nil {
			return handle(r, g)
		}
		if r.Method == http.MethodGet {
			return problem(http.StatusNotFound, "No such group: "+label)
		}
		return problem(http.StatusNotFound, "no such group.")
	}
}

func (s *Server) listGroups(r *http.Request) reply {
	groups, tags := []Group{}, r.URL.Query()["tag"]
	for _, label := range keysOrAll(s.smd.groups, r.URL.Query()["group"]) {
		if g := s.smd.groups[label]; tags == nil || slices.ContainsFunc(g.Tags, func(tag string) bool { return containsFold(tags, tag) }) {
			groups = append(groups, g.clone())
		}
	}
	return answer(http.StatusOK, groups)
}

func (s *Server) postGroup(r *http.Request, g Group) reply {
	g.Label, g.ExclusiveGroup, g.Tags = strings.ToLower(g.Label), strings.ToLower(g.ExclusiveGroup), each(g.Tags, strings.ToLower)
	ids := g.Members.IDs
	switch {
	case !validNames(g.Label) || !validNames(g.Tags...) || g.ExclusiveGroup != "" && !validNames(g.ExclusiveGroup):
		return problem(http.StatusBadRequest, invalidGroup)
	case tooLong(g.Description) || tooLong(g.Label) || slices.ContainsFunc(g.Tags, tooLong):
		return storeFailed(r)
	case s.smd.groups[g.Label] != nil || len(slices.Compact(slices.Sorted(slices.Values(ids)))) != len(ids):
		return problem(http.StatusConflict, labelTaken)
	}
	if status, detail := s.checkMembers(&g, ids...); status != 0 {
		return problem(status, detail)
	}
	g.Members.IDs = nil
	s.smd.groups[g.Label] = &g
	s.setMembers(&g, ids)
	return created("/groups/" + g.Label)
}

func patchGroup(r *http.Request, g *Group) reply {
	type groupPatch struct {
		Description *string
		Tags        *[]string
	}
	return taking(problem, func(_ *http.Request, patch groupPatch) reply {
		patched := *g
		if patch.Description != nil {
			patched.Description = *patch.Description
		}
		if patch.Tags != nil {
			patched.Tags = each(*patch.Tags, strings.ToLower)
		}
		if !validNames(patched.Tags...) {
			return problem(http.StatusBadRequest, invalidGroup)
		}
		if tooLong(patched.Description) || slices.ContainsFunc(patched.Tags, tooLong) {
			return storeFailed(r)
		}
		*g = patched
		return empty(http.StatusNoContent)
	})(r)
}
