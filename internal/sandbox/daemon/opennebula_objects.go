package daemon

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/omnebula/omnebula/internal/sandbox"
	"github.com/omnebula/omnebula/internal/sandbox/opennebula"
)

const (
	routerPool   = "one.vrouterpool.info"
	networkPool  = "one.vnpool.info"
	vmGroupPool  = "one.vmgrouppool.info"
	imagePool    = "one.imagepool.info"
	templatePool = "one.templatepool.info"
)

// objects lists what the user has made since the sandbox started.
func (o *openNebula) objects(ctx context.Context) (sandbox.Objects, error) {
	if s := o.simulator; s != nil {
		return sandbox.Objects{
			Routers: simulatedObjects(s.Routers()), Reservations: simulatedObjects(s.Reservations()), VMGroups: simulatedObjects(s.VMGroups()),
			Images: simulatedObjects(s.Images()), Templates: simulatedObjects(s.Templates()), Documents: simulatedObjects(s.Documents()),
		}, nil
	}
	made, err := o.listReal(ctx)
	return sandbox.Objects{
		Routers: made[routerPool], Reservations: made[networkPool], VMGroups: made[vmGroupPool],
		Images: made[imagePool], Templates: made[templatePool], Documents: []sandbox.Object{},
	}, err
}

func simulatedObjects(objects []opennebula.Object) []sandbox.Object {
	listed := make([]sandbox.Object, len(objects))
	for i, o := range objects {
		listed[i] = sandbox.Object{ID: o.ID, Name: o.Name, State: o.State, VMs: o.VMs, IPs: o.IPs}
	}
	return listed
}

// listReal returns what the user owns and did not own earlier, by the method that lists it.
func (o *openNebula) listReal(ctx context.Context) (map[string][]sandbox.Object, error) {
	made := map[string][]sandbox.Object{}
	for _, method := range []string{routerPool, networkPool, vmGroupPool, imagePool, templatePool} {
		var pool struct {
			Items []struct {
				ID   int    `xml:"ID"`
				Name string `xml:"NAME"`
			} `xml:",any"`
		}
		if err := o.list(ctx, &pool, method, mine, anyID, anyID); err != nil {
			return nil, fmt.Errorf("calling %s at %s: %w", method, o.directURL, err)
		}
		objects := []sandbox.Object{}
		for _, item := range pool.Items {
			if !slices.ContainsFunc(o.earlier[method], func(old sandbox.Object) bool { return old.ID == item.ID }) {
				objects = append(objects, sandbox.Object{ID: item.ID, Name: item.Name})
			}
		}
		slices.SortFunc(objects, func(a, b sandbox.Object) int { return cmp.Compare(a.ID, b.ID) })
		made[method] = objects
	}
	return made, nil
}
