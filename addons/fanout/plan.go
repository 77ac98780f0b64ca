package fanout

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
)

// maxClusters is the most that status can list.
const maxClusters = 1000

type action string

const (
	// reach finds out whether a cluster answers. Until it has, it stays out of the record, and holds no finalizer.
	reach action = "reach"
	apply action = "apply"
	// remove takes the cluster out of the record once it has succeeded.
	remove action = "remove"
	// forget takes the cluster out of the record with no remote effect.
	forget action = "forget"
	// hold does nothing, and keeps the record as it is.
	hold action = "hold"
)

// step is what to do about one cluster.
type step struct {
	cluster string
	// uid is the Cluster's. It is unset if that is absent or going, which ends any job in it.
	uid        types.UID
	action     action
	kubeconfig shared.SecretKeyReference
	// why goes into status in place of a job's outcome. A step that has neither is not listed.
	why *progress.Wait
}

// plan returns a step for each cluster that is picked or recorded, in the order of their names.
func plan(delivery addonsv1.Delivery, deleting bool, targets record, clusters []clusterv1.Cluster) ([]step, error) {
	picked, err := pick(delivery, deleting, clusters)
	if err != nil {
		return nil, err
	}
	concerned := map[string]*clusterv1.Cluster{}
	for _, name := range append(slices.Collect(maps.Keys(picked)), slices.Collect(maps.Keys(targets))...) {
		concerned[name] = nil
	}
	for i := range clusters {
		if _, found := concerned[clusters[i].Name]; found {
			concerned[clusters[i].Name] = &clusters[i]
		}
	}
	var steps []step
	for _, name := range slices.Sorted(maps.Keys(concerned)) {
		before, isRecorded := targets[name]
		s := step{cluster: name, kubeconfig: before.Kubeconfig}
		// While the spec still names the cluster, its kubeconfig can be mended, also during a deletion.
		if picked[name] || name == delivery.ClusterRef.Name {
			s.kubeconfig = delivery.KubeconfigSecretRef
		} else if s.kubeconfig == delivery.KubeconfigSecretRef {
			// It now leads to the cluster that is picked, so only the Cluster's own is sure to lead to this one.
			s.kubeconfig = shared.SecretKeyReference{}
		}
		named := !deleting && name == delivery.ClusterRef.Name
		switch cluster := concerned[name]; {
		case cluster == nil && deleting:
			s.action = forget
		case cluster == nil:
			// It may be on its way here in a move, so the record keeps it.
			s.action = hold
			if named {
				s.why = progress.Waitf(addonsv1.ClusterNotFoundReason, "Cluster %s does not exist in this namespace", name)
			}
		case isPaused(cluster):
			s.action, s.uid, s.why = hold, cluster.UID, pausedWait(name)
		case !cluster.DeletionTimestamp.IsZero():
			s.action = forget
			if named {
				s.why = progress.Waitf(addonsv1.ClusterDeletingReason, "Cluster %s is being deleted", name)
			}
		case !picked[name]:
			s.action, s.uid = remove, cluster.UID
		case isRecorded && before.Kubeconfig == s.kubeconfig:
			s.action, s.uid = apply, cluster.UID
		default:
			s.action, s.uid = reach, cluster.UID
		}
		steps = append(steps, s)
	}
	return steps, nil
}

func pick(delivery addonsv1.Delivery, deleting bool, clusters []clusterv1.Cluster) (map[string]bool, error) {
	if deleting {
		return nil, nil
	}
	if delivery.ClusterSelector == nil {
		return map[string]bool{delivery.ClusterRef.Name: true}, nil
	}
	selector, err := metav1.LabelSelectorAsSelector(delivery.ClusterSelector)
	if err != nil {
		return nil, progress.Waitf(addonsv1.InvalidSelectorReason, "clusterSelector: %v; no cluster is changed until it is mended", err)
	}
	picked := map[string]bool{}
	for i := range clusters {
		if selector.Matches(labels.Set(clusters[i].Labels)) {
			picked[clusters[i].Name] = true
		}
	}
	if len(picked) > maxClusters {
		return nil, progress.Waitf(addonsv1.InvalidSelectorReason, "clusterSelector picks more than %d Clusters; split it between several objects", maxClusters)
	}
	return picked, nil
}

func isPaused(cluster *clusterv1.Cluster) bool {
	return annotations.IsPaused(cluster, cluster) || ownership.MovedAway(cluster)
}

func pausedWait(cluster string) *progress.Wait {
	return progress.Waitf(addonsv1.ClusterPausedReason, "Cluster %s is paused", cluster)
}
