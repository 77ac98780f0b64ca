package upgrade_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/omnebula/omnebula/internal/upgrade"
)

func pair(kubernetes, talos int) upgrade.Versions {
	return upgrade.Versions{Kubernetes: fmt.Sprintf("v1.%d.0", kubernetes), Talos: fmt.Sprintf("v1.%d.0", talos)}
}

// settled is a control-plane node and a worker that run the versions and want no others.
func settled(at upgrade.Versions) upgrade.Cluster {
	return upgrade.Cluster{
		Wanted: at, Sent: at, Finished: at, InitialTalos: at.Talos, Offered: upgrade.Supported, Bootstrapped: true, ManifestsSynced: true,
		Nodes: []upgrade.Node{
			{Name: "cp", Configured: true, Talos: at.Talos, Kubelet: at.Kubernetes, APIServer: at.Kubernetes, StaticPods: []string{at.Kubernetes}},
			{Name: "w", Configured: true, Talos: at.Talos, Kubelet: at.Kubernetes, Pool: "pool"},
		},
	}
}

func TestPlan(t *testing.T) {
	type cluster = upgrade.Cluster
	now := pair(34, 12)
	midKubernetes := func(c *cluster) { c.Finished.Kubernetes, c.Nodes[1].Kubelet = "v1.33.0", "v1.33.0" }
	midTalos := func(c *cluster) { c.InitialTalos, c.Finished.Talos, c.Nodes[1].Talos = "v1.11.0", "v1.11.0", "v1.11.0" }
	behind := func(c *cluster) { midKubernetes(c); c.Nodes[1].Pin = "v1.33.0" }
	for name, test := range map[string]struct {
		wanted, next upgrade.Versions
		change       func(*cluster)
		action       upgrade.Action
		refusal      string
	}{
		"nothing to do":                       {now, now, nil, upgrade.Rest, ""},
		"a new cluster gets its spec":         {now, now, func(c *cluster) { c.Sent = upgrade.Versions{} }, upgrade.Send, ""},
		"Kubernetes is checked first":         {pair(35, 12), pair(35, 12), nil, upgrade.CheckAndSend, ""},
		"Talos goes before Kubernetes":        {pair(35, 13), pair(34, 13), nil, upgrade.Send, ""},
		"a second edit waits for the first":   {pair(35, 12), now, midKubernetes, upgrade.Wait, ""},
		"Kubernetes waits for Talos":          {pair(35, 12), now, midTalos, upgrade.Wait, ""},
		"manifests come before the next":      {pair(35, 12), now, func(c *cluster) { c.ManifestsSynced = false }, upgrade.SyncManifests, ""},
		"Omni must have finished too":         {pair(35, 12), now, func(c *cluster) { c.Finished.Kubernetes = "" }, upgrade.Wait, ""},
		"a node that is joining comes first":  {pair(35, 12), now, func(c *cluster) { c.Nodes[1].Configured = false }, upgrade.Wait, ""},
		"unseen nodes are not up to date":     {pair(34, 13), now, func(c *cluster) { c.Nodes = nil }, upgrade.Wait, ""},
		"an empty cluster needs no checks":    {pair(35, 12), pair(35, 12), func(c *cluster) { c.Nodes, c.Bootstrapped = nil, false }, upgrade.Send, ""},
		"a stuck upgrade can be undone":       {pair(33, 12), pair(33, 12), midKubernetes, upgrade.Send, ""},
		"so can one of Talos":                 {pair(34, 11), pair(34, 11), midTalos, upgrade.Send, ""},
		"a finished one cannot":               {pair(33, 12), now, nil, upgrade.Rest, "only an unfinished upgrade"},
		"Talos stays above its first minor":   {pair(34, 11), now, nil, upgrade.Rest, "created or adopted with v1.12.0"},
		"no Kubernetes minor is skipped":      {pair(36, 13), now, nil, upgrade.Rest, "go to v1.35 first"},
		"no Talos minor is skipped":           {pair(34, 14), now, nil, upgrade.Rest, "go to v1.13 first"},
		"a refusal lets the last change end":  {pair(36, 13), now, midKubernetes, upgrade.Wait, "skips a minor"},
		"an edit that was never sent is":      {pair(36, 13), pair(34, 13), func(c *cluster) { c.KubernetesEdits = upgrade.Edits{"v1.35.0"} }, upgrade.Send, ""},
		"the last pair must be compatible":    {pair(36, 12), now, func(c *cluster) { c.KubernetesEdits = upgrade.Edits{"v1.35.0"} }, upgrade.Rest, "too new"},
		"Talos waits for a pool":              {pair(34, 13), now, behind, upgrade.WaitForPools, ""},
		"and for one that is merely locked":   {pair(34, 13), now, func(c *cluster) { c.Nodes[1].Pin = "v1.34.1" }, upgrade.WaitForPools, ""},
		"manifests do not wait for that pool": {now, now, func(c *cluster) { behind(c); c.ManifestsSynced = false }, upgrade.SyncManifests, ""},
		"Kubernetes goes first if it is too old": {pair(31, 13), pair(31, 12), func(c *cluster) {
			*c = settled(pair(30, 12))
		}, upgrade.CheckAndSend, ""},
	} {
		t.Run(name, func(t *testing.T) {
			c := settled(now)
			if test.change != nil {
				test.change(&c)
			}
			c.Wanted = test.wanted
			plan := c.Plan()
			if plan.Action != test.action || plan.Next != test.next || !says(plan.Refusal, test.refusal) {
				t.Errorf("got %+v, want %s, %v and the refusal %q", plan, test.action, test.next, test.refusal)
			}
		})
	}
}

func says(err error, words string) bool {
	return (err == nil) == (words == "") && strings.Contains(fmt.Sprint(err), words)
}

func TestCheck(t *testing.T) {
	for to, refusal := range map[upgrade.Versions]string{
		pair(35, 13): "", pair(34, 11): "", pair(36, 13): "skips a minor", pair(33, 12): "back to", pair(35, 11): "too new",
		{Kubernetes: "v2.35.0", Talos: "v1.12.0"}: "skips a minor",
	} {
		if err := upgrade.Check(pair(34, 12), to); !says(err, refusal) {
			t.Errorf("to %v: got %v, want %q", to, err, refusal)
		}
	}
}

func TestGoingBackWithdrawsAnEdit(t *testing.T) {
	c := settled(pair(33, 12))
	c.Wanted = pair(35, 12)
	c.KubernetesEdits = upgrade.Edits{}.Add("v1.33.0", "v1.34.0").Add("v1.34.0", "v1.33.0").Add("v1.33.0", "v1.35.0")
	if plan := c.Plan(); plan.Refusal == nil {
		t.Errorf("got %+v, want a refusal", plan)
	}
}

func TestLocksAndAdmission(t *testing.T) {
	c, next := settled(pair(34, 12)), pair(35, 12)
	for _, test := range []struct {
		pin     string
		next    upgrade.Versions
		lock    bool
		waitFor string
	}{
		{"", c.Sent, false, ""},
		{"v1.34.0", c.Sent, false, ""},
		{"", next, false, "API servers"},
		{"v1.34.0", next, true, "give its MachineDeployment"},
		{"v1.35.0", next, true, "API servers"},
		{"", pair(33, 12), false, ""},
	} {
		lock, why := c.NeedsLock(test.pin, test.next), c.WhyNotAdmit(test.pin, test.next)
		if lock != test.lock || (why == "") != (test.waitFor == "") || !strings.Contains(why, test.waitFor) {
			t.Errorf("%+v: got lock %t and %q", test, lock, why)
		}
	}
}
