package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"github.com/omnebula/omnebula/internal/record"
)

var listFormats = []string{"text", "wide", "json", "yaml"}

type listColumn struct {
	title string
	wide  bool
	value func(listedCluster) string
}

var (
	clusterColumns = []listColumn{
		{"NAMESPACE", false, func(c listedCluster) string { return c.Namespace }},
		{"NAME", false, func(c listedCluster) string { return c.Name }},
		{"STATE", false, func(c listedCluster) string { return string(c.State) }},
		{"KUBERNETES", false, func(c listedCluster) string { return c.KubernetesVersion }},
		{"TALOS", false, func(c listedCluster) string { return c.TalosVersion }},
		{"CONTROL-PLANE", false, func(c listedCluster) string { return c.sizeOf(record.ControlPlane) }},
		{"WORKERS", false, func(c listedCluster) string { return c.sizeOf(record.Workers) }},
		{"MANAGEMENT", false, func(c listedCluster) string { return string(c.Management) }},
		{"AGE", false, func(c listedCluster) string { return ageOf(c.Created) }},
		{"NETWORKS", true, func(c listedCluster) string { return strings.Join(c.Networks, ",") }},
		{"REASON", true, func(c listedCluster) string { return c.Reason }},
	}
	documentColumns = []listColumn{
		{"DOCUMENT", true, func(c listedCluster) string { return strconv.Itoa(c.Document.ID) }},
		{"OWNER", true, func(c listedCluster) string { return c.Document.Owner }},
		{"CHANGED", true, func(c listedCluster) string {
			if len(c.History) == 0 {
				return ""
			}
			return ageOf(c.History[len(c.History)-1].Time)
		}},
	}
)

func (c listedCluster) sizeOf(role record.Role) string {
	if len(c.Groups) == 0 {
		return ""
	}
	var size int64
	for _, group := range c.Groups {
		if group.Role == role {
			size += int64(group.Size)
		}
	}
	return strconv.FormatInt(size, 10)
}

func printClusters(cmd *cobra.Command, clusters []listedCluster, format, place string) error {
	list := struct {
		Items []listedCluster `json:"items"`
	}{append([]listedCluster{}, clusters...)}
	switch {
	case format == "json":
		return printJSON(cmd, list)
	case format == "yaml":
		text, err := yaml.Marshal(list)
		if err != nil {
			return err
		}
		return printf(cmd, "%s", text)
	case len(clusters) == 0:
		cmd.PrintErrf("No clusters in %s.\n", place)
		return nil
	}
	columns := clusterColumns
	if clusters[0].Document != nil {
		columns = slices.Concat(clusterColumns, documentColumns)
	}
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 3, ' ', 0)
	row := func(cell func(listColumn) string) {
		var cells []string
		for _, column := range columns {
			if !column.wide || format == "wide" {
				cells = append(cells, fmt.Sprintf("%.*s", widestCell, cmp.Or(cell(column), "-")))
			}
		}
		_, _ = fmt.Fprintln(table, strings.Join(cells, "\t")) // Flush reports the error.
	}
	row(func(column listColumn) string { return column.title })
	for _, cluster := range clusters {
		if document := cluster.Document; document != nil && document.Unreadable != "" {
			cluster.Name, cluster.State = document.Name, "UNREADABLE"
			cmd.PrintErrf("Warning: document %d: %s.\n", document.ID, document.Unreadable)
		}
		row(func(column listColumn) string { return column.value(cluster) })
	}
	return table.Flush()
}
