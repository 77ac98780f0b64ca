package daemon

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/OpenNebula/one/src/oca/go/src/goca"

	oneclient "github.com/omnebula/omnebula/internal/opennebula"
	"github.com/omnebula/omnebula/internal/sandbox"
	"github.com/omnebula/omnebula/internal/sandbox/linux"
	"github.com/omnebula/omnebula/internal/sandbox/opennebula"
	"github.com/omnebula/omnebula/internal/sandbox/opennebula/tap"
)

const rpcPath = "/RPC2"

// simulatorPace makes VMs pass through their states slowly enough to be seen in them.
var simulatorPace = opennebula.Options{ScheduleDelay: 500 * time.Millisecond, StepDelay: 250 * time.Millisecond}

// openNebula is the simulator or a real server, and the tap through which the providers reach it.
type openNebula struct {
	// simulator is nil if the server is real.
	simulator *opennebula.Simulator
	// impostor, if set, answers the providers in its place. The guests keep running on the simulator.
	impostor atomic.Pointer[opennebula.Simulator]
	tap      *tap.Tap
	servers  []*http.Server

	// What the providers are given.
	tapURL, auth, image, network string
	// The sandbox's own way in, which no fault touches.
	directURL, directAuth string
	// earlier holds what a real server's user owned before the sandbox started, by the method that lists it.
	earlier map[string][]sandbox.Object
}

func startOpenNebula(ctx context.Context, realURL string) (_ *openNebula, err error) {
	o := &openNebula{image: opennebula.TalosImage, network: opennebula.PrivateNetwork}
	defer func() {
		if err != nil {
			err = errors.Join(err, o.stop())
		}
	}()
	behindTap := realURL
	if realURL != "" {
		err = o.useReal(ctx, realURL)
	} else {
		behindTap, err = o.useSimulator()
	}
	if err != nil {
		return nil, err
	}
	if o.tap, err = tap.New(behindTap); err != nil {
		return nil, err
	}
	o.tapURL, err = o.serve(o.tap)
	return o, err
}

// useSimulator returns the address that the tap forwards to.
func (o *openNebula) useSimulator() (url string, err error) {
	gate, options := http.NewServeMux(), simulatorPace
	if url, err = o.serve(gate); err != nil {
		return "", err
	}
	options.OneGateEndpoint = strings.TrimSuffix(url, rpcPath)
	o.simulator, o.auth, o.directAuth = opennebula.New(options), opennebula.TenantAuth, opennebula.AdminAuth
	gate.Handle("/", o.simulator.OneGate())
	if o.directURL, err = o.serve(o.simulator); err != nil {
		return "", err
	}
	return o.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		cmp.Or(o.impostor.Load(), o.simulator).ServeHTTP(w, r)
	}))
}

func (o *openNebula) useReal(ctx context.Context, url string) (err error) {
	if o.auth, err = readAuth(os.Getenv("ONE_AUTH")); err != nil {
		return err
	}
	o.directURL, o.directAuth = url, o.auth
	o.image, o.network = cmp.Or(os.Getenv("OPENNEBULA_IMAGE"), o.image), cmp.Or(os.Getenv("OPENNEBULA_NETWORK"), o.network)
	if _, err = o.vms(ctx); err != nil {
		return err
	}
	o.earlier, err = o.listReal(ctx)
	return err
}

// readAuth takes user:password or, as OpenNebula's own tools do, the path of a file that holds it.
func readAuth(value string) (string, error) {
	if content, err := os.ReadFile(value); err == nil {
		value = strings.TrimPrefix(string(content), "\uFEFF")
	}
	value = strings.TrimRight(value, "\r\n")
	if user, password, _ := strings.Cut(value, ":"); user == "" || password == "" || strings.ContainsAny(value, "\r\n") {
		return "", errors.New("--opennebula-url needs ONE_AUTH to be user:password, or the path of a file with that one line")
	}
	return value, nil
}

