package secretsync

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/progress"
)

// These list the keys that were set from the spec, so that one that leaves the spec can be told from someone else's.
const (
	ownLabelsAnnotation      = shared.KeyPrefix + "synced-labels-v1"
	ownAnnotationsAnnotation = shared.KeyPrefix + "synced-annotations-v1"
)

type change string

const (
	none   change = "none"
	create change = "create"
	update change = "update"
	// replace deletes first, for what the API server does not let an update change.
	replace change = "replace"
)

// validate checks the keys of labels and annotations, which the schema cannot.
func validate(target addonsv1.SecretCopy) error {
	path := field.NewPath("targetSecretRef")
	problems := append(metavalidation.ValidateLabels(plain(target.Labels), path.Child("labels")),
		apivalidation.ValidateAnnotations(plain(target.Annotations), path.Child("annotations"))...)
	if len(problems) == 0 {
		return nil
	}
	first := slices.MinFunc(problems, func(a, b *field.Error) int { return strings.Compare(a.Error(), b.Error()) })
	return progress.Waitf(addonsv1.SecretRefusedReason, "%v", first)
}

// decide returns the Secret that the cluster should have, and how to get there from found, which may be nil.
func decide(target addonsv1.SecretCopy, source, found *corev1.Secret, mark string) (*corev1.Secret, change, error) {
	wanted := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: target.Namespace, Name: target.Name}}
	if found != nil {
		if err := mayChange(found, target.Adopt, mark); err != nil {
			return nil, none, err
		}
		wanted = found.DeepCopy()
	}
	wanted.Type, wanted.Data = cmp.Or(corev1.SecretType(target.Type), source.Type), source.Data
	ownLabels, ownAnnotations := wanted.Annotations[ownLabelsAnnotation], wanted.Annotations[ownAnnotationsAnnotation]
	wanted.Labels = overlay(wanted.Labels, ownLabels, plain(target.Labels))
	wanted.Annotations = overlay(wanted.Annotations, ownAnnotations, plain(target.Annotations))
	wanted.Labels[addonsv1.OwnerLabel] = mark
	listKeys(wanted.Annotations, ownLabelsAnnotation, plain(target.Labels))
	listKeys(wanted.Annotations, ownAnnotationsAnnotation, plain(target.Annotations))

	if found == nil {
		return wanted, create, nil
	}
	sameData := maps.EqualFunc(found.Data, wanted.Data, bytes.Equal)
	switch {
	case found.Type != wanted.Type || (!sameData && found.Immutable != nil && *found.Immutable):
		wanted.ObjectMeta = metav1.ObjectMeta{Namespace: wanted.Namespace, Name: wanted.Name, Labels: wanted.Labels, Annotations: wanted.Annotations}
		return wanted, replace, nil
	case sameData && maps.Equal(found.Labels, wanted.Labels) && maps.Equal(found.Annotations, wanted.Annotations):
		return wanted, none, nil
	default:
		return wanted, update, nil
	}
}

func mayChange(found *corev1.Secret, adopt bool, mark string) error {
	switch owner := found.Labels[addonsv1.OwnerLabel]; {
	case owner != mark && owner != "":
		return progress.Waitf(addonsv1.NotOwnedReason, "Secret %s/%s belongs to another add-on object; if that is gone, remove the Secret's label %s and set targetSecretRef.adopt",
			found.Namespace, found.Name, addonsv1.OwnerLabel).RetryAfter(obstacleRetry)
	case owner == "" && !adopt:
		return progress.Waitf(addonsv1.NotOwnedReason, "Secret %s/%s exists and was not made by this object; delete it, or set targetSecretRef.adopt to overwrite it",
			found.Namespace, found.Name).RetryAfter(obstacleRetry)
	case !found.DeletionTimestamp.IsZero():
		return progress.Waitf(addonsv1.SecretRefusedReason, "Secret %s/%s is being deleted, and waits for %s",
			found.Namespace, found.Name, progress.List(found.Finalizers)).RetryAfter(obstacleRetry)
	}
	return nil
}

// overlay returns current without the keys that were ours, and with those that are.
func overlay(current map[string]string, wereOurs string, ours map[string]string) map[string]string {
	result := map[string]string{}
	maps.Copy(result, current)
	for key := range strings.SplitSeq(wereOurs, ",") {
		delete(result, key)
	}
	maps.Copy(result, ours)
	return result
}

func listKeys(annotations map[string]string, name string, ours map[string]string) {
	delete(annotations, name)
	if len(ours) > 0 {
		annotations[name] = strings.Join(slices.Sorted(maps.Keys(ours)), ",")
	}
}

func plain[V ~string](typed map[string]V) map[string]string {
	result := make(map[string]string, len(typed))
	for key, value := range typed {
		result[key] = string(value)
	}
	return result
}
