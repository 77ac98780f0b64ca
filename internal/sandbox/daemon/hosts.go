package daemon

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cosi-project/runtime/pkg/safe"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	"github.com/siderolabs/omni/client/pkg/omni/resources/siderolink"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/omnebula/omnebula/internal/omnitemplate"
	"github.com/omnebula/omnebula/internal/programs"
	"github.com/omnebula/omnebula/internal/sandbox"
	"github.com/omnebula/omnebula/internal/sandbox/guest"
)

const (
	hostPoll    = 100 * time.Millisecond
	hostTimeout = time.Minute
)

func (d *daemon) handleHosts(mux *sandbox.Mux) {
	sandbox.Handle(mux, sandbox.AddHostsCall, d.addHosts)
	sandbox.Handle(mux, sandbox.RemoveHostsCall, d.removeHosts)
	sandbox.Handle(mux, sandbox.SetClassCall, func(ctx context.Context, class sandbox.Class) (sandbox.None, error) {
		return sandbox.None{}, d.omni.SetClass(ctx, class.Name, class.Match, class.Provider)
	})
	handleFault(d, mux, d.takeHosts)
}

func (d *daemon) addDefaultClasses(ctx context.Context) (err error) {
	for _, role := range sandbox.Roles {
		err = errors.Join(err, d.omni.SetClass(ctx, role, []string{sandbox.RoleLabel + " = " + role}, ""))
	}
	return err
}

func defaultHostIDs(role string) string {
	var ids []string
	for _, host := range sandbox.DefaultHosts(role) {
		ids = append(ids, host.ID())
	}
	return strings.Join(ids, ",")
}

func (d *daemon) addHosts(ctx context.Context, hosts []sandbox.Host) (none sandbox.None, err error) {
	for _, host := range hosts {
		if problems := validation.IsDNS1123Label(host.Name); len(problems) > 0 {
			return none, fmt.Errorf("%q is no host name: %s", host.Name, problems[0])
		}
		for key := range host.Labels {
			if key == "" || strings.HasPrefix(key, omnires.SystemLabelPrefix) {
				return none, fmt.Errorf("the label key %q is empty or Omni's own", key)
			}
		}
	}
	userData, err := guest.UserData(ctx, d.omni)
	if err != nil {
		return none, err
	}
	for _, host := range hosts {
		if err := d.omni.LabelMachine(ctx, host.ID(), host.Labels); err != nil {
			return none, err
		}
		d.guests.Boot(host.ID(), host.Name, userData)
	}
	return none, d.awaitHosts(ctx, hosts, true)
}

func (d *daemon) removeHosts(ctx context.Context, hosts []sandbox.Host) (none sandbox.None, err error) {
	for _, host := range hosts {
		if !slices.ContainsFunc(d.guests.Status(), func(talos guest.Status) bool { return talos.UUID == host.ID() }) {
			return none, fmt.Errorf("there is no host %q", host.Name)
		}
	}
	for _, host := range hosts {
		d.guests.Destroy(host.ID())
	}
	// A guest that still ran would register again.
	err = wait.PollUntilContextTimeout(ctx, hostPoll, hostTimeout, true, func(context.Context) (bool, error) {
		return !slices.ContainsFunc(d.guests.Status(), func(talos guest.Status) bool {
			return slices.ContainsFunc(hosts, func(host sandbox.Host) bool { return host.ID() == talos.UUID })
		}), nil
	})
	for _, host := range hosts {
		err = errors.Join(err, d.omni.Remove(ctx, siderolink.NewLink(host.ID(), nil).Metadata()))
	}
	return none, errors.Join(err, d.awaitHosts(ctx, hosts, false))
}

func (d *daemon) awaitHosts(ctx context.Context, hosts []sandbox.Host, registered bool) error {
	return wait.PollUntilContextTimeout(ctx, hostPoll, hostTimeout, true, func(ctx context.Context) (bool, error) {
		inventory, err := d.omni.Inventory(ctx)
		return !slices.ContainsFunc(hosts, func(host sandbox.Host) bool { return slices.Contains(inventory.Links, host.ID()) != registered }), err
	})
}

func (d *daemon) takeHosts(ctx context.Context, f sandbox.TakeHosts) (undo, error) {
	if err := checkPositive("count", f.Count); err != nil {
		return nil, err
	}
	cluster := omnires.NewCluster("taken-" + f.Class)
	cluster.TypedSpec().Value.TalosVersion, cluster.TypedSpec().Value.KubernetesVersion = guest.DefaultTalosVersion, programs.KubernetesVersion
	if err := d.omni.AddClassCluster(ctx, cluster, guest.TrustDocument(d.omni.CA()), f.Class, uint32(f.Count)); err != nil {
		return nil, err
	}
	return func(ctx context.Context) error { return d.omni.Remove(ctx, cluster.Metadata()) }, nil
}

func (d *daemon) claims(ctx context.Context) ([]sandbox.Claim, error) {
	all, err := safe.StateListAll[*omnires.MachineLabels](ctx, d.omni.State())
	claims := []sandbox.Claim{}
	for labels := range all.All() {
		if _, marked := labels.Metadata().Labels().Get(omnitemplate.OwnerLabel); marked {
			holder, _ := labels.Metadata().Annotations().Get(omnitemplate.ReservedForAnnotation)
			claims = append(claims, sandbox.Claim{Host: labels.Metadata().ID(), For: holder})
		}
	}
	return claims, err
}
