package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/omnebula/omnebula/internal/seedvm"
	"github.com/omnebula/omnebula/internal/up"
)

// needsVM reports whether the run is the launcher's. Two seeds must never work on one cluster.
func (f *upFlags) needsVM(cmd *cobra.Command) (bool, error) {
	exists, err := seedvm.Exists(f.options.Folder)
	switch {
	case err != nil:
		return false, err
	case exists && f.seed != "" && f.seed != seedVM:
		return false, errors.New("this cluster was begun with --seed vm: carry on with that, or abort it first")
	case exists:
		return true, nil
	case f.seed != seedVM && f.vm.given() != "":
		return false, usageError(cmd, fmt.Errorf("--%s goes with --seed vm", f.vm.given()))
	case f.seed != seedVM || f.abort:
		return false, nil
	}
	if finished, err := up.Finished(cmd.Context(), f.options); finished || err != nil {
		return false, err
	}
	started, err := up.Started(f.options.Folder)
	if started {
		return false, errors.New("this cluster was begun with another --seed: carry on with that, or abort it first")
	}
	return err == nil, err
}

func (f *upFlags) runInVM(cmd *cobra.Command, cluster string, reporter up.Reporter) error {
	if f.abort {
		if err := confirm(cmd, f.yes, fmt.Sprintf("Delete cluster %s, with its machines and their data, and its seed VM?", cluster)); err != nil {
			return err
		}
		if err := seedvm.Abort(cmd.Context(), f.options, reporter); err != nil {
			return err
		}
		return printf(cmd, "Removed what was made for cluster %s.\n", cluster)
	}
	settings, err := f.vm.load()
	if err != nil {
		return err
	}
	result, err := seedvm.Launch(cmd.Context(), f.options, settings, reporter)
	if _, advised := errors.AsType[*seedvm.Failure](err); err != nil && !advised {
		if exists, _ := seedvm.Exists(f.options.Folder); exists {
			return fmt.Errorf("%w\nThe seed VM is kept. The same command carries on, and with --abort it removes what was made", err)
		}
	}
	switch {
	case err != nil:
		return err
	case result == up.Result{}:
		return printf(cmd, "Cluster %s is up, and is managed by the seed VM.\nThe same command without --no-pivot moves the objects into the cluster.\n", cluster)
	default:
		return printf(cmd, "%s", describeResult(cluster, result, time.Now()))
	}
}
