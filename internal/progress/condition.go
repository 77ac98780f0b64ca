package progress

import (
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/omnebula/omnebula/internal/phrase"
)

const (
	maxMessageBytes = 2048
	maxListed       = 3
)

// Report sets a condition from a step's outcome: true for nil, false for a Wait, unknown for a failure.
// A write conflict says nothing about the world, so it leaves an existing condition as it is.
func Report(obj conditions.Setter, conditionType, doneReason string, outcome error) {
	condition := metav1.Condition{Type: conditionType, Status: metav1.ConditionTrue, Reason: doneReason}
	switch wait := AsWait(outcome); {
	case wait != nil:
		condition.Status, condition.Reason, condition.Message = metav1.ConditionFalse, wait.Reason, wait.Message
	case apierrors.IsConflict(outcome) && conditions.Has(obj, conditionType):
		return
	case outcome != nil:
		condition.Status, condition.Reason, condition.Message = metav1.ConditionUnknown, clusterv1.InternalErrorReason, outcome.Error()
	}
	condition.Message = Shorten(condition.Message)
	conditions.Set(obj, condition)
}

// Shorten cuts a message, which may quote a back end, to a length fit for a condition.
func Shorten(message string) string { return phrase.Shorten(message, maxMessageBytes) }

// List joins names for a message: sorted, so that the message holds still, and cut after the first few.
func List(names []string) string { return phrase.List(slices.Sorted(slices.Values(names)), maxListed) }
