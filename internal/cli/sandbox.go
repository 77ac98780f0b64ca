package cli

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/omnebula/omnebula/internal/programs"
	"github.com/omnebula/omnebula/internal/sandbox"
	"github.com/omnebula/omnebula/internal/sandbox/daemon"
	"github.com/omnebula/omnebula/internal/sandbox/demo"
	"github.com/omnebula/omnebula/internal/shellword"
)

func newSandbox() *cobra.Command {
	cmd := group("sandbox", "Run Cluster API and the providers on this machine, against simulated OpenNebula and Omni",
		newSandboxUp(), newDown(), newEnv(), newStatus(), newFault(), newSandboxHost(), newSandboxClass(), newSandboxProfiles(), newDemo(), newDaemon())
	cmd.PersistentFlags().String("dir", "", "the sandbox's folder (default $"+sandbox.FolderVariable+", else .sandbox in the checkout, else omnebula/sandbox in the user's cache)")
	cobra.CheckErr(cmd.MarkPersistentFlagDirname("dir"))
	return cmd
}

// inFolder makes a command of something that needs the sandbox's folder.
func inFolder(run func(*cobra.Command, sandbox.Folder) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, _ []string) error {
		folder, err := sandbox.FindFolder(cmd.Flag("dir").Value.String())
		if err != nil {
			return err
		}
		return run(cmd, folder)
	}
}

// connected makes a command of something that needs a running sandbox.
func connected(run func(*cobra.Command, *sandbox.Client, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		return inFolder(func(cmd *cobra.Command, folder sandbox.Folder) error {
			box, err := sandbox.Connect(folder)
			if err != nil {
				return err
			}
			return run(cmd, box, args)
		})(cmd, args)
	}
}

func addOpenNebulaFlag(cmd *cobra.Command, o *sandbox.Options) {
	cmd.Flags().StringVar(&o.OpenNebulaURL, "opennebula-url", "", "use the real OpenNebula at this XML-RPC endpoint, with the credentials in $ONE_AUTH")
}

func newSandboxUp() *cobra.Command {
	var options sandbox.Options
	cmd := &cobra.Command{
		Use:   "up",
		Short: "Start the sandbox, unless it is up, and return once it is ready",
		Args:  cobra.NoArgs,
		RunE: inFolder(func(cmd *cobra.Command, folder sandbox.Folder) error {
			if _, err := startSandbox(cmd, folder, options); err != nil {
				return err
			}
			return printf(cmd, "To use it: eval \"$(%s sandbox env --dir %s)\"\n", shellword.Program(os.Args[0]), shellword.Quote(string(folder)))
		}),
	}
	cmd.Flags().BoolVar(&options.Empty, "empty", false, "install neither Cluster API nor the providers")
	addOpenNebulaFlag(cmd, &options)
	return cmd
}

func startSandbox(cmd *cobra.Command, folder sandbox.Folder, options sandbox.Options) (*sandbox.Client, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	begin := time.Now()
	if err := printf(cmd, "Sandbox: %s\n", folder); err != nil {
		return nil, err
	}
	if _, err := sandbox.Connect(folder); errors.Is(err, sandbox.ErrNotRunning) {
		if err := programs.Provide(cmd.Context(), cmd.ErrOrStderr()); err != nil {
			return nil, err
		}
	}
	box, started, err := sandbox.Up(cmd.Context(), program, folder, options)
	switch {
	case err != nil:
		return nil, err
	case started:
		return box, printf(cmd, "Ready after %.0fs.\n", time.Since(begin).Seconds())
	default:
		return box, printf(cmd, "It is already up.\n")
	}
}

func newDown() *cobra.Command {
	return &cobra.Command{
		Use:   "down",
		Short: "Stop the sandbox and remove its files",
		Args:  cobra.NoArgs,
		RunE: inFolder(func(cmd *cobra.Command, folder sandbox.Folder) error {
			warnOfRealVMs(cmd, folder)
			found, err := sandbox.Down(cmd.Context(), folder)
			switch {
			case err != nil:
				return err
			case found:
				return printf(cmd, "The sandbox in %s is down.\n", folder)
			default:
				return printf(cmd, "There is no sandbox in %s.\n", folder)
			}
		}),
	}
}

// warnOfRealVMs names the VMs that will outlive the sandbox. A sandbox that cannot tell is stopped all the same.
func warnOfRealVMs(cmd *cobra.Command, folder sandbox.Folder) {
	box, err := sandbox.Connect(folder)
	if err != nil || box.Options().OpenNebulaURL == "" {
		return
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), 10*time.Second)
	defer cancel()
	status, err := box.Status(ctx)
	if err != nil {
		cmd.PrintErrf("Warning: any VMs that the sandbox made at %s stay there; they could not be listed: %v\n", box.Options().OpenNebulaURL, err)
	}
	for _, vm := range status.VMs {
		cmd.PrintErrf("Warning: VM %d (%s) stays at %s.\n", vm.ID, vm.Name, box.Options().OpenNebulaURL)
	}
}

func newEnv() *cobra.Command {
	return &cobra.Command{
		Use:     "env",
		Short:   "Print the shell exports that lead kubectl, clusterctl and the cluster templates to the sandbox",
		Example: `  eval "$(omnebula sandbox env)"`,
		Args:    cobra.NoArgs,
		RunE: connected(func(cmd *cobra.Command, box *sandbox.Client, _ []string) error {
			env, err := box.Env(cmd.Context())
			if err != nil {
				return err
			}
			return printf(cmd, "%s", env.Exports())
		}),
	}
}

func newDemo() *cobra.Command {
	var (
		options sandbox.Options
		limit   time.Duration
	)
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Start the sandbox and create a cluster in it with clusterctl and kubectl",
		Args:  cobra.NoArgs,
		RunE: inFolder(func(cmd *cobra.Command, folder sandbox.Folder) error {
			if limit <= 0 {
				return errors.New("--timeout must be positive")
			}
			// Unless told otherwise, go with whichever OpenNebula the running sandbox has.
			if running, err := sandbox.Connect(folder); err == nil && options.OpenNebulaURL == "" {
				options.OpenNebulaURL = running.Options().OpenNebulaURL
			}
			box, err := startSandbox(cmd, folder, options)
			if err != nil {
				return err
			}
			if err := demo.Run(cmd.Context(), box, limit, cmd.OutOrStdout()); err != nil {
				return err
			}
			return printf(cmd, "%s", demo.NextSteps(os.Args[0], folder))
		}),
	}
	addOpenNebulaFlag(cmd, &options)
	cmd.Flags().DurationVar(&limit, "timeout", 10*time.Minute, "how long to wait for the cluster")
	return cmd
}

func newDaemon() *cobra.Command {
	return &cobra.Command{
		Use:    "daemon",
		Short:  "Be the sandbox; up starts this",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: inFolder(func(cmd *cobra.Command, folder sandbox.Folder) error {
			return sandbox.Serve(cmd.Context(), folder, daemon.Run)
		}),
	}
}
