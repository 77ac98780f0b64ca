package daemon

import (
	"cmp"
	"context"
	"fmt"

	"github.com/omnebula/omnebula/internal/sandbox"
	"github.com/omnebula/omnebula/internal/sandbox/openchami"
)

func (d *daemon) handleOpenCHAMIFaults(mux *sandbox.Mux) {
	handleFault(d, mux, d.openCHAMIDown)
	handleFault(d, mux, d.loseOpenCHAMIReplies)
	handleFault(d, mux, func(context.Context, sandbox.ExpireOpenCHAMITokens) (undo, error) {
		d.site.SetTokensRefused(true)
		return surely(func() { d.site.SetTokensRefused(false) }), nil
	})
	handleFault(d, mux, func(context.Context, sandbox.Rediscover) (undo, error) {
		d.site.Rediscover()
		return nil, nil
	})

	handleNodeFault[sandbox.UnreachableBMC](d, mux, func(host openchami.Host) (undo, error) {
		d.site.SetBMCUnreachable(host.Xname, true)
		return surely(func() { d.site.SetBMCUnreachable(host.Xname, false) }), nil
	})
	handleNodeFault[sandbox.WrongBootNIC](d, mux, func(host openchami.Host) (undo, error) {
		d.site.SetBootNIC(host.Xname, 0)
		return surely(func() { d.site.SetBootNIC(host.Xname, host.BootNIC) }), nil
	})
	handleNodeFault[sandbox.DisableNode](d, mux, func(host openchami.Host) (undo, error) {
		d.site.SetEnabled(host.Xname, false)
		return surely(func() { d.site.SetEnabled(host.Xname, true) }), nil
	})
	handleNodeFault[sandbox.HangNode](d, mux, d.hangNode)
	handleNodeFault[sandbox.PowerOffNode](d, mux, d.pressButton(false))
	handleNodeFault[sandbox.PowerOnNode](d, mux, d.pressButton(true))
}

type nodeFault interface {
	sandbox.Fault
	~struct{ Node string }
}

func handleNodeFault[F nodeFault](d *daemon, mux *sandbox.Mux, inject func(openchami.Host) (undo, error)) {
	handleFault(d, mux, func(_ context.Context, fault F) (undo, error) {
		var xnames []string
		for _, host := range d.site.Hosts() {
			xnames = append(xnames, host.Xname)
		}
		xname := struct{ Node string }(fault).Node
		if err := checkOneOf("node", xname, xnames); err != nil {
			return nil, err
		}
		return inject(d.site.Host(xname))
	})
}

func (d *daemon) openCHAMIDown(_ context.Context, f sandbox.OpenCHAMIDown) (undo, error) {
	services := openchami.Services()
	if f.Service != "" {
		if err := checkOneOf("service", f.Service, services); err != nil {
			return nil, err
		}
		services = []openchami.Service{f.Service}
	}
	set := func(down bool) {
		for _, service := range services {
			d.site.SetDown(service, down)
		}
	}
	set(true)
	return surely(func() { set(false) }), nil
}

func (d *daemon) loseOpenCHAMIReplies(_ context.Context, f sandbox.LoseOpenCHAMIReplies) (undo, error) {
	if err := checkPositive("count", f.Count); err != nil {
		return nil, err
	}
	method := cmp.Or(f.Method, "boot-service POST /bootconfigurations")
	if err := d.site.LoseReplies(method, f.Count); err != nil {
		return nil, err
	}
	return func(context.Context) error { return d.site.LoseReplies(method, 0) }, nil
}

func (d *daemon) hangNode(host openchami.Host) (undo, error) {
	if !host.On {
		return nil, fmt.Errorf("node %s is off", host.Xname)
	}
	if err := d.guests.SetHung(host.Xname, true); err != nil {
		return nil, fmt.Errorf("node %s has not booted: %w", host.Xname, err)
	}
	return func(context.Context) error { return d.guests.SetHung(host.Xname, false) }, nil
}

func (d *daemon) pressButton(on bool) func(openchami.Host) (undo, error) {
	return func(host openchami.Host) (undo, error) {
		d.site.SetPower(host.Xname, on)
		return nil, nil
	}
}
