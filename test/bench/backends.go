package main

import (
	"context"
	"encoding/base64"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"time"

	"k8s.io/client-go/rest"

	"github.com/omnebula/omnebula/internal/localcluster"
	"github.com/omnebula/omnebula/internal/sandbox/factory"
	"github.com/omnebula/omnebula/internal/sandbox/guest"
	"github.com/omnebula/omnebula/internal/sandbox/omni"
	"github.com/omnebula/omnebula/internal/sandbox/opennebula"
	"github.com/omnebula/omnebula/internal/sandbox/opennebula/tap"
)

// backEnds are the simulators, with no delays.
type backEnds struct {
	tap    *tap.Tap
	omni   *omni.Server
	guests *guest.Fleet

	servers            []*httptest.Server
	tapURL, factoryURL string
}

func (b *backEnds) start(ctx context.Context, servers []*localcluster.APIServer, size size) (err error) {
	simulator := opennebula.New(opennebula.Options{})
	direct := b.serve(simulator) + "/RPC2"
	if b.tap, err = tap.New(direct); err != nil {
		return err
	}
	b.tapURL, b.factoryURL = b.serve(b.tap)+"/RPC2", b.serve(factory.New())

	spare := make(workloads, len(servers))
	for _, server := range servers {
		spare <- server.RESTConfig()
	}
	if b.omni, err = omni.Start(ctx, omni.Options{Workloads: spare, Logger: slog.Default()}); err != nil {
		return err
	}
	b.guests, err = guest.Start(ctx, guest.Options{
		Omni:    b.omni,
		Sources: []guest.Source{&whenChanged{Source: guest.OpenNebula(direct, opennebula.AdminUser, opennebula.AdminPassword), simulator: simulator}},
		// Each poll lists all VMs. This keeps its share of a core the same at every size.
		PollInterval: max(100*time.Millisecond, time.Duration(size.machines())*4*time.Millisecond),
		StepDelay:    time.Nanosecond, // Zero is the default.
		Logger:       slog.Default(),
	})
	return err
}

func (b *backEnds) serve(handler http.Handler) (url string) {
	server := httptest.NewServer(handler)
	b.servers = append(b.servers, server)
	return server.URL
}

func (b *backEnds) variables() map[string]string {
	return map[string]string{
		"ONE_XMLRPC":               b.tapURL,
		"IMAGE_FACTORY_URL":        b.factoryURL,
		"OMNI_ENDPOINT":            b.omni.Endpoint(),
		"OMNI_SERVICE_ACCOUNT_KEY": b.omni.ServiceAccountKey(),
		"OMNI_CA_BASE64":           base64.StdEncoding.EncodeToString(b.omni.CA()),
	}
}

func (b *backEnds) stop() {
	if b.guests != nil {
		b.guests.Close()
	}
	if b.omni != nil {
		b.omni.Close()
	}
	for _, server := range b.servers {
		server.Close()
	}
}

// workloads hands Omni's clusters the API servers that already run.
type workloads chan *rest.Config

func (w workloads) Start(context.Context, string) (*rest.Config, error) {
	select {
	case config := <-w:
		return config, nil
	default:
		return nil, errors.New("there are more clusters than API servers")
	}
}

func (workloads) Stop(string) error { return nil }

// whenChanged spares the simulator a list of all VMs while none has come or gone. Each VM has one lease.
type whenChanged struct {
	guest.Source
	simulator *opennebula.Simulator

	created  int
	machines []guest.Machine
}

func (w *whenChanged) Machines(ctx context.Context) (_ []guest.Machine, err error) {
	if created := w.simulator.CreatedVMs(); created != w.created || w.simulator.UsedLeases() != len(w.machines) {
		w.created = created
		w.machines, err = w.Source.Machines(ctx)
	}
	return w.machines, err
}
