package membership

import "time"

var start = time.Date(2027, time.March, 9, 9, 0, 0, 0, time.UTC)

type trait func(*Machine)

// worker returns a running member, changed by the traits. Names order machines by age.
func worker(name string, traits ...trait) Machine {
	m := Machine{
		Name: name, ID: "id-" + name, Created: start.Add(time.Duration(name[0]) * time.Second),
		Hooked: true, Disposable: true, Registered: true, Connected: true, InSet: true, Installed: true, Running: true,
	}
	for _, change := range traits {
		change(&m)
	}
	return m
}

func member(name string, traits ...trait) Machine {
	return worker(name, append([]trait{func(m *Machine) { m.ControlPlane, m.Voter = true, true }}, traits...)...)
}

func outside(m *Machine)      { m.InSet, m.Installed, m.Running, m.Voter = false, false, false, false }
func unbooted(m *Machine)     { outside(m); m.Hooked, m.Registered, m.Connected = false, false, false }
func unhooked(m *Machine)     { m.Hooked = false }
func joining(m *Machine)      { m.Running, m.Voter = false, false }
func draining(m *Machine)     { m.Deleting = true }
func drained(m *Machine)      { m.Deleting, m.Drained = true, true }
func wiping(m *Machine)       { drained(m); m.InSet = false }
func overdue(m *Machine)      { wiping(m); m.WipingSince = start.Add(-time.Hour) }
func disconnected(m *Machine) { m.Connected = false }
func gone(m *Machine)         { m.Gone = true }
func suspect(m *Machine)      { m.Suspect = true }
func metal(m *Machine)        { m.Disposable = false }
func borrowed(m *Machine)     { m.Disposable, m.Borrowed = false, true }
func leased(m *Machine)       { m.Disposable, m.Leased = false, true }
func blank(m *Machine)        { m.Maintenance = true }
func givenUp(m *Machine)      { m.AbandonWipe = true }
func taken(m *Machine)        { outside(m); m.HeldBy = "cluster other" }
func stray(m *Machine)        { m.Stray, m.Hooked = true, false }
func old(m *Machine)          { m.Outdated = "changed" }
func failed(m *Machine)       { m.Failed = true }
func paused(m *Machine)       { m.Paused = true }
func unfit(m *Machine)        { m.Unfit = "invalid patch" }
func chosen(m *Machine)       { m.DeleteFirst = true }

func in(domain string) trait { return func(m *Machine) { m.FailureDomain = domain } }

// cluster is up. Its etcd and API are as healthy as its members make them.
func cluster(replicas int, machines ...Machine) Cluster {
	c := Cluster{Now: start, Replicas: replicas, Surge: true, WipeTimeout: 10 * time.Minute, Bootstrapped: true, Machines: machines}
	voters := filter(machines, func(m Machine) bool { return m.Voter })
	up := filter(voters, func(m Machine) bool { return !m.unreachable() && !m.Suspect })
	c.EtcdHealthy, c.APIReady = len(up) == len(voters), len(up) >= quorum(len(voters))
	return c
}

func (c Cluster) with(change func(*Cluster)) Cluster {
	change(&c)
	return c
}

func locked(c *Cluster)      { c.Hold = "locked" }
func brandNew(c *Cluster)    { c.Bootstrapped, c.APIReady, c.EtcdHealthy = false, false, false }
func ending(c *Cluster)      { c.Ending, c.ControlPlaneEnding = true, true }
func tearingDown(c *Cluster) { ending(c); c.TearingDown = true }
func etcdUnwell(c *Cluster)  { c.EtcdHealthy = false }
func apiDown(c *Cluster)     { c.APIReady = false }
func noSurge(c *Cluster)     { c.Surge = false }
