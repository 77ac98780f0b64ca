package seedvm

import (
	"cmp"
	"context"

	"github.com/omnebula/omnebula/internal/up"
)

// Launch has a seed VM do what up.Run does, and then removes that VM. Called again after a kill at any point, it carries
// on with the same VM. If the VM fails or runs out of time, the error is a *Failure. With NoPivot the result is zero.
func Launch(ctx context.Context, options up.Options, settings Settings, reporter up.Reporter) (result up.Result, err error) {
	ctx, cancel := options.Bound(ctx)
	defer cancel()
	site, err := siteOf(options.Input)
	if err != nil {
		return result, err
	}
	settings.Network = cmp.Or(settings.Network, site.network)
	l := newLauncher(options, reporter)
	l.settings, l.connection, l.bundlePath = settings, site.connection, options.Install.Bundle
	if l.job, err = newJob(options); err != nil {
		return result, err
	}
	l.check = func(ctx context.Context) error {
		// The images are pushed and checked from here only, and a later run may go on to the move.
		whole := options
		whole.NoPivot = false
		_, err := up.Check(ctx, whole, reporter)
		return err
	}
	l.finish = func(ctx context.Context) (err error) {
		result, err = up.Finish(ctx, options, reporter)
		return err
	}
	err = l.launch(ctx)
	return result, err
}

// Abort has the seed VM's agent remove what it made, and then removes the VM. The folder must have one: see Exists.
func Abort(ctx context.Context, options up.Options, reporter up.Reporter) error {
	ctx, cancel := options.Bound(ctx)
	defer cancel()
	l := newLauncher(options, reporter)
	if options.Input != nil {
		// The manifests may have a newer password. If they have none, the record's will do.
		if site, err := siteOf(options.Input); err == nil {
			l.connection = site.connection
		}
	}
	return l.abort(ctx)
}

func newLauncher(options up.Options, reporter up.Reporter) *launcher {
	return &launcher{folder: options.Folder, reporter: reporter, poll: defaultPoll, grace: defaultGrace}
}
