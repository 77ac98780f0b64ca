package progress

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/internal/apiobject"
)

// cacheLag spaces the attempts of a write that waits for the cache to catch up.
var cacheLag = wait.Backoff{Steps: 6, Duration: 20 * time.Millisecond, Factor: 2, Jitter: 0.5}

// Object is what Save stores.
type Object interface {
	client.Object
	conditions.Setter
}

// Save stores what a pass changed in an object: its status, and then the rest. An object that is gone is no failure.
//
// Cluster API's patch helper writes conditions ahead of the other fields, so that whoever waits for BackedUp could read
// the name of an older backup. Here the status is one write.
func Save(ctx context.Context, c client.Client, before, after Object) error {
	status, rest, err := changes(before, after)
	if err != nil {
		return err
	}
	version := after.GetResourceVersion()
	var statusErr, restErr error
	if status != nil {
		saved, err := saveStatus(ctx, c, before, after, status)
		if statusErr = err; saved != "" {
			version = saved
		}
	}
	if len(rest) > 0 {
		// A merge patch replaces a list whole.
		if slices.Equal(before.GetFinalizers(), after.GetFinalizers()) {
			version = ""
		}
		restErr = send(rest, version, func(p client.Patch) error { return c.Patch(ctx, copyOf(after), p) })
	}
	return errors.Join(client.IgnoreNotFound(statusErr), client.IgnoreNotFound(restErr))
}

// SaveLocked stores a status alone, if it has changed, and unlike Save fails on a stale object. status points into
// obj, and stored is a copy of it as the pass found it. An object that is gone is no failure.
func SaveLocked[S any](ctx context.Context, c client.StatusClient, obj Object, status, stored *S) error {
	if equality.Semantic.DeepEqual(stored, status) {
		return nil
	}
	wanted := *status
	*status = *stored
	before := copyOf(obj)
	*status = wanted
	return client.IgnoreNotFound(c.Status().Patch(ctx, obj, apiobject.LockedTo(before)))
}

// fields is one level of a merge patch.
type fields map[string]json.RawMessage

func changes(before, after Object) (status, rest fields, err error) {
	base := copyOf(before)
	base.SetResourceVersion(after.GetResourceVersion())
	base.SetGeneration(after.GetGeneration())
	base.SetManagedFields(after.GetManagedFields())
	data, err := client.MergeFrom(base).Data(after)
	if err == nil {
		err = json.Unmarshal(data, &rest)
	}
	if raw := rest["status"]; err == nil && raw != nil {
		err = json.Unmarshal(raw, &status)
		delete(rest, "status")
	}
	return status, rest, err
}

// saveStatus lays the changed conditions over the latest ones. It returns the new resource version, if the only
// finalizers that it can stand for are those that the pass saw.
func saveStatus(ctx context.Context, c client.Client, before, after Object, status fields) (version string, err error) {
	changed, err := conditions.NewPatch(before, after)
	if err != nil {
		return "", err
	}
	var latest Object
	err = retry.RetryOnConflict(cacheLag, func() (err error) {
		first := latest == nil
		if latest = copyOf(after); !first {
			if err := c.Get(ctx, client.ObjectKeyFromObject(after), latest); err != nil || latest.GetUID() != after.GetUID() {
				return err
			}
			if err := changed.Apply(latest, conditions.ForceOverwrite(true)); err != nil {
				return err
			}
		}
		if status["conditions"], err = json.Marshal(latest.GetConditions()); err != nil {
			return err
		}
		raw, err := json.Marshal(status)
		if err != nil {
			return err
		}
		return send(fields{"status": raw}, latest.GetResourceVersion(), func(p client.Patch) error { return c.Status().Patch(ctx, latest, p) })
	})
	if err != nil {
		return "", fmt.Errorf("saving the status: %w", err)
	}
	stored, seen := latest.GetFinalizers(), before.GetFinalizers()
	if latest.GetUID() == after.GetUID() && (slices.Equal(stored, seen) || slices.Equal(stored, after.GetFinalizers())) {
		return latest.GetResourceVersion(), nil
	}
	return "", nil
}

// send locks the patch to a resource version, unless that is empty.
func send(patch fields, version string, write func(client.Patch) error) (err error) {
	if version != "" {
		metadata := fields{}
		if raw := patch["metadata"]; raw != nil {
			err = json.Unmarshal(raw, &metadata)
		}
		if err == nil {
			metadata["resourceVersion"], err = json.Marshal(version)
		}
		if err == nil {
			patch["metadata"], err = json.Marshal(metadata)
		}
		if err != nil {
			return err
		}
	}
	data, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	return write(client.RawPatch(types.MergePatchType, data))
}

func copyOf(obj Object) Object {
	copied, _ := obj.DeepCopyObject().(Object)
	return copied
}
