package openchami

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

const networkOption, diskOption = "Pxe", "Hdd"

var (
	resetTypes      = []string{"On", "ForceOff", "GracefulShutdown", "ForceRestart", "GracefulRestart", "PowerCycle"}
	overrideTargets = []string{"None", networkOption, diskOption}
	overrideModes   = []string{"Disabled", "Once", "Continuous"}
)

func getSystem(_ *http.Request, h *host) reply {
	path, power, order := systemsPath+"/"+h.Xname, "Off", []string{networkOption, diskOption}
	if h.On {
		power = "On"
	}
	if h.DiskFirst {
		slices.Reverse(order)
	}
	return answer(http.StatusOK, object{
		"@odata.id": path, "@odata.type": "#ComputerSystem.v1_13_0.ComputerSystem", "Id": h.Xname, "Name": h.Xname, "SystemType": "Physical",
		"UUID": h.UUID, "PowerState": power, "Status": object{"State": "Enabled", "Health": "OK"}, "EthernetInterfaces": link(path + "/EthernetInterfaces"),
		"Boot": object{
			"BootSourceOverrideTarget": h.Override, "BootSourceOverrideEnabled": h.OverrideEnabled, "BootSourceOverrideMode": "UEFI",
			"BootSourceOverrideTarget@Redfish.AllowableValues": overrideTargets, "BootOrder": order,
		},
		"Actions": object{"#ComputerSystem.Reset": object{"target": path + resetPath, "ResetType@Redfish.AllowableValues": resetTypes}},
	})
}

func patchSystem(r *http.Request, h *host) reply {
	type systemPatch struct {
		Boot struct {
			Target  string   `json:"BootSourceOverrideTarget"`
			Enabled string   `json:"BootSourceOverrideEnabled"`
			Order   []string `json:"BootOrder"`
		}
	}
	return taking(redfishError, func(_ *http.Request, patch systemPatch) reply {
		boot := patch.Boot
		target, enabled := cmp.Or(boot.Target, h.Override), cmp.Or(boot.Enabled, h.OverrideEnabled)
		unknownOption := slices.ContainsFunc(boot.Order, func(option string) bool { return option != networkOption && option != diskOption })
		if !slices.Contains(overrideTargets, target) || !slices.Contains(overrideModes, enabled) || unknownOption {
			return redfishError(http.StatusBadRequest, "A value of Boot is not in the list of acceptable values.")
		}
		if boot.Target != "" || boot.Enabled != "" {
			h.Override, h.OverrideEnabled = target, enabled
			h.log(OverrideSet, target+" "+enabled)
		}
		if len(boot.Order) > 0 {
			h.DiskFirst = boot.Order[0] == diskOption
			h.log(BootOrderSet, strings.Join(boot.Order, " "))
		}
		return empty(http.StatusNoContent)
	})(r)
}

// reset is as strict as the strictest BMCs: only On works on a node that is off, and it fails on one that is on.
func (s *Server) reset(r *http.Request, h *host) reply {
	return taking(redfishError, func(_ *http.Request, request struct{ ResetType string }) reply {
		switch kind, by := request.ResetType, string(Redfish)+" "+request.ResetType; {
		case !slices.Contains(resetTypes, kind):
			return redfishError(http.StatusBadRequest, "The ResetType is not in the list of acceptable values.")
		case h.On && kind == "On":
			return redfishError(http.StatusConflict, "The server is already powered on.")
		case !h.On && kind != "On":
			return redfishError(http.StatusConflict, "The server is powered off.")
		case kind == "On", kind == "ForceOff", kind == "GracefulShutdown":
			s.setPower(h, kind == "On", by)
		default:
			s.restart(h, by)
		}
		return empty(http.StatusNoContent)
	})(r)
}

func listNICs(r *http.Request, h *host) reply {
	var ids []string
	for i := range h.NICs {
		ids = append(ids, strconv.Itoa(i))
	}
	return members(r.URL.Path, ids)
}

func getNIC(r *http.Request, h *host) reply {
	i, err := strconv.Atoi(r.PathValue("nic"))
	if err != nil || i < 0 || i >= len(h.NICs) {
		return redfishError(http.StatusNotFound, "There is no such interface.")
	}
	return answer(http.StatusOK, object{"@odata.id": r.URL.Path, "Id": r.PathValue("nic"), "MACAddress": h.NICs[i].MAC, "InterfaceEnabled": true})
}
