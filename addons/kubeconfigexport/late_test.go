package kubeconfigexport

import (
	"context"
	"errors"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

func TestWhatIsAddedLateEndsWithTheManagerAndNeverHoldsItsCaller(t *testing.T) {
	g, late := NewWithT(t), lateManager{added: make(chan manager.Runnable, mostLate)}
	ctx, stop := context.WithCancel(t.Context())
	ended := errors.New("ended")
	runnable := manager.RunnableFunc(func(ctx context.Context) error {
		stop()
		<-ctx.Done()
		return ended
	})
	g.Expect(late.Add(runnable)).To(Succeed())
	g.Expect(late.run(ctx)).To(MatchError(ended))
	g.Expect(late.Add(runnable)).To(Succeed())
}
