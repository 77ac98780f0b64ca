package opennebula

import (
	"context"
	"encoding/xml"
	"regexp"
	"slices"
	"strings"
)

// VM holds what the short pool list says about a VM.
type VM struct {
	XMLName xml.Name `xml:"VM"`
	State
	ID        int    `xml:"ID"`
	CreatedAt int64  `xml:"STIME"`
	NICs      []NIC  `xml:"TEMPLATE>NIC"`
	Labels    string `xml:"USER_TEMPLATE>LABELS"`
	// SchedulerMessage and DriverError outlive their causes; Complaint returns the one that applies.
	SchedulerMessage string `xml:"USER_TEMPLATE>SCHED_MESSAGE"`
	DriverError      string `xml:"USER_TEMPLATE>ERROR"`
}

// NIC holds the routable addresses of one lease. Any of them may be empty.
type NIC struct {
	NetworkID  string `xml:"NETWORK_ID"`
	IP         string `xml:"IP"`
	IP6        string `xml:"IP6"`
	IP6Global  string `xml:"IP6_GLOBAL"`
	IP6ULA     string `xml:"IP6_ULA"`
	ExternalIP string `xml:"EXTERNAL_IP"`
}

// SplitLabels returns the entries of a LABELS attribute.
func SplitLabels(labels string) []string {
	var entries []string
	for entry := range strings.SplitSeq(labels, ",") {
		if entry = strings.TrimSpace(entry); entry != "" {
			entries = append(entries, entry)
		}
	}
	return entries
}

// HasLabel reports whether the VM carries exactly this label.
func (v VM) HasLabel(label string) bool {
	return slices.Contains(SplitLabels(v.Labels), label)
}

var datePrefix = regexp.MustCompile(`^\w{3} \w{3} +\d+ \d\d:\d\d:\d\d \d{4} ?: *`)

// Complaint returns what the scheduler or a driver says about the VM's present state, without the
// date that each new try changes, or "".
func (v VM) Complaint() string {
	var message string
	switch v.Phase() {
	case Queued:
		message = v.SchedulerMessage
	case Failed:
		message = v.DriverError
	}
	return strings.TrimSpace(datePrefix.ReplaceAllString(strings.TrimSpace(message), ""))
}

func (v VM) looksLike(other VM) bool {
	return v.State == other.State && v.Labels == other.Labels && v.Complaint() == other.Complaint() && slices.Equal(v.NICs, other.NICs)
}

// VMRequest is a VM to create.
type VMRequest struct {
	Name string
	// BaseID is the stored template to start from, if any. Each attribute below replaces all of the
	// base's attributes of that name.
	BaseID     *int
	Attributes Template
}

// CreateVM makes a VM and returns its ID. After an error of kind Unanswered the VM may exist or yet appear.
func (s *Session) CreateVM(ctx context.Context, request VMRequest) (int, error) {
	const onHold, persistent = false, false
	text, err := request.Attributes.With("NAME", request.Name).XML()
	if err != nil {
		return 0, &Error{Kind: Refused, Message: err.Error()}
	}
	method, args := "one.vm.allocate", []any{text, onHold}
	if request.BaseID != nil {
		method, args = "one.template.instantiate", []any{*request.BaseID, request.Name, onHold, text, persistent}
	}
	var id int
	err = s.limited(ctx, func() error {
		response, err := s.client.call(ctx, method, args...)
		if err == nil {
			id = response.BodyInt()
		}
		return err
	})
	if kind := KindOf(err); kind == NotFound || kind == Forbidden {
		s.forgetNames()
	}
	return id, err
}

// TerminateVM asks for the VM to be destroyed. Success does not mean that it will be: only DONE does.
func (s *Session) TerminateVM(ctx context.Context, id int) error {
	return s.limited(ctx, func() error {
		_, err := s.client.call(ctx, "one.vm.action", "terminate-hard", id)
		return err
	})
}

// ReadVM asks for one VM. Unlike a list, it tells a DONE VM from a hidden one (Forbidden) and from one
// that the database no longer has (NotFound).
func (s *Session) ReadVM(ctx context.Context, id int) (VM, error) {
	const decrypt = false
	var vm VM
	err := s.limited(ctx, func() error { return s.client.read(ctx, &vm, "one.vm.info", id, decrypt) })
	return vm, err
}
