package cli

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/omnebula/omnebula/internal/sandbox"
)

const (
	steps         = "prolog|boot|shutdown|epilog|image-copy"
	maxPatchBytes = 128 << 10
)

func newFault() *cobra.Command {
	return group("fault", "Break something behind the providers' backs",
		group("opennebula", "Break OpenNebula, or the way to it", openNebulaFaults()...),
		group("vm", "Do something to one VM, given by ID or name", vmFaults()...),
		group("omni", "Break Omni, or change it by hand", omniFaults()...),
		group("openchami", "Break OpenCHAMI's services", openCHAMIFaults()...),
		group("node", "Do something to one bare-metal node", metalNodeFaults()...),
		group("registry", "Break the registry that holds the images",
			plainFault("down", "Fail every request", sandbox.RegistryDown{}),
			textFault("lose-image REPOSITORY", "Hide an image, such as omnebula/manager", func(s string) sandbox.Fault { return sandbox.LoseImage{Repository: s} })),
		textFault("kill core|infrastructure|bootstrap|control-plane|addon", "Kill a manager as a crash would; it is restarted",
			func(provider string) sandbox.Fault { return sandbox.KillProvider{Provider: provider} }),
		&cobra.Command{
			Use:   "clear",
			Short: "Undo all lasting faults",
			Args:  cobra.NoArgs,
			RunE:  connected(func(cmd *cobra.Command, box *sandbox.Client, _ []string) error { return box.ClearFaults(cmd.Context()) }),
		})
}

func openNebulaFaults() []*cobra.Command {
	var loss sandbox.LoseOpenNebulaReplies
	lose := parsedFault("lose-reply", "Let the next VM create take effect, and drop its reply", func(*cobra.Command, []string) (sandbox.Fault, error) { return loss, nil })
	lose.Flags().StringSliceVar(&loss.Methods, "method", nil, "other methods than those that create a VM, such as one.vm.action")
	lose.Flags().IntVar(&loss.Count, "count", 1, "how many replies to lose")
	lose.Flags().BoolVar(&loss.ThenDown, "then-down", false, "drop every call after the last lost reply")

	var count int
	fail := textFault("fail "+steps, "Fail a step in the life of VMs or images",
		func(step string) sandbox.Fault { return sandbox.FailStep{Step: step, Count: count} })
	fail.Flags().IntVar(&count, "count", 0, "how many times to fail; 0 means until cleared")

	return []*cobra.Command{
		lose, fail,
		plainFault("down", "Drop every call", sandbox.OpenNebulaDown{}),
		plainFault("hang", "Leave every call unanswered", sandbox.OpenNebulaHang{}),
		delayFault("slow DELAY", "Hold every call back", func(d time.Duration) sandbox.Fault { return sandbox.OpenNebulaSlow{Delay: d} }),
		plainFault("no-capacity", "Leave new VMs PENDING", sandbox.NoCapacity{}),
		plainFault("another-installation", "Answer from an empty OpenNebula with the same credentials", sandbox.AnotherInstallation{}),
		parsedFault("quota VMS", "Limit how many VMs the user may have", parseQuota),
		textFault("no-leases NETWORK", "Put a network's free addresses on hold", func(s string) sandbox.Fault { return sandbox.NoLeases{Network: s} }),
		textFault("forbid-create VM|IMAGE|TEMPLATE|VROUTER|VMGROUP|SECGROUP|DOCUMENT", "Take away the user's right to create a kind of object",
			func(s string) sandbox.Fault { return sandbox.ForbidCreate{Kind: s} }),
		textFault("password PASSWORD", "Change the user's password", func(s string) sandbox.Fault { return sandbox.ChangePassword{Password: s} }),
		textFault("stall "+steps, "Keep whatever reaches a step there", func(s string) sandbox.Fault { return sandbox.StallStep{Step: s} }),
		textFault("add-image NAME", "Add an image", func(s string) sandbox.Fault { return sandbox.AddImage{Name: s} }),
	}
}

func vmFaults() []*cobra.Command {
	change := func(action sandbox.VMAction, short string) *cobra.Command {
		return textFault(string(action)+" VM", short, func(vm string) sandbox.Fault { return sandbox.ChangeVM{VM: vm, Action: action} })
	}
	return []*cobra.Command{
		change(sandbox.DestroyVM, "Make it DONE at once"),
		change(sandbox.PowerOffVM, "Put it in POWEROFF, as when its guest halts"),
		change(sandbox.LoseVM, "Put it in UNKNOWN, as when its host stops answering"),
		change(sandbox.ResumeVM, "Boot it after power-off or lose"),
		change(sandbox.RetryVM, "Repeat the step that it failed in"),
		change(sandbox.LockVM, "Lock it as the administrator"),
		change(sandbox.UnlockVM, "Remove its lock"),
		change(sandbox.BackUpVM, "Keep it in a backup, during which it cannot be terminated"),
		change(sandbox.FinishBackup, "End its backup"),
		textFault("hang VM", "Freeze its guest while it stays RUNNING", func(vm string) sandbox.Fault { return sandbox.HangGuest{VM: vm} }),
	}
}

