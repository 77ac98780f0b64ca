package upgrade

import (
	"cmp"
	"fmt"
	"slices"
)

// Edits are the versions that a spec went through on its way up, oldest first. They let two quick edits
// run in turn although the first was never acted on.
type Edits []string

// Add records an edit. Going back withdraws the versions that were gone back on.
func (e Edits) Add(from, to string) Edits {
	if from == to {
		return e
	}
	return slices.DeleteFunc(append(slices.Clone(e), from), func(version string) bool { return minor(version) >= minor(to) })
}

// stops lists the versions from one to another, no two of them more than a minor apart.
func (e Edits) stops(name, from, to string) ([]string, error) {
	stops := []string{from}
	for at := from; minor(to) > minor(at)+1; {
		next := ""
		for _, version := range e {
			if minor(version) == minor(at)+1 {
				next = version
			}
		}
		if next == "" {
			return nil, fmt.Errorf("going from %s %s to %s skips a minor version; go to %s first", name, at, to, series(at, 1))
		}
		stops, at = append(stops, next), next
	}
	if from != to {
		stops = append(stops, to)
	}
	return stops, nil
}

// route returns the next pair on a way to the wanted one, or why there is no way.
func (c Cluster) route() (Versions, error) {
	if c.Wanted == c.Sent {
		return c.Sent, nil
	}
	kubernetes, skipsKubernetes := c.KubernetesEdits.stops(Kubernetes, c.Sent.Kubernetes, c.Wanted.Kubernetes)
	talos, skipsTalos := c.TalosEdits.stops(Talos, c.Sent.Talos, c.Wanted.Talos)
	if err := cmp.Or(skipsKubernetes, skipsTalos, c.checkDowngrade(), c.Offered(c.Wanted)); err != nil {
		return c.Sent, err
	}
	return c.firstStep(kubernetes, talos)
}

func (c Cluster) checkDowngrade() error {
	switch from, to := c.Sent, c.Wanted; {
	case minor(to.Kubernetes) < minor(from.Kubernetes) && to.Kubernetes != c.Finished.Kubernetes:
		return fmt.Errorf("going from Kubernetes %s back to %s is not possible: only an unfinished upgrade can be undone", from.Kubernetes, to.Kubernetes)
	case to.Talos != from.Talos && minor(to.Talos) < minor(c.InitialTalos):
		return fmt.Errorf("going back to Talos %s is not possible: the cluster was created or adopted with %s", to.Talos, c.InitialTalos)
	case minor(to.Talos) < minor(from.Talos)-1:
		return fmt.Errorf("going from Talos %s back to %s skips a minor version; go to %s first", from.Talos, to.Talos, series(from.Talos, -1))
	}
	return nil
}

// firstStep searches for an order of the stops in which every pair is offered. Talos goes first where it
// can, since it cannot change once a pool has stayed behind.
func (c Cluster) firstStep(kubernetes, talos []string) (Versions, error) {
	type move struct{ kubernetes, talos []string }
	moves := []move{{kubernetes, talos[1:]}, {kubernetes[1:], talos}}
	if len(c.pinnedPools()) > 0 || c.undoesKubernetes() {
		slices.Reverse(moves)
	}
	var obstacle error
	for _, m := range moves {
		if len(m.kubernetes) == 0 || len(m.talos) == 0 {
			continue
		}
		pair := Versions{Kubernetes: m.kubernetes[0], Talos: m.talos[0]}
		err := c.Offered(pair)
		if err == nil && pair != c.Wanted {
			_, err = c.firstStep(m.kubernetes, m.talos)
		}
		if err == nil {
			return pair, nil
		}
		obstacle = cmp.Or(obstacle, err)
	}
	return c.Sent, obstacle
}

func (c Cluster) undoesKubernetes() bool {
	return c.Wanted.Kubernetes != c.Sent.Kubernetes && c.Wanted.Kubernetes == c.Finished.Kubernetes
}
