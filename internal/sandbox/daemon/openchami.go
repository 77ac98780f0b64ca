package daemon

import (
	"encoding/base64"

	"github.com/omnebula/omnebula/internal/sandbox"
	"github.com/omnebula/omnebula/internal/sandbox/openchami"
)

const metalNodes = 12

func (d *daemon) startOpenCHAMI() (err error) {
	if d.site, err = openchami.Start(openchami.Options{Nodes: openchami.Inventory(metalNodes)}); err == nil {
		d.stops = append(d.stops, d.site.Close)
	}
	return err
}

func (d *daemon) openCHAMIVariables() map[string]string {
	return map[string]string{
		"OPENCHAMI_URL":          d.site.URL(),
		"OPENCHAMI_BOOT_URL":     d.site.URL() + openchami.BootServicePath,
		"OPENCHAMI_TOKEN":        d.site.Token(),
		"OPENCHAMI_CA_BASE64":    base64.StdEncoding.EncodeToString(d.site.CA()),
		"OPENCHAMI_GROUP":        openchami.ComputeGroup,
		"OPENCHAMI_BMC_USERNAME": openchami.BMCUser,
		"OPENCHAMI_BMC_PASSWORD": openchami.BMCPassword,
	}
}

func (d *daemon) addOpenCHAMI(status *sandbox.Status) {
	status.Inventory, status.Calls.OpenCHAMI = d.site.Dump(), d.site.Calls()
	status.BootEntries, status.Writes.OpenCHAMI = status.Inventory.BootEntries, status.Calls.OpenCHAMI.Writes()
	status.RepliesToLose += d.site.RepliesToLose()
	for _, group := range status.Inventory.Groups {
		for _, xname := range group.Members.IDs {
			if group.ExclusiveGroup != "" {
				status.Claims = append(status.Claims, sandbox.Claim{Host: xname, For: group.Description})
			}
		}
	}
	for _, host := range d.site.Hosts() {
		node := sandbox.MetalNode{
			Xname: host.Xname, UUID: host.UUID, MAC: host.NICs[host.BootNIC].MAC, Power: "off", Boots: host.Boot.Count,
			Events: append([]openchami.Event{}, d.site.Events(host.Xname)...),
		}
		if host.On {
			node.Power = "on"
		}
		if host.OverrideEnabled != "Disabled" {
			node.BootOverride = host.Override + " " + host.OverrideEnabled
		}
		status.Nodes = append(status.Nodes, node)
	}
}
