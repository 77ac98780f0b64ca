package guest

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"

	"github.com/OpenNebula/one/src/oca/go/src/goca"
	"github.com/OpenNebula/one/src/oca/go/src/goca/dynamic"
	"github.com/OpenNebula/one/src/oca/go/src/goca/parameters"
	"github.com/OpenNebula/one/src/oca/go/src/goca/schemas/vm"

	"github.com/omnebula/omnebula/internal/sandbox/omni"
)

const (
	noBound    = -1
	allButDone = -1
)

// busyStates are those of a VM whose guest keeps running through an operation.
var busyStates = []vm.LCMState{vm.Migrate, vm.Hotplug, vm.HotplugNic, vm.HotplugSnapshot, vm.HotplugSaveas, vm.DiskSnapshot, vm.DiskResize}

type openNebula struct {
	api *goca.Controller
	// booted holds the VMs that have run. The short pool list has no context, so each is read once.
	booted map[int]Machine
}

// OpenNebula returns the source of all VMs that a user can see at an XML-RPC endpoint.
func OpenNebula(endpoint, user, password string) Source {
	return &openNebula{api: goca.NewController(goca.NewDefaultClient(goca.NewConfig(user, password, endpoint))), booted: map[int]Machine{}}
}

func (o *openNebula) Machines(ctx context.Context) ([]Machine, error) {
	pool, err := o.api.VMs().InfoContext(ctx, int(parameters.PoolWhoAll), noBound, noBound, allButDone)
	if err != nil {
		return nil, fmt.Errorf("listing OpenNebula's VMs: %w", err)
	}
	var machines []Machine
	listed := make(map[int]Machine, len(pool.VMs))
	for _, entry := range pool.VMs {
		machine, known := o.booted[entry.ID]
		active, lcm := vm.State(entry.StateRaw) == vm.Active, vm.LCMState(entry.LCMStateRaw)
		running := active && (lcm == vm.Running || known && slices.Contains(busyStates, lcm))
		if !known && !running {
			continue
		}
		if !known {
			details, err := o.api.VM(entry.ID).InfoContext(ctx, false)
			if err != nil {
				return nil, fmt.Errorf("reading VM %d: %w", entry.ID, err)
			}
			machine = machineOf(details)
			o.booted[entry.ID] = machine
		}
		machine.Running, listed[entry.ID] = running, machine
		machines = append(machines, machine)
	}
	o.booted = listed
	return machines, nil
}

// machineOf reads a VM as the opennebula platform of Talos 1.12.6 and later does.
func machineOf(details *vm.VM) Machine {
	template := &details.Template.Template
	uuid, _ := template.GetStrFromVec("OS", "UUID")
	cores, _ := template.GetInt("VCPU")
	memory, _ := template.GetInt("MEMORY")
	machine := Machine{Name: details.Name, Hardware: omni.Hardware{
		UUID:       uuid,
		Platform:   "opennebula",
		InstanceID: strconv.Itoa(details.ID),
		Cores:      uint32(max(cores, 1)),
		MemoryMiB:  uint32(max(memory, 0)),
		DiskBytes:  diskBytes(template),
	}}
	variables, err := template.GetVector("CONTEXT")
	switch {
	case uuid == "":
		machine.PlatformError = errors.New("the VM has no OS/UUID")
	case err != nil:
		machine.PlatformError = errors.New("the VM has no CONTEXT")
	default:
		machine.PlatformError = readContext(&machine, func(key string) string {
			value, _ := variables.GetStr(key)
			return value
		})
	}
	return machine
}

func diskBytes(template *dynamic.Template) uint64 {
	if disks := template.GetVectors("DISK"); len(disks) > 0 {
		if mebibytes, err := disks[0].GetInt("SIZE"); err == nil && mebibytes > 0 {
			return uint64(mebibytes) << 20
		}
	}
	return defaultDiskBytes
}

func readContext(machine *Machine, get func(key string) string) (err error) {
	machine.Hostname = get("SET_HOSTNAME")
	// Talos reads no encoding variable.
	if machine.UserData, err = base64.StdEncoding.DecodeString(cmp.Or(get("USER_DATA"), get("USERDATA"))); err != nil {
		return fmt.Errorf("USER_DATA is not base64: %w", err)
	}
	for i := 0; get(fmt.Sprintf("ETH%d_MAC", i)) != ""; i++ {
		nic, err := readInterface(i, func(suffix string) string { return get(fmt.Sprintf("ETH%d_%s", i, suffix)) })
		if err != nil {
			return err
		}
		machine.Interfaces = append(machine.Interfaces, nic)
	}
	if len(machine.Interfaces) == 0 {
		return errors.New("CONTEXT has no ETH0_MAC, so there is no network: the VM needs a NIC and NETWORK=YES")
	}
	return nil
}

func readInterface(index int, get func(suffix string) string) (omni.Interface, error) {
	nic := omni.Interface{Name: fmt.Sprintf("eth%d", index), MAC: get("MAC")}
	address, _ := netip.ParseAddr(get("IP")) // A bad one is not valid.
	switch method := get("METHOD"); {
	case method == "skip", method == "dhcp" && !address.IsValid():
		return nic, nil
	case !address.IsValid():
		return nic, fmt.Errorf("ETH%d_IP is not an address, and ETH%[1]d_METHOD is not dhcp", index)
	}
	bits := address.BitLen()
	if mask := net.ParseIP(get("MASK")).To4(); mask != nil {
		bits, _ = net.IPMask(mask).Size()
	}
	nic.Address = netip.PrefixFrom(address, bits)
	return nic, nil
}
