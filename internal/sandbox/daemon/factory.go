package daemon

import "github.com/omnebula/omnebula/internal/sandbox/factory"

// startFactory serves images on loopback, so that nothing in a sandbox needs the public Image Factory.
func (d *daemon) startFactory() (err error) {
	d.factoryURL, err = d.serve(factory.New())
	return err
}
