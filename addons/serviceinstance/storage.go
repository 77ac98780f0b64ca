package serviceinstance

import (
	"context"
	"maps"
	"slices"

	storagev1 "k8s.io/api/storage/v1"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/progress"
	"github.com/omnebula/omnebula/internal/serviceplan"
	"github.com/omnebula/omnebula/internal/workload"
)

// explainByStorage returns the services' outcome, unless the cluster lacks a StorageClass: an operator seldom says
// that this is why it waits. The plan's own class must always exist. One that a template merely seems to name only
// explains a wait, since a claim may name a class that exists nowhere but on its volume.
func explainByStorage(ctx context.Context, remote *workload.Cluster, planned string, rendered *serviceplan.Instance, outcome error) error {
	wanted := map[string]bool{planned: true}
	if outcome != nil {
		wait := progress.AsWait(outcome)
		if wait == nil || !slices.Contains(storageMayExplain, wait.Reason) {
			return outcome
		}
		for _, service := range rendered.Services {
			for _, obj := range service.Objects() {
				findStorageClasses(obj.Object["spec"], wanted)
			}
		}
	}
	if delete(wanted, ""); len(wanted) == 0 {
		return outcome
	}
	classes := &storagev1.StorageClassList{}
	if err := remote.Client.List(ctx, classes); err != nil {
		return callFailed("listing StorageClasses", err)
	}
	var present []string
	for _, class := range classes.Items {
		present = append(present, class.Name)
		delete(wanted, class.Name)
	}
	if len(wanted) == 0 {
		return outcome
	}
	missing := progress.Waitf(addonsv1.StorageClassNotFoundReason, "Cluster %s has no StorageClass %s", remote.Name, progress.List(slices.Collect(maps.Keys(wanted))))
	if len(present) > 0 {
		missing.Message += " (it has " + progress.List(present) + ")"
	}
	if outcome != nil {
		missing.Message += "; " + outcome.Error()
	}
	return missing
}

var storageMayExplain = []string{
	string(serviceplan.NotReported), string(serviceplan.ValueDiffers), string(serviceplan.NotObserved), addonsv1.ReleaseNotReadyReason,
}

func findStorageClasses(value any, found map[string]bool) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			findStorageClasses(item, found)
		}
	case map[string]any:
		for key, inner := range value {
			if name, isText := inner.(string); isText && (key == "storageClass" || key == "storageClassName") {
				found[name] = true
			}
			findStorageClasses(inner, found)
		}
	}
}
