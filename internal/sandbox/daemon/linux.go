package daemon

import (
	"context"
	"net"
	"net/http"
	"time"

	"github.com/omnebula/omnebula/internal/release"
	"github.com/omnebula/omnebula/internal/sandbox/factory"
	"github.com/omnebula/omnebula/internal/sandbox/linux"
	"github.com/omnebula/omnebula/internal/sandbox/releases"
	"github.com/omnebula/omnebula/internal/seed"
)

// serve answers on loopback until the sandbox stops.
func (d *daemon) serve(handler http.Handler) (url string, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // Ends with Close.
	d.stops = append(d.stops, server.Close)
	return "http://" + listener.Addr().String(), nil
}

// startLinux gives a seed VM an image to boot from, programs to fetch, and a guest that runs them.
func (d *daemon) startLinux(t tools) error {
	server := releases.New(release.DefaultVersion, releases.Own(t.self, t.kubernetes, d.folder.Data("release")))
	url, err := d.serve(server)
	if err != nil {
		return err
	}
	d.programsURL = url + server.ArchivePath()

	simulator := d.openNebula.simulator
	if simulator == nil {
		return nil // The scripts in a real OpenNebula are for its VMs, never for this machine.
	}
	if _, err := simulator.AddImage(linux.Image); err != nil {
		return err
	}
	guests := linux.Start(linux.Options{
		Simulator: simulator, Endpoint: d.openNebula.directURL, ImageURL: d.factoryURL + factory.LinuxImagePath, Dir: d.folder.Guests(),
		Tidy: func(dir string) error { return seed.StopAll(context.Background(), dir) },
	})
	d.stops = append(d.stops, guests.Close)
	return nil
}
