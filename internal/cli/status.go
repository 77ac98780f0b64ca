package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/omnebula/omnebula/internal/sandbox"
	"github.com/omnebula/omnebula/internal/sandbox/guest"
	"github.com/omnebula/omnebula/internal/sandbox/omni"
)

func newStatus() *cobra.Command {
	cmd := &cobra.Command{Use: "status", Short: "Show what OpenNebula, OpenCHAMI and Omni hold, and how often the providers called them", Args: cobra.NoArgs}
	format := addOutputFlag(cmd)
	cmd.RunE = connected(func(cmd *cobra.Command, box *sandbox.Client, _ []string) error {
		status, err := box.Status(cmd.Context())
		if err != nil {
			return err
		}
		if *format == jsonOutput {
			return printJSON(cmd, status)
		}
		table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 3, ' ', 0)
		if _, err := fmt.Fprint(table, summary(box.Folder(), status), vmTable(status), objectTable(status.Objects), metalNodeTable(status), clusterTable(status)); err != nil {
			return err
		}
		return table.Flush()
	})
	return cmd
}

func summary(folder sandbox.Folder, s sandbox.Status) string {
	return fmt.Sprintf("Sandbox:\t%s\n", folder) +
		fmt.Sprintf("OpenNebula:\t%d VMs, %d leases; %d calls, %d of them writes\n", len(s.VMs), s.Leases, s.Calls.OpenNebula.Total(), s.Writes.OpenNebula) +
		fmt.Sprintf("OpenCHAMI:\t%d nodes, %d groups, %d boot entries; %d calls, %d of them writes\n",
			len(s.Nodes), len(s.Inventory.Groups), len(s.BootEntries), s.Calls.OpenCHAMI.Total(), s.Writes.OpenCHAMI) +
		fmt.Sprintf("Omni:\t%d clusters, %d machines, %d patches; %d calls, %d of them writes\n",
			len(s.OmniClusters), len(s.OmniMachines), len(s.OmniPatches), s.Calls.Omni.Total(), s.Writes.Omni) +
		fmt.Sprintf("Faults:\t%s\n", cmp.Or(strings.Join(s.Faults, ", "), "none"))
}

func vmTable(s sandbox.Status) string {
	if len(s.VMs) == 0 {
		return ""
	}
	machines := map[string]omni.MachineInfo{}
	for _, machine := range s.OmniMachines {
		machines[machine.ID] = machine
	}
	guests := map[string]guest.Status{}
	for _, talos := range s.Guests {
		guests[talos.InstanceID] = talos
	}
	rows := []string{"\nVM\tNAME\tSTATE\tADDRESSES\tOMNI CLUSTER\tGUEST\n"}
	for _, vm := range s.VMs {
		machine := machines[vm.UUID]
		rows = append(rows, fmt.Sprintf("%d\t%s\t%s\t%s\t%s\t%s\n", vm.ID, vm.Name, vm.State,
			cmp.Or(strings.Join(vm.IPs, ","), "-"), cmp.Or(machine.Cluster, "-"), describeGuest(guests[strconv.Itoa(vm.ID)], machine)))
	}
	return strings.Join(rows, "")
}

func objectTable(o sandbox.Objects) string {
	var rows []string
	add := func(kind string, objects []sandbox.Object) {
		for _, object := range objects {
			rows = append(rows, fmt.Sprintf("%s\t%d\t%s\t%s\t%d\t%s\n",
				kind, object.ID, object.Name, cmp.Or(object.State, "-"), len(object.VMs), cmp.Or(strings.Join(object.IPs, ","), "-")))
		}
	}
	add("router", o.Routers)
	add("reservation", o.Reservations)
	add("VM group", o.VMGroups)
	add("image", o.Images)
	add("template", o.Templates)
	add("document", o.Documents)
	if len(rows) == 0 {
		return ""
	}
	return "\nOBJECT\tID\tNAME\tSTATE\tVMS\tADDRESSES\n" + strings.Join(rows, "")
}

func describeGuest(talos guest.Status, machine omni.MachineInfo) string {
	switch {
	case talos.Hung:
		return "hung"
	case talos.Refusal != "":
		return "does not join: " + talos.Refusal
	case talos.ConfigError != "":
		return "rejects its configuration: " + talos.ConfigError
	case machine.ID == "":
		return "-"
	case !machine.Connected:
		return "disconnected"
	default:
		return fmt.Sprint(machine.Stage)
	}
}

func clusterTable(s sandbox.Status) string {
	if len(s.OmniClusters) == 0 {
		return ""
	}
	rows := []string{"\nOMNI CLUSTER\tPHASE\tREADY\tLOCKED\tETCD MEMBERS\tKUBERNETES\tTALOS\n"}
	for _, c := range s.OmniClusters {
		rows = append(rows, fmt.Sprintf("%s\t%s\t%t\t%t\t%d\t%s\t%s\n", c.Name, c.Phase, c.Ready, c.Locked, len(c.EtcdMembers), c.KubernetesVersion, c.TalosVersion))
	}
	return strings.Join(rows, "")
}
