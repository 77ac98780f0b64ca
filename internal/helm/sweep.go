package helm

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"helm.sh/helm/v4/pkg/release/common"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// inventory holds objects by group, kind, namespace and name.
type inventory map[string]*unstructured.Unstructured

// add enters a revision's objects, less those of kinds that the cluster no longer has.
func (s *session) add(to inventory, record *releasev1.Release) error {
	objects, err := parseObjects(record.Manifest)
	for _, object := range objects {
		switch placing := s.place(object); {
		case placing == nil:
			to[object.GroupVersionKind().Group+" "+nameOf(object)] = object
		case !meta.IsNoMatchError(placing):
			err = errors.Join(err, placing)
		}
	}
	return err
}

// inventoryOf reads the objects of revisions. A later revision's form of an object wins.
func (s *session) inventoryOf(revisions ...revision) (inventory, error) {
	all := inventory{}
	for _, r := range revisions {
		record, err := s.load(r)
		if err == nil {
			err = s.add(all, record)
		}
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

// leftoversOf returns what only the revisions after the last good one have. Helm compares a new revision with a single
// other, so it would never remove those objects. They are read first, since the history limit may drop the revisions.
func (s *session) leftoversOf(h history) (inventory, error) {
	if h.latest().status != common.StatusFailed {
		return nil, nil
	}
	good := slices.IndexFunc(h, func(r revision) bool { return r.number == h.lastGood() })
	leftovers, err := s.inventoryOf(h[good+1:]...)
	if err != nil || good < 0 {
		return leftovers, err
	}
	running, err := s.inventoryOf(h[good])
	for key := range running {
		delete(leftovers, key)
	}
	return leftovers, err
}

func (s *session) removeLeftovers(ctx context.Context, leftovers inventory, made *releasev1.Release) error {
	if len(leftovers) == 0 {
		return nil
	}
	wanted := inventory{}
	if err := s.add(wanted, made); err != nil {
		return err
	}
	for key := range wanted {
		delete(leftovers, key)
	}
	_, err := s.sweep(ctx, leftovers)
	return err
}

// sweep deletes the objects that are still this release's and are not to be kept. It names those that linger.
func (s *session) sweep(ctx context.Context, objects inventory) (lingering []string, err error) {
	for _, object := range objects {
		live, err := s.deletable(ctx, object)
		if err != nil {
			return nil, err
		}
		if live == nil {
			continue
		}
		if live.GetDeletionTimestamp() == nil {
			err = s.Cluster.Client.Delete(ctx, live, client.Preconditions{UID: new(live.GetUID())}, client.PropagationPolicy(metav1.DeletePropagationBackground))
			if client.IgnoreNotFound(err) != nil {
				return nil, fmt.Errorf("deleting %s: %w", nameOf(object), err)
			}
			if live, err = s.get(ctx, object); err != nil {
				return nil, err
			}
		}
		if live != nil {
			lingering = append(lingering, nameOf(object))
		}
	}
	return lingering, nil
}
