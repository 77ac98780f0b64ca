package omnicontrolplane

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/labels/format"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/provenance"
)

// Annotations on control-plane Machines. They are metadata, so that a move keeps them.
const (
	// madeFromTemplateAnnotation is the kind and name of the infrastructure template.
	madeFromTemplateAnnotation = shared.KeyPrefix + "infrastructure-template"
	// madeFromConfigAnnotation is a versioned digest of spec.omniConfig.
	madeFromConfigAnnotation = shared.KeyPrefix + "omni-config"
	// These list the keys that came from the machine template, so that they can be taken off again.
	templateLabelsAnnotation      = shared.KeyPrefix + "template-labels"
	templateAnnotationsAnnotation = shared.KeyPrefix + "template-annotations"
)

// madeFrom returns the annotations that say what a new Machine was made from.
func madeFrom(controlPlane *controlplanev1.OmniControlPlane) map[string]string {
	origin := provenance.OfControlPlane(controlPlane)
	return map[string]string{madeFromTemplateAnnotation: origin.Infrastructure, madeFromConfigAnnotation: origin.Bootstrap}
}

// outdated says why a control-plane Machine must be replaced, or returns "". A Machine that does not say
// what it was made from is given the benefit of the doubt.
func outdated(controlPlane *controlplanev1.OmniControlPlane, machine *clusterv1.Machine, now time.Time) string {
	wanted := madeFrom(controlPlane)
	differs := func(key string) bool {
		return machine.Annotations[key] != "" && machine.Annotations[key] != wanted[key]
	}
	switch after := controlPlane.Spec.Rollout.After; {
	case differs(madeFromTemplateAnnotation):
		return fmt.Sprintf("made from %s, not from %s", machine.Annotations[madeFromTemplateAnnotation], wanted[madeFromTemplateAnnotation])
	case differs(madeFromConfigAnnotation):
		return "spec.omniConfig has changed"
	case !after.IsZero() && !after.After(now) && machine.CreationTimestamp.Before(&after):
		return "created before spec.rollout.after"
	default:
		return ""
	}
}

// machineLabels are the labels of a control-plane Machine, its OmniConfig and its infrastructure machine.
func machineLabels(controlPlane *controlplanev1.OmniControlPlane) map[string]string {
	labels := map[string]string{}
	if shard, found := controlPlane.Labels[clusterv1.WatchLabel]; found {
		labels[clusterv1.WatchLabel] = shard
	}
	maps.Copy(labels, controlPlane.Spec.MachineTemplate.ObjectMeta.Labels)
	labels[clusterv1.ClusterNameLabel] = ownership.ClusterName(controlPlane)
	labels[clusterv1.MachineControlPlaneLabel] = ""
	labels[clusterv1.MachineControlPlaneNameLabel] = format.MustFormatValue(controlPlane.Name)
	return labels
}

// applyMachineTemplate gives a Machine everything that can change in place, and its owner.
func applyMachineTemplate(controlPlane *controlplanev1.OmniControlPlane, machine *clusterv1.Machine, scheme *runtime.Scheme) error {
	template := controlPlane.Spec.MachineTemplate.DeepCopy()
	if template.Spec.Deletion.NodeDeletionTimeoutSeconds == nil {
		// Core's webhook would put its default straight back.
		template.Spec.Deletion.NodeDeletionTimeoutSeconds = new(coreNodeDeletionTimeoutSeconds)
	}
	machine.Spec.Deletion, machine.Spec.ReadinessGates, machine.Spec.Taints = template.Spec.Deletion, template.Spec.ReadinessGates, template.Spec.Taints

	// The template may hold someone's deletion hook, which must stay off once they have taken it off.
	if !machine.DeletionTimestamp.IsZero() {
		return nil
	}
	applyMetadata(controlPlane, &machine.ObjectMeta)
	if !controlPlane.DeletionTimestamp.IsZero() {
		return nil
	}
	return controllerutil.SetControllerReference(controlPlane, machine, scheme)
}

func applyMetadata(controlPlane *controlplanev1.OmniControlPlane, meta *metav1.ObjectMeta) {
	template := controlPlane.Spec.MachineTemplate.ObjectMeta
	for key, value := range madeFrom(controlPlane) {
		if meta.Annotations[key] == "" {
			metav1.SetMetaDataAnnotation(meta, key, value)
		}
	}
	if meta.Labels == nil {
		meta.Labels = map[string]string{}
	}
	replaceKeys(meta, templateLabelsAnnotation, meta.Labels, template.Labels)
	replaceKeys(meta, templateAnnotationsAnnotation, meta.Annotations, template.Annotations)
	maps.Copy(meta.Labels, machineLabels(controlPlane))
}

const coreNodeDeletionTimeoutSeconds int32 = 10

// replaceKeys swaps the entries of target that the record lists for the wanted ones, and updates the record.
func replaceKeys(meta *metav1.ObjectMeta, record string, target, wanted map[string]string) {
	for key := range strings.SplitSeq(meta.Annotations[record], ",") {
		delete(target, key)
	}
	maps.Copy(target, wanted)
	delete(meta.Annotations, record)
	if len(wanted) > 0 {
		meta.Annotations[record] = strings.Join(slices.Sorted(maps.Keys(wanted)), ",")
	}
}
