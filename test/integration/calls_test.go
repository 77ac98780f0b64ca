package integration_test

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
)

// The larger cluster has more machines than the budget has calls, so a call per machine would break it.
func TestAddingAMachineCostsOmniTheSameAtAnySize(t *testing.T) {
	const budget = 8
	r := runningRig(t)
	addOne := func(name string) {
		r.awaitSettled()
		before := r.omni.Calls().Total()
		r.runningWorker(name, vm)
		r.awaitPass()
		r.awaitSettled()
		spent := r.omni.Calls().Total() - before
		t.Logf("adding %s took %d calls", name, spent)
		r.Expect(spent).To(BeNumerically("<=", budget), "calls to add %s, of %v in all", name, r.omni.Calls())
	}

	addOne("second")
	var workers []node
	for i := range budget {
		workers = append(workers, r.addWorker(fmt.Sprint("w", i), vm))
	}
	for _, worker := range workers {
		r.awaitMember(worker)
	}
	addOne("eleventh")
}
