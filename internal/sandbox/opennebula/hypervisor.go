package opennebula

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
)

// Domain is what a hypervisor knows of a VM, much of which the API does not tell.
type Domain struct {
	ID int
	// Powered is set while the guest runs, and Boots counts how often it has started.
	Powered bool
	Boots   int
	// ImageName and ImagePath are those of the first disk's image.
	ImageName, ImagePath string
	// Token is OneGate's, as in token.txt on the context disk. It is empty without TOKEN=YES.
	Token string
}

// poweredStates are those in which a guest runs.
var poweredStates = []state{stateRunning, stateHotplug, stateDiskResize, stateBackup, stateShutdown, stateShutdownPoweroff, stateShutdownUndeploy}

func (v *vm) powered() bool { return slices.Contains(poweredStates, v.state) }

// Domains returns the VMs that have booted and are not DONE.
func (s *Simulator) Domains() []Domain {
	c := s.lock()
	defer s.mu.Unlock()
	var domains []Domain
	for _, v := range c.vms.all() {
		if v.boots == 0 || v.state == stateDone {
			continue
		}
		d := Domain{ID: v.id, Powered: v.powered(), Boots: v.boots, Token: v.gateToken()}
		if img, ok := byTextID(&c.images, v.attributes.Vector("DISK")["IMAGE_ID"]); ok {
			d.ImageName, d.ImagePath = img.name, img.path
		}
		domains = append(domains, d)
	}
	return domains
}

// gateToken depends on what the real one does, so it never expires, and ends only with the user's TOKEN_PASSWORD.
func (v *vm) gateToken() string {
	password := v.owner.attributes.Get("TOKEN_PASSWORD")
	if _, asked := v.attributes.Lookup("CREATED_BY"); !asked || password == "" {
		return ""
	}
	mac := hmac.New(sha256.New, []byte(password))
	_, _ = fmt.Fprintf(mac, "%d:%d", v.id, v.created.Unix())
	return base64.StdEncoding.EncodeToString(mac.Sum(nil)[:16])
}
