package omnicontrolplane

import (
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/upgrade"
)

// versionEdits remembers the versions that specs went through. The watch sees every edit, while a pass sees
// only the latest. If the memory is lost, an edit that was never acted on shows as a skipped version.
type versionEdits struct {
	// byUID holds an editHistory per control plane. Only the watch writes to it.
	byUID sync.Map
}

type editHistory struct{ kubernetes, talos upgrade.Edits }

func (v *versionEdits) of(controlPlane *controlplanev1.OmniControlPlane) (kubernetes, talos upgrade.Edits) {
	history := v.load(controlPlane.UID)
	return history.kubernetes, history.talos
}

func (v *versionEdits) load(uid types.UID) editHistory {
	stored, _ := v.byUID.Load(uid)
	history, _ := stored.(editHistory)
	return history
}

// recorder is a predicate that lets every event pass.
func (v *versionEdits) recorder() predicate.Predicate {
	return predicate.Funcs{
		UpdateFunc: func(e event.UpdateEvent) bool {
			before, wasOne := e.ObjectOld.(*controlplanev1.OmniControlPlane)
			after, isOne := e.ObjectNew.(*controlplanev1.OmniControlPlane)
			if wasOne && isOne {
				history := v.load(after.UID)
				v.byUID.Store(after.UID, editHistory{
					kubernetes: history.kubernetes.Add(before.Spec.Version, after.Spec.Version),
					talos:      history.talos.Add(before.Spec.Talos.Tag(), after.Spec.Talos.Tag()),
				})
			}
			return true
		},
		DeleteFunc: func(e event.DeleteEvent) bool {
			v.byUID.Delete(e.Object.GetUID())
			return true
		},
	}
}
