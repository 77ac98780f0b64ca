package cli

import (
	"strconv"
	"strings"

	"github.com/omnebula/omnebula/internal/clusterstate"
	"github.com/omnebula/omnebula/internal/lifecycle"
	"github.com/omnebula/omnebula/internal/record"
)

const widestDescription = 40

var clusterColumns = []column[clusterstate.Summary]{
	{title: "NAME", value: func(c clusterstate.Summary) string { return c.Name }},
	{
		title: "STATE", value: func(c clusterstate.Summary) string { return string(c.State) + when(c.Paused, ",paused") },
		style: func(c clusterstate.Summary) style { return stateStyle(c.State) },
	},
	{title: "KUBERNETES", value: func(c clusterstate.Summary) string { return c.Kubernetes.Wanted }},
	{title: "TALOS", wide: true, value: func(c clusterstate.Summary) string { return c.Talos.Wanted }},
	{title: "FAMILY", wide: true, value: func(c clusterstate.Summary) string { return c.Family }},
	{title: "FLAVOUR", value: func(c clusterstate.Summary) string { return c.Flavour }},
	{title: "CONTROL-PLANE", value: func(c clusterstate.Summary) string { return readyText(c.ControlPlane) }},
	{title: "WORKERS", value: func(c clusterstate.Summary) string { return readyText(c.Workers) }},
	{title: "AGE", value: func(c clusterstate.Summary) string { return ageOf(c.Created) }},
	{title: "MANAGEMENT", wide: true, value: func(c clusterstate.Summary) string { return string(c.Management) }},
	{title: "NETWORKS", wide: true, value: func(c clusterstate.Summary) string { return strings.Join(c.Networks, ",") }},
	{title: "DESCRIPTION", optional: true, value: func(c clusterstate.Summary) string {
		first, _, _ := strings.Cut(c.Description, "\n")
		return cut(first, widestDescription)
	}},
	{title: "BLOCKER", wide: true, value: func(c clusterstate.Summary) string { return blockerText(c.Blocker) }},
}

// clusterGroupColumns are those of `show`, after the cluster's name.
func clusterGroupColumns() []column[lifecycle.ClusterGroup] {
	columns := []column[lifecycle.ClusterGroup]{{title: "CLUSTER", value: func(g lifecycle.ClusterGroup) string { return g.Cluster }}}
	for _, inner := range groupColumns {
		outer := column[lifecycle.ClusterGroup]{
			title: inner.title, wide: inner.wide, optional: inner.optional,
			value: func(g lifecycle.ClusterGroup) string { return inner.value(g.Group) },
		}
		if inner.style != nil {
			outer.style = func(g lifecycle.ClusterGroup) style { return inner.style(g.Group) }
		}
		columns = append(columns, outer)
	}
	return columns
}

var recordColumns = []column[listedRecord]{
	{title: "NAMESPACE", value: func(r listedRecord) string { return r.Namespace }},
	{title: "NAME", value: func(r listedRecord) string { return r.Name }},
	{title: "STATE", value: func(r listedRecord) string { return string(r.State) }, style: func(r listedRecord) style { return stateStyle(r.State) }},
	{title: "KUBERNETES", value: func(r listedRecord) string { return r.KubernetesVersion }},
	{title: "TALOS", value: func(r listedRecord) string { return r.TalosVersion }},
	{title: "CONTROL-PLANE", value: func(r listedRecord) string { return r.sizeOf(record.ControlPlane) }},
	{title: "WORKERS", value: func(r listedRecord) string { return r.sizeOf(record.Workers) }},
	{title: "MANAGEMENT", value: func(r listedRecord) string { return string(r.Management) }},
	{title: "AGE", value: func(r listedRecord) string { return ageOf(r.Created) }},
	{title: "NETWORKS", wide: true, value: func(r listedRecord) string { return strings.Join(r.Networks, ",") }},
	{title: "REASON", wide: true, value: func(r listedRecord) string { return r.Reason }},
	{title: "DOCUMENT", wide: true, value: func(r listedRecord) string { return strconv.Itoa(r.Document.ID) }},
	{title: "OWNER", wide: true, value: func(r listedRecord) string { return r.Document.Owner }},
	{title: "CHANGED", wide: true, value: func(r listedRecord) string {
		if len(r.History) == 0 {
			return ""
		}
		return ageOf(r.History[len(r.History)-1].Time)
	}},
}

func (r listedRecord) sizeOf(role record.Role) string {
	if len(r.Groups) == 0 {
		return ""
	}
	var size int64
	for _, group := range r.Groups {
		if group.Role == role {
			size += int64(group.Size)
		}
	}
	return strconv.FormatInt(size, 10)
}
