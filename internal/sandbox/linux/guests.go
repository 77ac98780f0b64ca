// Package linux plays a stock Linux image with OpenNebula's contextualization package, in the simulator's VMs.
//
// It really runs a VM's start script: as a tree of local processes, with the rights of this one. The script gets a
// private folder for HOME and none of this process's environment, but nothing keeps it from reaching further.
package linux

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/OpenNebula/one/src/oca/go/src/goca"

	"github.com/omnebula/omnebula/internal/sandbox/opennebula"
)

// Image is the name under which a sandbox shares its Linux image.
const Image = "linux"

const pollInterval = 200 * time.Millisecond

// Options say whose scripts to run, and where.
type Options struct {
	// Simulator is the hypervisor. That it takes one is what keeps the scripts of a real OpenNebula from being run.
	Simulator *opennebula.Simulator
	// Endpoint is where the simulator's API is served. Contexts are read there.
	Endpoint string
	// ImageURL makes the images that were imported from it count as Linux, besides Image.
	ImageURL string
	// Dir gets a folder <ID> for each VM, until that is DONE, and a file <ID>.log with what its scripts print.
	Dir string
	// Tidy, if set, is called with a VM's folder before that is removed.
	Tidy func(dir string) error
}

// Guests keeps a guest for each VM that has booted from a Linux image.
type Guests struct {
	options Options
	api     *goca.Controller
	guests  map[int]*guest
	cancel  context.CancelFunc
	done    chan struct{}
}

// Start follows the simulator's VMs until Close. On other systems than Linux it runs no script.
func Start(o Options) *Guests {
	ctx, cancel := context.WithCancel(context.Background())
	api := goca.NewController(goca.NewDefaultClient(goca.NewConfig(opennebula.AdminUser, opennebula.AdminPassword, o.Endpoint)))
	g := &Guests{options: o, api: api, guests: map[int]*guest{}, cancel: cancel, done: make(chan struct{})}
	go g.run(ctx)
	return g
}

// Close returns once every guest's processes have ended.
func (g *Guests) Close() error {
	g.cancel()
	<-g.done
	var errs []error
	for id := range g.guests {
		errs = append(errs, g.remove(id))
	}
	return errors.Join(errs...)
}

func (g *Guests) run(ctx context.Context) {
	defer close(g.done)
	for runtime.GOOS == "linux" {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pollInterval):
			g.poll(ctx)
		}
	}
}

func (g *Guests) poll(ctx context.Context) {
	domains := slices.DeleteFunc(g.options.Simulator.Domains(), func(d opennebula.Domain) bool {
		return d.ImageName != Image && (d.ImagePath != g.options.ImageURL || d.ImagePath == "")
	})
	for id := range g.guests {
		if !slices.ContainsFunc(domains, func(d opennebula.Domain) bool { return d.ID == id }) {
			report(id, g.remove(id))
		}
	}
	for _, d := range domains {
		if err := g.follow(ctx, d); ctx.Err() == nil {
			report(d.ID, err)
		}
	}
}

func report(id int, err error) {
	if err != nil {
		slog.Error("A Linux guest failed", "vm", id, "err", err)
	}
}

func (g *Guests) follow(ctx context.Context, d opennebula.Domain) error {
	if g.guests[d.ID] == nil {
		g.guests[d.ID] = newGuest(g.options, d.ID)
	}
	guest := g.guests[d.ID]
	if !d.Powered || d.Boots != guest.boot {
		if err := guest.halt(); err != nil {
			return err
		}
		guest.boot = d.Boots
	}
	if !d.Powered {
		return nil
	}
	variables, err := readContext(ctx, g.api, d.ID)
	if err != nil {
		return err
	}
	return guest.contextualize(variables, d.Token)
}

func (g *Guests) remove(id int) error {
	guest := g.guests[id]
	delete(g.guests, id)
	err := guest.halt()
	if g.options.Tidy != nil {
		err = errors.Join(err, g.options.Tidy(guest.dir))
	}
	return errors.Join(err, os.RemoveAll(guest.dir))
}
