package faults_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/cluster-api/util/conditions"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/connection"
)

// outage is what befalls a back end.
type outage struct {
	name string
	weather
	// restarts has the back end come back, and fail again, while it is worked with.
	restarts bool
}

var outages = []outage{
	{name: "hanging", weather: weather{Hang: true}},
	{name: "down", weather: weather{Down: true}},
	{name: "slow", weather: weather{Delay: 2 * connection.Patience}},
	{name: "restarting", weather: weather{Down: true}, restarts: true},
}

// A cluster whose back end is in trouble is given work for more objects than a controller has workers.
const fewWorkers, stuckObjects = 2, 3

type backEnd struct {
	flavor flavor
	target api
}

func TestOthersProceedWhileABackEndIsInTrouble(t *testing.T) {
	besideOthers(t)
	backEnds := []backEnd{{openNebula, openNebulaAPI}, {openNebula, omniAPI}, {registered, omniAPI}, {openCHAMI, openCHAMIAPI}}
	if *all {
		backEnds = append(backEnds, backEnd{registered, workloadAPI})
	}
	for _, b := range sample(dice(t), 1, backEnds) {
		t.Run(fmt.Sprint(b.flavor, "-", b.target), func(t *testing.T) {
			t.Parallel()
			r := newRun(t, runOptions{Concurrency: fewWorkers, Addons: b.target == workloadAPI})
			stuck, healthy := r.newCluster(b.flavor), r.newCluster(b.flavor)
			for _, c := range r.clusters {
				if r.options.Addons {
					c.addAddonSets(1)
				}
				c.apply()
			}
			healthy.awaitWork()
			stuck.awaitWork()
			for _, o := range sample(dice(t), 1, outages) {
				r.log("OUTAGE %s", o.name)
				members, _ := stuck.byRole()
				end := r.befall(stuck.links[b.target], o)
				stuck.giveWork(stuckObjects)
				if o.Delay == 0 && !o.restarts {
					r.awaitReaction()
					stuck.awaitTroubleReported()
				}
				healthy.giveWork(1)
				healthy.awaitWork()
				end()
				stuck.awaitWork()
				r.Expect(stuck.machineNames()).To(ContainElement(members[0].Name))
				count("outages", 1)
			}
			healthy.remove()
			stuck.remove()
		})
	}
}

// befall returns the function that ends the outage.
func (r *run) befall(l *link, o outage) (end func()) {
	l.set(o.weather)
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		defer l.set(weather{})
		for down := true; ; down = !down {
			select {
			case <-stop:
				return
			case <-r.ctx.Done():
				return
			case <-time.After(1500 * time.Millisecond):
			}
			if o.restarts {
				l.set(weather{Down: !down})
			}
		}
	}()
	return func() {
		close(stop)
		<-stopped
	}
}

// giveWork asks for n more objects of each add-on kind. Without add-ons, it scales the workers up by n and down by n in turn.
func (c *cluster) giveWork(n int) {
	c.run.t.Helper()
	if c.run.options.Addons {
		for _, object := range c.addAddonSets(n) {
			c.run.must(management.Client.Create(c.run.ctx, object.DeepCopy()))
		}
		return
	}
	if _, workers := c.byRole(); len(workers) > 1 {
		n = 0
	}
	c.run.patch(c.deployment(), "spec: {replicas: %d}", 1+n)
}

func (c *cluster) awaitWork() {
	c.run.t.Helper()
	c.awaitSettled()
	c.awaitAddonSets()
}

func (c *cluster) awaitTroubleReported() {
	c.run.t.Helper()
	c.run.await("a condition to say that a back end is out of reach", func() error {
		for _, object := range c.ownObjects() {
			reported, _ := conditions.UnstructuredGetAll(&object)
			for _, condition := range reported {
				if condition.Reason == shared.UnreachableReason || condition.Reason == addonsv1.ClusterUnreachableReason {
					return nil
				}
			}
		}
		return errors.New("none does")
	})
}
