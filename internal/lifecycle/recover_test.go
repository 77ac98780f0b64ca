package lifecycle

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	rt "github.com/omnebula/omnebula/internal/record/recordtest"
)

func TestRecoveryPlans(t *testing.T) {
	type given = []rt.Change
	gone, quota := rt.Infrastructure("apps-0", "VMGone"), given{rt.Unjoined("apps-1"), rt.Infrastructure("apps-1", "QuotaExceeded")}
	strays := rt.Strays(controlplanev1.Stray{ID: "off"}, controlplanev1.Stray{ID: "on", Connected: true})
	for name, c := range map[string]struct {
		given   given
		request RecoverRequest
		// says is found in the summary, the effects and the warnings, or in the error.
		says               []string
		destructive, retry bool
		refusal            Reason
	}{
		"running":     {says: []string{"is RUNNING, with nothing to"}},
		"on its way":  {given: given{rt.Unjoined("apps-0")}, says: []string{"is SCALING, with nothing to", "WaitingForNode"}},
		"a lost VM":   {given: given{gone}, says: []string{": replace 1 machine.", "Machine apps-0 is replaced", "VMGone"}, destructive: true},
		"a quota":     {given: quota, says: []string{": retry the failed step.", "QuotaExceeded", "fails again unless"}, retry: true},
		"both":        {given: append(given{gone}, quota...), says: []string{"retry the failed step, replace 1 machine"}, destructive: true, retry: true},
		"a bad start": {given: given{rt.Unjoined("apps-0"), rt.Infrastructure("apps-0", "VMFailed")}, says: []string{": replace 1 machine."}, destructive: true},
		"the router":  {given: given{rt.ClusterDenies("InfrastructureReady", "RouterFailed", "")}, says: []string{"router's VMs that do not run"}, retry: true},
		"strays":      {given: given{strays}, says: []string{"remove 1 stray", "off is not connected", "on is left alone unless you name it"}, destructive: true},
		"the only member": {
			given: given{rt.Infrastructure("cp-0", "VMGone")}, says: []string{"is WARNING, with nothing to", "restore the cluster from a backup"},
		},
		"a stuck deletion": {given: given{rt.Deleted, gone, rt.Infrastructure("apps-1", "NotAuthorized")}, says: []string{": retry the failed step."}, retry: true},

		"a named stray, and nothing else": {
			given: given{strays, gone}, request: RecoverRequest{Strays: []string{"on"}}, says: []string{": remove 1 stray", "without a drain, and wiped"}, destructive: true,
		},
		"a named Machine that is not ready": {
			given: given{rt.Node("apps-1", "NodeNotReady")}, request: RecoverRequest{Machines: []string{"apps-1", "apps-1"}}, says: []string{"replace 1 machine"}, destructive: true,
		},
		"a healthy Machine":  {request: RecoverRequest{Machines: []string{"apps-1"}}, refusal: Conflict, says: []string{"it is healthy"}},
		"a member as stray":  {given: given{strays}, request: RecoverRequest{Strays: []string{"id-cp-0"}}, refusal: Invalid, says: []string{"choose from off, on"}},
		"a mistyped Machine": {request: RecoverRequest{Machines: []string{"app"}}, refusal: Invalid, says: []string{"cp-0, apps-0, apps-1"}},
		"paused":             {given: given{gone, rt.Paused}, refusal: Conflict, says: []string{"paused"}},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			r, err := decideRecovery(rt.Running(1, 2, c.given...).Observation, c.request, rt.Born)
			g.Expect(ReasonOf(err)).To(Equal(c.refusal))
			var words string
			if err != nil {
				words = err.Error()
			} else {
				words = strings.Join(append(append([]string{r.Summary}, r.Effects...), r.Warnings...), "\n")
				g.Expect([]bool{r.Destructive, r.retry, r.Unchanged}).To(Equal([]bool{c.destructive, c.retry, !c.destructive && !c.retry}))
			}
			for _, part := range c.says {
				g.Expect(words).To(ContainSubstring(part))
			}
		})
	}
}
