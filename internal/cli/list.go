package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/omnebula/omnebula/internal/clusterstate"
	"github.com/omnebula/omnebula/internal/kube"
	"github.com/omnebula/omnebula/internal/lifecycle"
	"github.com/omnebula/omnebula/internal/phrase"
)

type listFlags struct {
	target  *targetFlags
	format  *outputFormat
	timeout *time.Duration
}

func addListFlags(cmd *cobra.Command) listFlags {
	return listFlags{addTargetFlags(cmd).withAllNamespaces(cmd), addOutputFlag(cmd, wideOutput, yamlOutput), addAnswerTimeoutFlag(cmd)}
}

func newList() *cobra.Command {
	cmd, clusters := newListClusters("list [clusters|nodegroups]"), newListClusters("clusters")
	cmd.Short, cmd.Aliases, cmd.SuggestFor = "List clusters or node groups", []string{"ls"}, []string{"get"}
	cmd.Example += "\n  omnebula list nodegroups web"
	clusters.Aliases = []string{"cluster"}
	cmd.AddCommand(clusters, newListNodeGroups())
	return cmd
}

func newListClusters(use string) *cobra.Command {
	cmd := &cobra.Command{
		Use:   use,
		Short: "List the clusters of a management cluster, or those that OpenNebula has a record of",
		Long: `List the clusters of a management cluster.

With --opennebula, list the records that the OpenNebula user may see, of every namespace. That needs no management
cluster, so it also finds clusters that manage themselves and those that were orphaned.`,
		Example:           "  omnebula list -A\n  omnebula list --opennebula -o wide",
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	f, records := addListFlags(cmd), addRecordFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) > 0:
			return usageError(cmd, fmt.Errorf("cannot list %q: choose clusters or nodegroups, or see one cluster with `omnebula show`", args[0]))
		case records.chosen && f.target.Target != kube.Target{}:
			return usageError(cmd, errors.New("ask either OpenNebula (--opennebula) or a management cluster (--kubeconfig, --context)"))
		case records.chosen:
			return f.listRecords(cmd, records)
		case *records != recordFlags{}:
			return usageError(cmd, errors.New("the --one-... flags need --opennebula"))
		default:
			return f.listClusters(cmd)
		}
	}
	return cmd
}

func (f listFlags) listClusters(cmd *cobra.Command) error {
	s, err := f.target.connect()
	if err != nil {
		return fmt.Errorf("%w, or ask OpenNebula with --opennebula", err)
	}
	clusters, err := within(cmd.Context(), *f.timeout, func(ctx context.Context) ([]clusterstate.Summary, error) { return s.List(ctx, s.namespace) })
	if err != nil {
		return err
	}
	columns := withNamespace(s.namespace == "", func(c clusterstate.Summary) string { return c.Namespace }, clusterColumns)
	return printList(cmd, *f.format, columns, clusters, "No clusters in "+placeOf(s.namespace))
}

func (f listFlags) listRecords(cmd *cobra.Command, flags *recordFlags) error {
	ctx, cancel := withTimeout(cmd.Context(), *f.timeout)
	defer cancel()
	records, err := flags.read(ctx, when(!f.target.allNamespaces, f.target.namespace))
	if err != nil {
		return err
	}
	for i, r := range records {
		if r.Document.Unreadable != "" && !f.format.isData() {
			records[i].Name, records[i].State = r.Document.Name, "UNREADABLE"
			cmd.PrintErrf("Warning: document %d: %s.\n", r.Document.ID, r.Document.Unreadable)
		}
	}
	return printList(cmd, *f.format, recordColumns, records, "No clusters in the records that this OpenNebula user may see")
}

func newListNodeGroups() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "nodegroups [CLUSTER]",
		Aliases: []string{"nodegroup", "node-groups", "ng"},
		Short:   "List the groups of one cluster or of all, with their control planes",
		Example: "  omnebula list nodegroups web\n  omnebula list nodegroups -A",
	}
	f := addListFlags(cmd)
	cmd.ValidArgsFunction = f.target.completeSubject(aCluster)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		subject, err := aCluster.only(args)
		switch {
		case err != nil && len(args) > 0:
			return usageError(cmd, err)
		case err == nil && f.target.allNamespaces:
			return usageError(cmd, errors.New("a cluster is in one namespace: give -n in place of -A"))
		}
		s, err := f.target.connect()
		if err != nil {
			return err
		}
		groups, err := within(cmd.Context(), *f.timeout, func(ctx context.Context) ([]lifecycle.ClusterGroup, error) { return s.groups(ctx, subject.cluster) })
		if err != nil {
			return err
		}
		columns := withNamespace(s.namespace == "", func(g lifecycle.ClusterGroup) string { return g.Namespace }, clusterGroupColumns())
		return printList(cmd, *f.format, columns, groups, "No clusters in "+placeOf(s.namespace))
	}
	return cmd
}

// groups returns those of a cluster, or of all if it is "".
func (s *session) groups(ctx context.Context, cluster string) (groups []lifecycle.ClusterGroup, _ error) {
	if cluster == "" {
		return s.ListGroups(ctx, s.namespace)
	}
	detail, err := s.Show(ctx, s.ref(cluster))
	if err != nil {
		return nil, err
	}
	for _, group := range detail.Groups {
		groups = append(groups, lifecycle.ClusterGroup{Namespace: detail.Namespace, Cluster: cluster, Group: group})
	}
	return groups, nil
}

func withNamespace[T any](shown bool, namespace func(T) string, columns []column[T]) []column[T] {
	if !shown {
		return columns
	}
	return slices.Concat([]column[T]{{title: "NAMESPACE", value: namespace}}, columns)
}

func printList[T any](cmd *cobra.Command, format outputFormat, columns []column[T], items []T, ifEmpty string) error {
	switch {
	case format.isData():
		return printData(cmd, format, map[string][]T{"items": append([]T{}, items...)})
	case len(items) == 0:
		cmd.PrintErrln(phrase.Printable(ifEmpty) + ".")
		return nil
	default:
		return printf(cmd, "%s", renderTable(columns, items, tableLook{wide: format == wideOutput, color: wantsColor(cmd.OutOrStdout())}))
	}
}
