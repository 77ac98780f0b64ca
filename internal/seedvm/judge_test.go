package seedvm

import (
	"testing"

	"github.com/OpenNebula/one/src/oca/go/src/goca/schemas/vm"
	. "github.com/onsi/gomega"

	one "github.com/omnebula/omnebula/internal/opennebula"
)

func TestJudge(t *testing.T) {
	r := record{Key: newSpecKey(), Orders: 2, Offer: "ours"}
	sealedBy := func(key specKey, use purpose, said report) one.Template {
		sealed, err := seal(key, use, said)
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		return one.Template{}.With(offerAttribute, r.Offer).With(reportAttribute, sealed)
	}
	says := func(order int, how outcome) one.Template {
		return sealedBy(r.Key, forReport, report{Order: order, Outcome: how, Reason: "its own words"})
	}
	running, off, done := one.State{Main: vm.Active, LCM: vm.Running}, one.State{Main: vm.Poweroff}, one.State{Main: vm.Done}
	for name, c := range map[string]struct {
		state      one.State
		attributes one.Template
		outcome    outcome
		reason     string
	}{
		"at work":                    {running, says(2, ""), "", "its own words"},
		"RUNNING without a report":   {running, says(2, "").With(stateAttribute, "RUNNING"), "", "its own words"},
		"moved under another key":    {running, sealedBy(newSpecKey(), forReport, report{Order: 2, Outcome: moved}), "", silence},
		"moved, sealed as an order":  {running, sealedBy(r.Key, forOrder, report{Order: 2, Outcome: moved}), "", silence},
		"moved earlier, and removed": {done, says(1, moved), moved, "its own words"},
		"aborted earlier":            {running, says(1, aborted), "", "the new order"},
		"failed earlier":             {running, says(1, failed), "", "the new order"},
		"aborted":                    {off, says(2, aborted), aborted, "its own words"},
		"switched off":               {off, says(2, ""), "", "to be resumed"},
		"removed":                    {done, says(2, ""), failed, "was removed"},
		"removed after a failure":    {done, says(2, failed), failed, "its own words"},
		"a new disk":                 {running, one.Template{}.With(offerAttribute, "another"), "", "now shows another"},
		"the script failed":          {running, says(2, "").With(startLogAttribute, "bG9n").With(reasonAttribute, "no space"), failed, "no space"},
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(judge(r, sighting{one.VM{State: c.state}, c.attributes})).To(And(
				HaveField("Outcome", c.outcome), HaveField("Reason", ContainSubstring(c.reason))))
		})
	}
}
