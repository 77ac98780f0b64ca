package daemon

import (
	"context"
	"errors"
	"os"

	"github.com/omnebula/omnebula/internal/localcluster"
	"github.com/omnebula/omnebula/internal/release"
	"github.com/omnebula/omnebula/internal/sandbox"
	"github.com/omnebula/omnebula/internal/sandbox/registry"
)

// certManagerVersion is that of the stand-in, which is no release.
const certManagerVersion = "v0.0.0-sandbox"

// startRegistry offers all that installing a management cluster would otherwise fetch from the internet.
func (d *daemon) startRegistry() (err error) {
	d.registry, err = registry.Start(append(localcluster.CertManagerImages(certManagerVersion),
		release.CoreImage+":"+release.CoreVersion,
		release.KubeadmBootstrapImage+":"+release.CoreVersion,
		release.OperatorImage+":"+release.OperatorVersion,
		release.ManagerImage("registry.invalid/"+release.Name)+":"+release.DefaultVersion,
	)...)
	if err != nil {
		return err
	}
	d.stops = append(d.stops, d.registry.Close)
	files := d.installVariables()
	return errors.Join(
		os.WriteFile(files["OMNEBULA_REGISTRY_CA_FILE"], d.registry.CA(), 0o600),
		os.WriteFile(files["OMNEBULA_CERT_MANAGER"], localcluster.CertManager(certManagerVersion), 0o600),
		os.Mkdir(files["OMNEBULA_DIST"], 0o700),
	)
}

// installVariables are those of a site with a mirror of its own.
func (d *daemon) installVariables() map[string]string {
	address := d.registry.Address()
	return map[string]string{
		"OMNEBULA_REGISTRY":         address + "/" + release.Name,
		"OMNEBULA_REGISTRY_CA_FILE": d.folder.Data("registry-ca.crt"),
		"OMNEBULA_MIRROR":           "registry.k8s.io=" + address + ",quay.io=" + address,
		"OMNEBULA_CERT_MANAGER":     d.folder.Data("cert-manager.yaml"),
		// An empty folder, so that the image in a checkout's dist/ is not pushed over the placeholder.
		"OMNEBULA_DIST": d.folder.Data("dist"),
	}
}

func (d *daemon) handleRegistryFaults(mux *sandbox.Mux) {
	handleFault(d, mux, func(context.Context, sandbox.RegistryDown) (undo, error) {
		d.registry.SetDown(true)
		return surely(func() { d.registry.SetDown(false) }), nil
	})
	handleFault(d, mux, func(_ context.Context, f sandbox.LoseImage) (undo, error) {
		if err := checkOneOf("image", f.Repository, d.registry.Repositories()); err != nil {
			return nil, err
		}
		d.registry.SetLost(f.Repository, true)
		return surely(func() { d.registry.SetLost(f.Repository, false) }), nil
	})
}
