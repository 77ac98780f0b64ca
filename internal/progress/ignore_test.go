package progress

import (
	"errors"
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kerrors "k8s.io/apimachinery/pkg/util/errors"
)

func TestIgnoreWaitKeepsFailures(t *testing.T) {
	g, failure := NewWithT(t), errors.New("broken")
	g.Expect(IgnoreWait(fmt.Errorf("step: %w", Waitf("Reason", "waiting")))).To(Succeed())
	g.Expect(IgnoreWait(failure)).To(MatchError(failure))
}

func TestIgnoreGoneKeepsFailures(t *testing.T) {
	g, failure := NewWithT(t), errors.New("broken")
	gone := fmt.Errorf("patching status: %w", apierrors.NewNotFound(schema.GroupResource{Resource: "machines"}, "a"))
	fromHelper := func(errs ...error) error { return fmt.Errorf("patching: %w", kerrors.NewAggregate(errs)) }
	g.Expect(IgnoreGone(nil)).To(Succeed())
	g.Expect(IgnoreGone(fromHelper(gone, gone))).To(Succeed())
	g.Expect(IgnoreGone(fromHelper(gone, failure))).To(MatchError(failure))
	g.Expect(IgnoreGone(failure)).To(MatchError(failure))
}
