package faults_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// pillar is one of the four objects whose deletion ends a part of a cluster for good. All others are made again,
// are held by a finalizer until their users have gone, or are only read.
type pillar string

const (
	theCluster        pillar = "Cluster"
	theInfrastructure pillar = "infrastructure"
	theControlPlane   pillar = "OmniControlPlane"
	theWorkers        pillar = "MachineDeployment"
)

func pillarOf(object *unstructured.Unstructured) pillar {
	switch kind := pillar(object.GetKind()); {
	case kind == theCluster || kind == theControlPlane || kind == theWorkers:
		return kind
	case strings.HasSuffix(string(kind), string(theCluster)):
		return theInfrastructure
	}
	return ""
}

// ordersOf returns all orders that end with the Cluster. The pillars that one leaves out are then core's to delete.
func ordersOf(others ...pillar) [][]pillar {
	orders := [][]pillar{{theCluster}}
	for i, first := range others {
		for _, rest := range ordersOf(slices.Delete(slices.Clone(others), i, i+1)...) {
			orders = append(orders, append([]pillar{first}, rest...))
		}
	}
	return orders
}

type deletion struct {
	flavor      flavor
	order       []pillar
	propagation metav1.DeletionPropagation
}

func (d deletion) String() string { return fmt.Sprint(d.flavor, " ", d.propagation, " ", d.order) }

var propagations = []metav1.DeletionPropagation{metav1.DeletePropagationBackground, metav1.DeletePropagationForeground}

// dice are the same for one seed and one test, whichever other tests run.
func dice(t *testing.T) *rand.Rand {
	var key [32]byte
	for i, b := range fmt.Append(nil, *seed, t.Name()) {
		key[i%len(key)] += b
	}
	return rand.New(rand.NewChaCha8(key))
}

// sample returns n of the cases, or all in a full run.
func sample[T any](random *rand.Rand, n int, cases []T) []T {
	if *all {
		return cases
	}
	cases = slices.Clone(cases)
	random.Shuffle(len(cases), func(i, j int) { cases[i], cases[j] = cases[j], cases[i] })
	return cases[:n]
}

func TestDeletionOrders(t *testing.T) {
	besideOthers(t)
	var cases []deletion
	random := dice(t)
	for _, f := range []flavor{routed, registered, openCHAMI} {
		var ofFlavor []deletion
		for _, order := range ordersOf(theInfrastructure, theControlPlane, theWorkers) {
			for _, propagation := range propagations {
				ofFlavor = append(ofFlavor, deletion{f, order, propagation})
			}
		}
		cases = append(cases, sample(random, 1, ofFlavor)...)
	}
	const clustersPerRun, runsAtOnce = 8, 3
	turns := make(chan struct{}, runsAtOnce)
	for i, batch := range slices.Collect(slices.Chunk(cases, clustersPerRun)) {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			turns <- struct{}{}
			t.Cleanup(func() { <-turns })
			newRun(t, runOptions{}).deleteInOrder(batch)
			count("deletion orders", len(batch))
		})
	}
}

func TestDeletionOrdersWithAddons(t *testing.T) {
	besideOthers(t)
	if !*all {
		t.Skip("the sample deletes add-ons in TestRemovedTiesComeBack")
	}
	for _, propagation := range propagations {
		t.Run(string(propagation), func(t *testing.T) {
			t.Parallel()
			batch := []deletion{{openNebula, []pillar{theCluster}, propagation}, {openNebula, []pillar{theWorkers, theControlPlane, theCluster}, propagation}}
			newRun(t, runOptions{Addons: true}).deleteInOrder(batch)
			count("deletion orders with add-ons", len(batch))
		})
	}
}

// deleteInOrder takes one cluster per case through its steps, all side by side.
func (r *run) deleteInOrder(cases []deletion) {
	random := dice(r.t)
	var clusters []*cluster
	for _, d := range cases {
		c := r.newCluster(d.flavor)
		if r.options.Addons {
			c.addAddonSets(1)
		}
		c.apply()
		clusters = append(clusters, c)
		r.t.Logf("%s: %s", c.name, d)
	}
	var steps [5][]func() // One for each pillar, and one after the Cluster.
	for i, c := range clusters {
		c.awaitSettled()
		c.awaitAddonSets()
		d, objects := cases[i], c.ownObjects()
		random.Shuffle(len(objects), func(i, j int) { objects[i], objects[j] = objects[j], objects[i] })
		for _, object := range objects {
			step := random.IntN(len(d.order) + 1)
			if p := pillarOf(&object); p != "" {
				if step = slices.Index(d.order, p); step < 0 {
					step = len(d.order)
				}
			} else if !c.declares(&object) && random.IntN(2) == 0 {
				continue // Its owner must see to it.
			}
			steps[step] = append(steps[step], func() { r.delete(&object, d.propagation) })
		}
	}
	for _, step := range steps {
		for _, remove := range step {
			remove()
		}
		r.awaitReaction()
	}
	r.awaitEmpty()
}

func (c *cluster) declares(object *unstructured.Unstructured) bool {
	return slices.ContainsFunc(c.objects, func(declared *unstructured.Unstructured) bool { return nameOf(declared) == nameOf(object) })
}

func (r *run) delete(object *unstructured.Unstructured, propagation metav1.DeletionPropagation) {
	r.t.Helper()
	r.log("DELETE %s %s", nameOf(object), propagation)
	r.must(client.IgnoreNotFound(insist(func() error { return management.Client.Delete(r.ctx, object, client.PropagationPolicy(propagation)) })))
}

// awaitReaction lets the providers act on what was just done. It only spaces steps: any spacing must end well.
func (r *run) awaitReaction() {
	r.t.Helper()
	r.mu.Lock()
	r.lastWrite = time.Now()
	r.mu.Unlock()
	r.await("the providers to rest", r.quiet)
}

// awaitEmpty also covers objects that are not named after their cluster.
func (r *run) awaitEmpty() {
	r.t.Helper()
	r.await("all objects to go", func() error { return differs("objects", strings.Join(namesOf(r.objects()), ", "), "") })
	for _, c := range r.clusters {
		c.awaitNothingLeft()
	}
}

// The garbage collector takes the owner references off all that the Cluster owns, the imported image included.
func TestCascadeOrphanLeavesNothingThatWasNotDeclared(t *testing.T) {
	besideOthers(t)
	if !*all {
		t.Skip("the sample has the image lose its owner in TestRemovedTiesComeBack")
	}
	c := newRun(t, runOptions{}).newCluster(openNebula)
	c.create()
	c.run.must(differs("images", len(c.one.Images()), 1))
	c.run.must(management.Client.Delete(c.run.ctx, c.cluster(), client.PropagationPolicy(metav1.DeletePropagationOrphan)))
	c.run.awaitReaction()
	c.remove()
	count("deletion orders", 1)
}
