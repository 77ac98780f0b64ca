package openchami

import (
	"net/http"
	"slices"
)

// checkMembers stands for the database's keys: a component is in at most one group of an exclusiveGroup.
func (s *Server) checkMembers(g *Group, ids ...string) (status int, detail string) {
	for _, id := range ids {
		if s.smd.components[id] == nil {
			return http.StatusBadRequest, noComponent
		}
		for _, label := range s.smd.memberships[id] {
			if g.ExclusiveGroup != "" && label != g.Label && s.smd.groups[label].ExclusiveGroup == g.ExclusiveGroup {
				return http.StatusConflict, memberTaken
			}
		}
	}
	return 0, ""
}

func (s *Server) join(g *Group, id string) {
	if !slices.Contains(s.smd.memberships[id], g.Label) {
		g.Members.IDs = append(g.Members.IDs, id)
		s.smd.memberships[id], s.copies.stale[id] = append(s.smd.memberships[id], g.Label), true
	}
}

func (s *Server) leave(g *Group, id string) {
	g.Members.IDs = without(g.Members.IDs, id)
	s.smd.memberships[id], s.copies.stale[id] = without(s.smd.memberships[id], g.Label), true
}

func (s *Server) setMembers(g *Group, ids []string) {
	old := g.Members.IDs
	g.Members.IDs = nil
	for _, id := range old {
		s.leave(g, id)
	}
	for _, id := range ids {
		s.join(g, id)
	}
}

func without(list []string, item string) []string {
	return slices.DeleteFunc(list, func(other string) bool { return other == item })
}

func (s *Server) postMember(r *http.Request, g *Group) reply {
	return taking(problem, func(_ *http.Request, member struct{ ID string }) reply {
		if slices.Contains(s.smd.memberships[member.ID], g.Label) {
			return problem(http.StatusConflict, "operation would conflict with an existing member in the same group.")
		}
		if status, detail := s.checkMembers(g, member.ID); status != 0 {
			return problem(status, detail)
		}
		s.join(g, member.ID)
		return created("/groups/" + g.Label + "/members/" + member.ID)
	})(r)
}

// putMembers does not tell a taken component from a broken database.
func (s *Server) putMembers(r *http.Request, g *Group) reply {
	return taking(problem, func(_ *http.Request, members Members) reply {
		if status, _ := s.checkMembers(g, members.IDs...); status != 0 {
			return storeFailed(r)
		}
		s.setMembers(g, members.IDs)
		return answer(http.StatusCreated, each(members.IDs, func(id string) object { return object{"URI": SMDPath + "/groups/" + g.Label + "/members/" + id} }))
	})(r)
}

func (s *Server) deleteMember(r *http.Request, g *Group) reply {
	if !slices.Contains(s.smd.memberships[r.PathValue("xname")], g.Label) {
		return problem(http.StatusNotFound, "group has no such member.")
	}
	s.leave(g, r.PathValue("xname"))
	return deleted()
}

type membership struct {
	ID            string   `json:"id"`
	GroupLabels   []string `json:"groupLabels"`
	PartitionName string   `json:"partitionName"`
}

func (s *Server) membership(c *Component) membership {
	return membership{ID: c.ID, GroupLabels: append([]string{}, s.smd.memberships[c.ID]...)}
}

func (s *Server) listMemberships(r *http.Request) reply {
	components, refusal := s.selectComponents(r.URL.Query())
	if refusal != "" {
		return problem(http.StatusBadRequest, refusal)
	}
	slices.Reverse(components) // SMD's order is arbitrary, so nobody may count on a sorted list.
	return answer(http.StatusOK, each(components, s.membership))
}
