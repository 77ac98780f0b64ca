package openchami

import (
	"context"
	"crypto/rand"
	"net/http"
	"strings"
	"unicode/utf8"
)

// MaxDescription is how many characters SMD can store in a group's description.
const MaxDescription = 255

// Group is an SMD group. Labels and tags take only a-z, 0-9 and "-:._".
type Group struct {
	Label, Description string
	// ExclusiveGroup names a set of groups of which a node can be in only one.
	ExclusiveGroup string
	// Tags and Members are sorted.
	Tags, Members []string
}

type wireGroup struct {
	Label          string   `json:"label"`
	Description    string   `json:"description,omitempty"`
	ExclusiveGroup string   `json:"exclusiveGroup,omitempty"`
	Tags           []string `json:"tags,omitempty"`
	Members        struct {
		IDs []string `json:"ids"`
	} `json:"members"`
}

func (g wireGroup) group() Group {
	return Group{Label: g.Label, Description: g.Description, ExclusiveGroup: g.ExclusiveGroup, Tags: sorted(g.Tags), Members: sorted(g.Members.IDs)}
}

// Group reads one group afresh.
func (s *Session) Group(ctx context.Context, label string) (Group, error) {
	group, err := getNamed[wireGroup](ctx, s.smd, "/groups", label)
	if err == nil && group.Label == "" {
		err = s.smd.strange()
	}
	return group.group(), err
}

// CreateGroup makes a group with its members, or nothing. A Conflict means that the label exists or that a
// member is in another group of the exclusive set; reading the group tells which.
func (s *Session) CreateGroup(ctx context.Context, group Group) error {
	if err := checkDescription(group.Description); err != nil {
		return err
	}
	body := wireGroup{Label: group.Label, Description: group.Description, ExclusiveGroup: group.ExclusiveGroup, Tags: group.Tags}
	body.Members.IDs = append([]string{}, group.Members...)
	_, err := s.smd.do(ctx, call{method: http.MethodPost, path: "/groups", body: body})
	return err
}

// DeleteGroup removes a group, if it exists.
func (s *Session) DeleteGroup(ctx context.Context, label string) error {
	return ignoreNotFound(s.smd.change(ctx, "/groups", label, call{method: http.MethodDelete}))
}

// AddMember gives a Conflict if the node is in this group already, or in another of its exclusive set.
func (s *Session) AddMember(ctx context.Context, label, xname string) error {
	return s.smd.change(ctx, "/groups", label, call{method: http.MethodPost, path: "/members", body: map[string]string{"id": xname}})
}

// SetTags replaces a group's tags.
func (s *Session) SetTags(ctx context.Context, label string, tags []string) error {
	return s.smd.change(ctx, "/groups", label, call{method: http.MethodPatch, body: map[string][]string{"tags": append([]string{}, tags...)}})
}

// SetDescription replaces a group's description.
func (s *Session) SetDescription(ctx context.Context, label, text string) error {
	if err := checkDescription(text); err != nil {
		return err
	}
	return s.smd.change(ctx, "/groups", label, call{method: http.MethodPatch, body: map[string]string{"description": text}})
}

// checkDescription forestalls SMD's answer, a 500 that looks like a lost reply.
func checkDescription(text string) error {
	if utf8.RuneCountInString(text) > MaxDescription {
		return failure(Refused, "SMD cannot store a group description of more than %d characters", MaxDescription)
	}
	return nil
}

// proveRelease deletes a group that cannot exist. SMD's starter policy lets an account claim nodes
// that it may not release.
func proveRelease(ctx context.Context, smd service) error {
	err := smd.change(ctx, "/groups", "omnebula-probe-"+strings.ToLower(rand.Text()), call{method: http.MethodDelete})
	if KindOf(err) == Forbidden {
		return failure(Forbidden, "SMD does not let this account delete groups, so it could never release a node")
	}
	return ignoreNotFound(err)
}
