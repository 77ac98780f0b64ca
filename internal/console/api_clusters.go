package console

import (
	"context"

	"github.com/omnebula/omnebula/internal/clusterstate"
	"github.com/omnebula/omnebula/internal/lifecycle"
)

const (
	namespacePath = "/namespaces/{namespace}"
	clusterPath   = namespacePath + "/clusters/{name}"
)

type talosconfigInput struct {
	Named
	Identity string `query:"identity" maxLength:"254" doc:"The user's e-mail address in Omni. By default the caller's name in Kubernetes, if that is one."`
}

type groupDeletion struct {
	Named
	ChangeOptions
	Group string `path:"group" maxLength:"253"`
}

func (api routes) addClusterViews() {
	private(api, operation("GET /namespaces", "listNamespaces", "List the namespaces in which the caller may see clusters"),
		func(ctx context.Context, c *caller, _ *struct{}) (lifecycle.Namespaces, error) {
			return api.console.namespaces(ctx, c)
		})
	private(api, operation("GET "+namespacePath+"/families", "listFamilies", "List the families, with their flavours, versions and inputs"),
		func(ctx context.Context, c *caller, in *InNamespace) (List[lifecycle.Family], error) {
			return listed(c.Families(ctx, in.Namespace))
		})
	live(api, operation("GET /clusters", "listClusters", "List clusters"), "/events/clusters", "followClusters",
		func(ctx context.Context, c *caller, in *Scope) (view[List[clusterstate.Summary]], error) {
			return listView(ctx, api.console, c, in, c.List, c.Changes)
		})
	live(api, operation("GET "+clusterPath, "getCluster", "Show a cluster with its groups, machines and history"), clusterPath+"/events", "followCluster",
		func(_ context.Context, c *caller, in *Named) (view[*clusterstate.Detail], error) {
			return objectView(in, c.Show, c.Changes), nil
		})
	ofCluster(api, "/upgrade", "getUpgradeChoices", "List the versions that a cluster can go to", (*lifecycle.Service).UpgradeChoices)
	ofCluster(api, "/kubeconfig", "getKubeconfig", "Get a cluster's kubeconfig", (*lifecycle.Service).Kubeconfig)
	private(api, operation("GET "+clusterPath+"/talosconfig", "getTalosconfig", "Get a cluster's talosconfig"),
		func(ctx context.Context, c *caller, in *talosconfigInput) (lifecycle.Download, error) {
			return c.Talosconfig(ctx, in.ref(), in.Identity)
		})
}

func (api routes) addClusterChanges() {
	change(api, operation("POST "+namespacePath+"/clusters", "createCluster", "Create a cluster"),
		func(ctx context.Context, c *caller, in *creation[lifecycle.CreateClusterRequest]) (*lifecycle.Plan, error) {
			return c.PlanCreateCluster(ctx, in.Namespace, in.Body)
		})
	toCluster(api, "PUT", "/description", "describeCluster", "Replace a cluster's description", (*lifecycle.Service).PlanDescribe)
	toCluster(api, "POST", "/scale", "scaleCluster", "Scale a node group or the control plane", (*lifecycle.Service).PlanScale)
	toCluster(api, "POST", "/upgrade", "upgradeCluster", "Upgrade a cluster, or hold or release node groups", (*lifecycle.Service).PlanUpgrade)
	toCluster(api, "POST", "/recover", "recoverCluster", "Retry what failed, replace failed machines or remove strays", (*lifecycle.Service).PlanRecover)
	toCluster(api, "POST", "/nodegroups", "createNodeGroup", "Add a node group", (*lifecycle.Service).PlanCreateNodeGroup)
	change(api, operation("DELETE "+clusterPath+"/nodegroups/{group}", "deleteNodeGroup", "Delete a node group and its machines"),
		func(ctx context.Context, c *caller, in *groupDeletion) (*lifecycle.Plan, error) {
			return c.PlanDeleteNodeGroup(ctx, in.ref(), in.Group)
		})
	change(api, operation("DELETE "+clusterPath, "deleteCluster", "Delete a cluster and its machines"),
		func(ctx context.Context, c *caller, in *deletion) (*lifecycle.Plan, error) {
			return c.PlanDeleteCluster(ctx, in.ref())
		})
}

// ofCluster adds a route that reads something of a cluster's.
func ofCluster[T any](api routes, path, id, summary string, read func(*lifecycle.Service, context.Context, lifecycle.Ref) (T, error)) {
	private(api, operation("GET "+clusterPath+path, id, summary),
		func(ctx context.Context, c *caller, in *Named) (T, error) { return read(c.Service, ctx, in.ref()) })
}

// toCluster adds a route that changes a cluster as its body asks.
func toCluster[T any](api routes, method, path, id, summary string, plan func(*lifecycle.Service, context.Context, lifecycle.Ref, T) (*lifecycle.Plan, error)) {
	change(api, operation(method+" "+clusterPath+path, id, summary),
		func(ctx context.Context, c *caller, in *edit[T]) (*lifecycle.Plan, error) {
			return plan(c.Service, ctx, in.ref(), in.Body)
		})
}