func omniFaults() []*cobra.Command {
	var count int
	lose := textFault("lose-reply METHOD", "Let the next call of a method, such as Create, take effect, and fail it",
		func(method string) sandbox.Fault { return sandbox.LoseOmniReplies{Method: method, Count: count} })
	lose.Flags().IntVar(&count, "count", 1, "how many replies to lose")

	var hold sandbox.HoldUpgrades
	holdUpgrades := parsedFault("hold-upgrades", "Stop upgrades midway", func(*cobra.Command, []string) (sandbox.Fault, error) { return hold, nil })
	holdUpgrades.Flags().IntVar(&hold.AfterSteps, "after", 0, "how many more steps may begin")

	return []*cobra.Command{
		lose, holdUpgrades, newTakeHosts(),
		textFault("fail-pre-checks REASON", "Fail the pre-checks of Kubernetes upgrades", func(s string) sandbox.Fault { return sandbox.FailPreChecks{Reason: s} }),
		plainFault("down", "Fail every call and break the watches", sandbox.OmniDown{}),
		plainFault("hang", "Leave every new call unanswered", sandbox.OmniHang{}),
		delayFault("slow DELAY", "Hold every new call back", func(d time.Duration) sandbox.Fault { return sandbox.OmniSlow{Delay: d} }),
		plainFault("break-watches", "End the open watches once", sandbox.BreakOmniWatches{}),
		plainFault("rotate-key", "Revoke the service account's key; env prints the new one", sandbox.RotateOmniKey{}),
		plainFault("never-disconnect", "Count silent machines as connected for ever", sandbox.DisconnectAfter{Delay: -1}),
		delayFault("disconnect-after DELAY", "Set how long a silent machine counts as connected",
			func(d time.Duration) sandbox.Fault { return sandbox.DisconnectAfter{Delay: d} }),
		textFault("lock CLUSTER", "Lock a cluster, given by its name in Omni", func(s string) sandbox.Fault { return sandbox.LockCluster{Cluster: s} }),
		textFault("unlock CLUSTER", "Unlock a cluster", func(s string) sandbox.Fault { return sandbox.UnlockCluster{Cluster: s} }),
		parsedFault("add-patch CLUSTER ID FILE", "Add a config patch to a cluster; the file - is standard input", parsePatch),
	}
}

// parsedFault is a command that injects a fault. It takes the arguments that use names; a|b gives choices to complete.
func parsedFault(use, short string, parse func(*cobra.Command, []string) (sandbox.Fault, error)) *cobra.Command {
	parameters := strings.Fields(use)[1:]
	cmd := &cobra.Command{
		Use:   use,
		Short: short,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) != len(parameters) {
				return fmt.Errorf("usage: %s", cmd.UseLine())
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			fault, err := parse(cmd, args)
			if err != nil {
				return err
			}
			return connected(func(cmd *cobra.Command, box *sandbox.Client, _ []string) error {
				return box.Inject(cmd.Context(), fault)
			})(cmd, args)
		},
	}
	if strings.Contains(use, "|") {
		cmd.ValidArgs = strings.Split(parameters[0], "|")
	}
	return cmd
}

func plainFault(use, short string, fault sandbox.Fault) *cobra.Command {
	return parsedFault(use, short, func(*cobra.Command, []string) (sandbox.Fault, error) { return fault, nil })
}

func textFault(use, short string, build func(string) sandbox.Fault) *cobra.Command {
	return parsedFault(use, short, func(_ *cobra.Command, args []string) (sandbox.Fault, error) { return build(args[0]), nil })
}

func delayFault(use, short string, build func(time.Duration) sandbox.Fault) *cobra.Command {
	return parsedFault(use, short, func(_ *cobra.Command, args []string) (sandbox.Fault, error) {
		delay, err := time.ParseDuration(args[0])
		if err != nil || delay <= 0 {
			return nil, fmt.Errorf("%q is not a delay such as 500ms or 2m", args[0])
		}
		return build(delay), nil
	})
}

func parseQuota(_ *cobra.Command, args []string) (sandbox.Fault, error) {
	limit, err := strconv.Atoi(args[0])
	if err != nil {
		return nil, fmt.Errorf("%q is not a number of VMs", args[0])
	}
	return sandbox.VMQuota{Limit: limit}, nil
}

func parsePatch(cmd *cobra.Command, args []string) (sandbox.Fault, error) {
	input := cmd.InOrStdin()
	if args[2] != "-" {
		file, err := os.Open(args[2])
		if err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }()
		input = file
	}
	data, err := io.ReadAll(io.LimitReader(input, maxPatchBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxPatchBytes {
		return nil, fmt.Errorf("the patch is larger than %d KiB", maxPatchBytes>>10)
	}
	return sandbox.AddPatch{Cluster: args[0], ID: args[1], Data: string(data)}, nil
}
