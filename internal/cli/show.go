package cli

import (
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/omnebula/omnebula/internal/clusterstate"
	"github.com/omnebula/omnebula/internal/lifecycle"
)

type showFlags struct {
	target  *targetFlags
	format  *outputFormat
	wait    bool
	timeout *time.Duration
}

func newShow() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "show CLUSTER[/GROUP]",
		Aliases: []string{"describe"},
		Short:   "Show a cluster's state, what blocks it, its groups, machines and history",
		Example: "  omnebula show web\n  omnebula show web/gpu -o wide\n  omnebula show web --wait -o json",

		SuggestFor: []string{"status", "info"},
	}
	f := showFlags{
		target: addTargetFlags(cmd), format: addOutputFlag(cmd, wideOutput, yamlOutput),
		timeout: addTimeoutFlag(cmd, defaultWait, "how long --wait waits"),
	}
	cmd.Flags().BoolVar(&f.wait, "wait", false, "first show the progress until the cluster is RUNNING")
	return runOn(cmd, aClusterOrGroup, f.target, func(subject subject) error { return f.run(cmd, subject) })
}

func (f *showFlags) run(cmd *cobra.Command, subject subject) error {
	s, err := f.target.connect()
	if err != nil {
		return err
	}
	ref := s.ref(subject.cluster)
	if f.wait {
		if err := s.await(cmd, &lifecycle.Plan{Cluster: ref}, *f.timeout); err != nil {
			return err
		}
	}
	cluster, err := s.show(cmd.Context(), ref, managementClusterTimeout)
	if err != nil {
		return err
	}
	page := newPage(cmd)
	page.look.wide = *f.format == wideOutput
	if subject.group == "" {
		if f.format.isData() {
			return printData(cmd, *f.format, cluster)
		}
		page.cluster(cluster, s.commandLine)
		return printf(cmd, "%s", page)
	}
	group, err := groupOf(cluster, subject.group)
	if err != nil {
		return err
	}
	if f.format.isData() {
		return printData(cmd, *f.format, group)
	}
	page.group(cluster, group)
	return printf(cmd, "%s", page)
}

// shownGroup is the result of `show CLUSTER/GROUP`.
type shownGroup struct {
	clusterstate.Group
	Machines []clusterstate.Machine `json:"machines"`
}

func groupOf(cluster *clusterstate.Detail, name string) (shownGroup, error) {
	index := slices.Index(groupNames(cluster), name)
	if index < 0 {
		return shownGroup{}, fmt.Errorf("cluster %s has no group %q; choose %s", cluster.Name, name, oneOf(groupNames(cluster)))
	}
	group := shownGroup{Group: cluster.Groups[index], Machines: []clusterstate.Machine{}}
	for _, machine := range cluster.Machines {
		if machine.Group == name {
			group.Machines = append(group.Machines, machine)
		}
	}
	return group, nil
}

func groupNames(cluster *clusterstate.Detail) (names []string) {
	for _, group := range cluster.Groups {
		names = append(names, group.Name)
	}
	return names
}
