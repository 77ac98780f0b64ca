package opennebula

import (
	"context"
	"strings"

	"github.com/OpenNebula/one/src/oca/go/src/goca/schemas/vm"
)

// BlankUserData empties CONTEXT/USER_DATA and leaves the rest of the VM as it is. A running VM gets a new context disk.
func (s *Session) BlankUserData(ctx context.Context, id int) error {
	const blank = `USER_DATA=""`
	refusal := s.mergeContext(ctx, id, blank)
	if KindOf(refusal) != Forbidden || !strings.Contains(refusal.Error(), "restricted attribute") {
		return refusal
	}
	// Even in a merge, OpenNebula takes a restricted variable that is left out for one that is changed. The others
	// are not sent back, since some are read in their encrypted form.
	details, err := s.ReadVMDetails(ctx, id)
	if err != nil {
		return err
	}
	files := details.Template.Vector("CONTEXT").Get("FILES")
	if files == "" {
		return refusal
	}
	return s.mergeContext(ctx, id, blank+`,FILES="`+strings.ReplaceAll(files, `"`, `\"`)+`"`)
}

// mergeContext takes OpenNebula's own syntax, since it ignores an empty value in XML.
func (s *Session) mergeContext(ctx context.Context, id int, variables string) error {
	// Without merging, OpenNebula would drop every section that is left out, OS/UUID included.
	const merge = 1
	return s.limited(ctx, func() error {
		_, err := s.client.call(ctx, "one.vm.updateconf", id, "CONTEXT=["+variables+"]", merge)
		return err
	})
}

// HasUserData reports whether the VM's context holds user data.
func (v VMDetails) HasUserData() bool {
	return v.Template.Vector("CONTEXT").Get("USER_DATA") != ""
}

// AcceptsBlanking reports whether the VM rests in a state in which OpenNebula changes a context.
func (s State) AcceptsBlanking() bool {
	return (s.Main == vm.Active && s.LCM == vm.Running) || s.Main == vm.Poweroff || s.Main == vm.Undeployed
}