func (o *openNebula) serve(handler http.Handler) (url string, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	if o.simulator != nil {
		listener = linux.OnlyUser(listener, os.Geteuid())
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	o.servers = append(o.servers, server)
	go func() { _ = server.Serve(listener) }() // Ends with stop.
	return "http://" + listener.Addr().String() + rpcPath, nil
}

func (o *openNebula) stop() error {
	var errs []error
	for _, server := range o.servers {
		errs = append(errs, server.Close())
	}
	return errors.Join(errs...)
}

// listedVM is what status needs of a pool's entry.
type listedVM struct {
	oneclient.State
	ID       int      `xml:"ID"`
	Name     string   `xml:"NAME"`
	UUID     string   `xml:"TEMPLATE>OS>UUID"`
	IPs      []string `xml:"TEMPLATE>NIC>IP"`
	Labels   string   `xml:"USER_TEMPLATE>LABELS"`
	Hosts    []string `xml:"HISTORY_RECORDS>HISTORY>HOSTNAME"`
	RouterID string   `xml:"TEMPLATE>VROUTER_ID"`
}

// Parameters of OpenNebula's lists.
const everyones, mine, anyID, notDone = -2, -3, -1, -1

// list decodes a pool that it asks for by the sandbox's own way in.
func (o *openNebula) list(ctx context.Context, pool any, method string, args ...any) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	rpc := goca.NewClient(goca.OneConfig{Endpoint: o.directURL, Token: o.directAuth}, &http.Client{
		// The password is in the body, which a redirect would carry elsewhere.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	})
	response, err := rpc.CallContext(ctx, method, args...)
	if err != nil {
		return err
	}
	return xml.Unmarshal([]byte(response.Body()), pool)
}

// vms lists the live VMs, oldest first: all of the simulator's, or those that the user owns on a real server.
func (o *openNebula) vms(ctx context.Context) ([]sandbox.VM, error) {
	whose := everyones
	if o.simulator == nil {
		whose = mine
	}
	var pool struct {
		VMs []listedVM `xml:"VM"`
	}
	if err := o.list(ctx, &pool, "one.vmpool.infoextended", whose, anyID, anyID, notDone); err != nil {
		return nil, fmt.Errorf("listing the VMs at %s: %w", o.directURL, err)
	}
	vms := []sandbox.VM{}
	for _, vm := range pool.VMs {
		slices.Reverse(vm.Hosts)
		vms = append(vms, sandbox.VM{
			ID: vm.ID, Name: vm.Name, State: vm.String(), UUID: vm.UUID, Host: cmp.Or(vm.Hosts...), Router: vm.RouterID != "",
			IPs: append([]string{}, vm.IPs...), Labels: append([]string{}, oneclient.SplitLabels(vm.Labels)...),
		})
	}
	slices.SortFunc(vms, func(a, b sandbox.VM) int { return cmp.Compare(a.ID, b.ID) })
	return vms, nil
}

// findVM resolves the ID or the name of a live VM.
func (o *openNebula) findVM(ctx context.Context, idOrName string) (sandbox.VM, error) {
	vms, err := o.vms(ctx)
	if err != nil {
		return sandbox.VM{}, err
	}
	return pickVM(vms, idOrName)
}

func pickVM(vms []sandbox.VM, idOrName string) (sandbox.VM, error) {
	var named []sandbox.VM
	for _, vm := range vms {
		if strconv.Itoa(vm.ID) == idOrName {
			return vm, nil
		}
		if vm.Name == idOrName {
			named = append(named, vm)
		}
	}
	switch len(named) {
	case 0:
		return sandbox.VM{}, fmt.Errorf("there is no VM %q: `omnebula sandbox status` lists them", idOrName)
	case 1:
		return named[0], nil
	default:
		return sandbox.VM{}, fmt.Errorf("%d VMs are called %q: give the ID", len(named), idOrName)
	}
}
