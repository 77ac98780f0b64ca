package membership

import (
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestSteps(t *testing.T) {
	a, b := member("a"), member("b")
	// Each case is about the machine x.
	for reason, tc := range map[string]struct {
		cluster Cluster
		action  Action
		waiting string
	}{
		"a machine that has not booted is waited for":     {cluster(1, a, worker("x", unbooted)), Leave, "boot"},
		"the hook comes before the template":              {cluster(1, a, worker("x", outside, unhooked)), Hook, "joining"},
		"a hooked machine joins":                          {cluster(1, a, worker("x", outside)), Render, "joining"},
		"a worker need not wait for the API":              {cluster(1, worker("x", outside)).with(brandNew), Render, "joining"},
		"nothing joins a locked cluster":                  {cluster(1, a, worker("x", outside)).with(locked), Leave, "locked"},
		"nothing joins a cluster that is going":           {cluster(1, a, worker("x", outside)).with(ending), Leave, "deleted"},
		"a Machine that is being deleted does not join":   {cluster(1, a, worker("x", outside, draining)), Leave, "deleted"},
		"a taken machine is hooked, to keep its VM":       {cluster(1, a, worker("x", taken, unhooked)), Hook, "joining"},
		"a taken machine does not join":                   {cluster(1, a, worker("x", taken)), Leave, "cluster other"},
		"a member stays in the template":                  {cluster(1, a, worker("x")), Render, ""},
		"a member stays while it is drained":              {cluster(1, a, worker("x", draining)), Render, "drained"},
		"a dead member stays until its Machine goes":      {cluster(1, a, worker("x", gone, disconnected)), Render, "delete the Machine"},
		"a hook that was removed by hand comes back":      {cluster(1, a, worker("x", unhooked)), Hook, ""},
		"a member with a bad patch is left as it is":      {cluster(1, a, worker("x", unfit)), Leave, "invalid patch"},
		"a stray is only reported":                        {cluster(1, a, worker("x", stray)), Leave, "no Machine"},
		"a paused Machine is not removed":                 {cluster(1, a, worker("x", drained, paused)), Leave, "paused"},
		"a drained worker is removed":                     {cluster(1, a, worker("x", drained)), Remove, "leaving"},
		"a bad patch does not keep a machine":             {cluster(1, a, worker("x", drained, unfit)), Remove, "leaving"},
		"nothing leaves a locked cluster":                 {cluster(1, a, worker("x", drained)).with(locked), Leave, "locked"},
		"the hook stays during the wipe":                  {cluster(1, a, worker("x", wiping)), Leave, "wipe"},
		"a wiped machine is released":                     {cluster(1, a, worker("x", drained, outside)), Release, ""},
		"a disconnected VM is not waited for":             {cluster(1, a, worker("x", wiping, disconnected)), Abandon, "unwiped"},
		"a destroyed VM is not waited for":                {cluster(1, a, worker("x", wiping, gone)), Abandon, "unwiped"},
		"a hanging VM is given up on in the end":          {cluster(1, a, worker("x", overdue)), Abandon, "unwiped"},
		"a machine that keeps its disks is never let off": {cluster(1, a, worker("x", overdue, disconnected, metal)), Leave, "bring it back"},
		"a taken VM is not destroyed":                     {cluster(1, a, worker("x", drained, taken)), Leave, "cluster other"},
		"a host that was lost holds nothing up":           {cluster(1, a, worker("x", drained, taken, borrowed)), Release, ""},
		"a former owner is told how to let go":            {cluster(1, a, worker("x", drained, taken)).with(ending), Leave, "deletePolicy.orphan"},
		"a taken VM that is gone holds nothing up":        {cluster(1, a, worker("x", drained, taken, gone)), Abandon, ""},

		"a leased machine waits for proof of its wipe": {cluster(1, a, worker("x", drained, outside, leased)), Leave, "maintenance"},
		"and goes with it":                  {cluster(1, a, worker("x", drained, outside, leased, blank)), Release, ""},
		"or without, in the end":            {cluster(1, a, worker("x", overdue, outside, leased)), Release, ""},
		"a dead one is told the way out":    {cluster(1, a, worker("x", overdue, disconnected, leased)), Leave, "abandon-wipe=true"},
		"and leaves by it":                  {cluster(1, a, worker("x", wiping, disconnected, leased, givenUp)), Unregister, "unwiped"},
		"which spares no live one its wipe": {cluster(1, a, worker("x", overdue, leased, givenUp)), Leave, "wipe it"},
		"nor the wait for its proof":        {cluster(1, a, worker("x", drained, outside, leased, givenUp)), Leave, "maintenance"},
		"and does not cost etcd its quorum": {cluster(1, a, member("x", wiping, disconnected, leased, givenUp)), Leave, "without quorum"},

		"the first member joins at once":               {cluster(3, member("x", outside)).with(brandNew), Render, "joining"},
		"a member waits for the one before it":         {cluster(3, a, member("b", joining), member("x", outside)), Leave, "b to join"},
		"of two that could join, one does":             {cluster(3, a, member("b", outside), member("x", outside)), Leave, "b to join"},
		"no member joins an unhealthy etcd":            {cluster(5, a, b, member("c", disconnected), member("x", outside)), Leave, "unhealthy c"},
		"a surplus member leaves":                      {cluster(1, a, b, member("x", drained)), Remove, "leaving"},
		"of two that could leave, one does":            {cluster(1, a, member("b", drained), member("x", drained)), Leave, "b to leave"},
		"the unhealthy one leaves first":               {cluster(3, a, member("b", drained), member("x", drained, disconnected)), Remove, "leaving"},
		"the last member waits for a successor":        {cluster(1, member("x", drained)), Leave, "last etcd member"},
		"it waits until the successor has joined":      {cluster(1, member("a", joining), member("x", drained)), Leave, "last etcd member"},
		"a healthy member stays while another is down": {cluster(3, a, member("b", disconnected), member("x", drained)), Leave, "bring back b"},
		"a healthy member stays in a shrunken set":     {cluster(3, a, member("x", drained)), Leave, "full size"},
		"with two of three down, none leaves":          {cluster(3, a, member("b", suspect), member("x", drained, suspect)), Leave, "without quorum"},
		"none leaves while the culprit is unknown":     {cluster(3, a, b, member("x", drained)).with(etcdUnwell), Leave, "etcd healthy"},
		"none leaves while the API is down":            {cluster(3, a, b, member("x", drained, suspect)).with(apiDown), Leave, "does not answer"},
		"one that never joined etcd can leave":         {cluster(3, a, member("x", drained, joining)), Remove, "leaving"},
		"a first member that never came up can leave":  {cluster(1, member("x", drained, joining)).with(brandNew), Remove, "leaving"},
		"a dead member of three is given up on":        {cluster(3, a, b, member("x", wiping, gone)), Abandon, "unwiped"},
		"a slow member of two is not":                  {cluster(1, a, member("x", overdue)), Leave, "without quorum"},
		"nor a dead one that etcd still needs":         {cluster(1, a, member("x", wiping, disconnected)), Leave, "without quorum"},
		"but one that etcd runs without is":            {cluster(1, a, member("x", wiping, joining, disconnected)), Abandon, "unwiped"},
		"members of an ending cluster go with it":      {cluster(3, a, b, member("x", drained)).with(ending), Leave, "workers"},
		"quorum does not hold up a teardown":           {cluster(1, member("x", drained, disconnected)).with(tearingDown), Abandon, "unwiped"},
	} {
		t.Run(reason, func(t *testing.T) {
			g := NewWithT(t)
			steps := tc.cluster.Steps()
			step := steps[slices.IndexFunc(steps, func(s Step) bool { return s.Machine.Name == "x" })]
			g.Expect(step.Action).To(Equal(tc.action), step.Waiting)
			if tc.waiting == "" {
				g.Expect(step.Waiting).To(BeEmpty())
			} else {
				g.Expect(step.Waiting).To(ContainSubstring(tc.waiting))
			}
		})
	}
}

func TestAWipeHasADeadline(t *testing.T) {
	steps := cluster(1, worker("x", wiping)).Steps()
	NewWithT(t).Expect(steps[0].Deadline).To(Equal(start.Add(10 * time.Minute)))
}
