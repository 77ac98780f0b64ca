package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/omnebula/omnebula/internal/sandbox"
	"github.com/omnebula/omnebula/internal/sandbox/guest"
	"github.com/omnebula/omnebula/internal/sandbox/omni"
)

func openCHAMIFaults() []*cobra.Command {
	var outage sandbox.OpenCHAMIDown
	down := parsedFault("down", "Fail every call", func(*cobra.Command, []string) (sandbox.Fault, error) { return outage, nil })
	down.Flags().StringVar((*string)(&outage.Service), "service", "", "only one service, such as smd, boot-service or redfish")

	var loss sandbox.LoseOpenCHAMIReplies
	lose := parsedFault("lose-reply", "Let the next boot entry be created, and drop the reply", func(*cobra.Command, []string) (sandbox.Fault, error) { return loss, nil })
	lose.Flags().StringVar(&loss.Method, "method", "", "another method, such as 'smd POST /groups'")
	lose.Flags().IntVar(&loss.Count, "count", 1, "how many replies to lose")

	return []*cobra.Command{
		down, lose,
		plainFault("expire-tokens", "Refuse every token as expired", sandbox.ExpireOpenCHAMITokens{}),
		plainFault("rediscover", "Run the site's discovery again, which empties the claim groups", sandbox.Rediscover{}),
	}
}

func metalNodeFaults() []*cobra.Command {
	return []*cobra.Command{
		textFault("unreachable-bmc XNAME", "Drop every request to its BMC", func(s string) sandbox.Fault { return sandbox.UnreachableBMC{Node: s} }),
		textFault("wrong-boot-nic XNAME", "Boot it from another NIC than boot-service assumes", func(s string) sandbox.Fault { return sandbox.WrongBootNIC{Node: s} }),
		textFault("disable XNAME", "Disable it in SMD", func(s string) sandbox.Fault { return sandbox.DisableNode{Node: s} }),
		textFault("hang XNAME", "Freeze its system until the next reset", func(s string) sandbox.Fault { return sandbox.HangNode{Node: s} }),
		textFault("power-off XNAME", "Switch it off by hand", func(s string) sandbox.Fault { return sandbox.PowerOffNode{Node: s} }),
		textFault("power-on XNAME", "Switch it on by hand", func(s string) sandbox.Fault { return sandbox.PowerOnNode{Node: s} }),
	}
}

// metalNodeTable leaves out the nodes that are off and unclaimed.
func metalNodeTable(s sandbox.Status) string {
	var rows []string
	for _, node := range s.Nodes {
		claim := firstMatch(s.Claims, func(c sandbox.Claim) bool { return c.Host == node.Xname })
		if claim.Host == "" && node.Power == "off" {
			continue
		}
		machine := firstMatch(s.OmniMachines, func(m omni.MachineInfo) bool { return m.ID == node.UUID })
		talos := firstMatch(s.Guests, func(g guest.Status) bool { return g.UUID == node.UUID })
		rows = append(rows, fmt.Sprintf("%s\t%s\t%s\t%s\t%s\t%s\n",
			node.Xname, node.Power, cmp.Or(node.BootOverride, "-"), cmp.Or(claim.For, "-"), cmp.Or(machine.Cluster, "-"), describeGuest(talos, machine)))
	}
	if len(rows) == 0 {
		return ""
	}
	return "\nNODE\tPOWER\tBOOT OVERRIDE\tCLAIM\tOMNI CLUSTER\tGUEST\n" + strings.Join(rows, "")
}

func firstMatch[T any](list []T, matches func(T) bool) (found T) {
	if i := slices.IndexFunc(list, matches); i >= 0 {
		return list[i]
	}
	return found
}
