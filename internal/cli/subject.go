package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// subject is what a command's first argument names: a cluster, or a group of it.
type subject struct{ cluster, group string }

// subjectForm is the form of that argument, as the help writes it.
type subjectForm string

const (
	aCluster        subjectForm = "CLUSTER"
	aGroup          subjectForm = "CLUSTER/GROUP"
	aClusterOrGroup subjectForm = "CLUSTER[/GROUP]"
)

func (form subjectForm) parse(text string) (subject, error) {
	cluster, group, hasGroup := strings.Cut(text, "/")
	switch {
	case form == aCluster && hasGroup:
		return subject{}, fmt.Errorf("%q is not the name of a cluster; give a namespace with -n", text)
	case cluster == "", hasGroup && group == "", form == aGroup && !hasGroup, strings.Contains(group, "/"):
		return subject{}, fmt.Errorf("%q does not have the form %s", text, form)
	default:
		return subject{cluster, group}, nil
	}
}

func (form subjectForm) only(args []string) (subject, error) {
	switch {
	case len(args) == 1:
		return form.parse(args[0])
	case form == aCluster:
		return subject{}, errors.New("name one cluster")
	default:
		return subject{}, fmt.Errorf("give one argument of the form %s", form)
	}
}

// runOn makes a command take one subject, and the shell complete it.
func runOn(cmd *cobra.Command, form subjectForm, target *targetFlags, run func(subject) error) *cobra.Command {
	cmd.ValidArgsFunction = target.completeSubject(form)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		subject, err := form.only(args)
		if err != nil {
			return usageError(cmd, err)
		}
		return run(subject)
	}
	return cmd
}
