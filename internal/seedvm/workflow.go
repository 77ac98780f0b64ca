package seedvm

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/install"
	"github.com/omnebula/omnebula/internal/manifest"
	"github.com/omnebula/omnebula/internal/statedir"
	"github.com/omnebula/omnebula/internal/up"
)

// bundleFile is where start.sh leaves a bundle.
const bundleFile = "bundle.tar"

// LocalSeed is the Workflow of `omnebula up` with a local seed.
type LocalSeed struct {
	// Dir is the agent's.
	Dir string
}

// Up implements Workflow.
func (s LocalSeed) Up(ctx context.Context, job Job, reporter up.Reporter) ([]byte, error) {
	options, err := s.options(job)
	if err != nil {
		return nil, err
	}
	if options.Input, err = job.input(ctx); err != nil {
		return nil, err
	}
	// With a ready plan, the images are left to the launcher, which has pushed and checked them.
	plan, err := install.Default(ctx, options.Install)
	if err != nil {
		return nil, err
	}
	options.Plan = &plan
	lock, err := options.Folder.Lock()
	if err != nil {
		return nil, err
	}
	defer func() { _ = lock.Release() }()
	result, err := up.Run(ctx, options, reporter)
	inOmni := slices.ContainsFunc(options.Input.Documents, func(d manifest.Document) bool { return d.Kind == controlplanev1.OmniControlPlaneKind })
	if err != nil || inOmni {
		return nil, err
	}
	return os.ReadFile(result.Kubeconfig)
}

// Abort implements Workflow.
func (s LocalSeed) Abort(ctx context.Context, job Job, reporter up.Reporter) error {
	options, err := s.options(job)
	if err != nil {
		return err
	}
	options.Input, _ = job.input(ctx) // An abort can do without, and must work when these are why Up failed.
	lock, err := options.Folder.Lock()
	if err != nil {
		return err
	}
	defer func() { _ = lock.Release() }()
	return up.Abort(ctx, options, reporter)
}

func (j Job) input(ctx context.Context) (*up.Input, error) {
	documents, err := j.documents()
	if err != nil {
		return nil, err
	}
	return up.Load(ctx, documents, j.Namespace)
}

func (s LocalSeed) options(job Job) (o up.Options, err error) {
	o = up.Options{Install: job.Install, NoPivot: job.NoPivot, IgnoredChecks: job.IgnoredChecks, Timeout: job.Timeout}
	o.Install.Password = job.RegistryPassword
	if o.Install.Bundle != "" {
		o.Install.Bundle = filepath.Join(s.Dir, bundleFile)
	}
	if job.CertManager != nil {
		o.Install.CertManager = filepath.Join(s.Dir, "cert-manager.yaml")
		if err := statedir.WriteFile(o.Install.CertManager, job.CertManager); err != nil {
			return o, err
		}
	}
	o.Folder, err = statedir.Root(filepath.Join(s.Dir, "state")).Cluster(job.Namespace, job.Name)
	return o, err
}
