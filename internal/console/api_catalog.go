package console

import (
	"context"

	"github.com/omnebula/omnebula/internal/lifecycle"
)

const servicePath = namespacePath + "/services/{name}"

func (api routes) addCatalog() {
	private(api, operation("GET "+namespacePath+"/catalog", "listOffers", "List the service plans that a namespace may order"),
		func(ctx context.Context, c *caller, in *InNamespace) (List[lifecycle.Offer], error) {
			return listed(c.Catalog(ctx, in.Namespace, api.console.options.CatalogNamespaces...))
		})
	live(api, operation("GET /services", "listServices", "List ordered services"), "/events/services", "followServices",
		func(ctx context.Context, c *caller, in *Scope) (view[List[lifecycle.Instance]], error) {
			return listView(ctx, api.console, c, in, c.Instances, c.InstanceChanges)
		})
	live(api, operation("GET "+servicePath, "getService", "Show a service with its endpoints, outputs and events"), servicePath+"/events", "followService",
		func(_ context.Context, c *caller, in *Named) (view[lifecycle.InstanceDetail], error) {
			return objectView(in, c.Instance, c.InstanceChanges), nil
		})
	private(api, operation("GET "+servicePath+"/secrets", "getServiceSecrets", "Reveal a service's generated passwords"),
		func(ctx context.Context, c *caller, in *Named) (List[lifecycle.InstanceSecret], error) {
			return listed(c.InstanceSecrets(ctx, in.ref()))
		})
	change(api, operation("POST "+namespacePath+"/services", "orderService", "Order a service"),
		func(ctx context.Context, c *caller, in *creation[lifecycle.OrderRequest]) (*lifecycle.Plan, error) {
			return c.PlanOrder(ctx, in.Namespace, in.Body)
		})
	change(api, operation("DELETE "+servicePath, "deleteService", "Delete a service and its data"),
		func(ctx context.Context, c *caller, in *deletion) (*lifecycle.Plan, error) {
			return c.PlanDeleteInstance(ctx, in.ref())
		})
}
