package cli

import (
	"context"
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
	// Looking first also finds a mistyped name, which a wait would take for a cluster that has been deleted.
	cluster, group, err := s.showSubject(cmd.Context(), subject)
	if err == nil && f.wait {
		if err = s.await(cmd, &lifecycle.Plan{Cluster: s.ref(subject.cluster)}, *f.timeout); err == nil {
			cluster, group, err = s.showSubject(cmd.Context(), subject)
		}
	}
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
	if f.format.isData() {
		return printData(cmd, *f.format, group)
	}
	page.group(cluster, group)
	return printf(cmd, "%s", page)
}

func (s *session) showSubject(ctx context.Context, subject subject) (cluster *clusterstate.Detail, group shownGroup, err error) {
	if cluster, err = s.show(ctx, s.ref(subject.cluster), managementClusterTimeout); err == nil && subject.group != "" {
		group, err = groupOf(cluster, subject.group)
	}
	return cluster, group, err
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
