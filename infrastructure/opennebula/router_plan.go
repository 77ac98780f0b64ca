package opennebula

import (
	"slices"

	one "github.com/omnebula/omnebula/internal/opennebula"
)

// routerPlan says how a router's VMs become the wanted ones.
type routerPlan struct {
	// create is how many VMs to add.
	create int
	// doomed must go now. Some may be going already.
	doomed []one.VM
	// starting are wanted VMs that do not run yet.
	starting []one.VM
	// broken are VMs of the wanted revision that will not run again by themselves.
	broken []one.VM
	// running counts the VMs of any revision that run.
	running int
}

// planRouter takes the VMs oldest first. One that is outdated or broken stays until all the wanted ones run, so no
// step takes the router down. Replacements that break too are not replaced in turn: that would never end.
func planRouter(vms []one.VM, revision string, replicas int) routerPlan {
	var p routerPlan
	var serving, outdated []one.VM
	for _, vm := range vms {
		phase := vm.Phase()
		if phase == one.Running {
			p.running++
		}
		switch current := vm.HasLabel(revision); {
		case !current && phase == one.Running:
			outdated = append(outdated, vm)
		case !current:
			p.doomed = append(p.doomed, vm)
		case phase == one.Running:
			serving = append(serving, vm)
		case phase == one.Queued || phase == one.Starting:
			p.starting = append(p.starting, vm)
		default:
			p.broken = append(p.broken, vm)
		}
	}
	missing := replicas - len(serving)
	if missing <= 0 {
		return routerPlan{running: p.running, doomed: slices.Concat(p.doomed, serving[replicas:], p.starting, p.broken, outdated)}
	}
	if len(p.starting) > missing {
		p.doomed, p.starting = append(p.doomed, p.starting[missing:]...), p.starting[:missing]
	}
	room := 2*replicas - len(serving) - len(p.starting) - len(p.broken)
	p.create = max(0, min(missing-len(p.starting), room))
	return p
}
