package guest_test

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http/httptest"
	"strconv"
	"testing"

	"github.com/OpenNebula/one/src/oca/go/src/goca"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"

	"github.com/omnebula/omnebula/internal/sandbox/guest"
	"github.com/omnebula/omnebula/internal/sandbox/omni/omnitest"
	"github.com/omnebula/omnebula/internal/sandbox/opennebula"
)

func TestGuestsOfOpenNebulaVMs(t *testing.T) {
	cloud := opennebula.New(opennebula.Options{})
	server := httptest.NewServer(cloud)
	t.Cleanup(server.Close)
	r := newRig(t, nil, guest.OpenNebula(server.URL, opennebula.AdminUser, opennebula.AdminPassword))
	api := goca.NewController(goca.NewDefaultClient(goca.NewConfig(opennebula.TenantUser, opennebula.TenantPassword, server.URL)))
	createVM := func(name, variables string) int {
		id, err := api.VMs().Create(fmt.Sprintf(`NAME=%q CPU=1 VCPU=4 MEMORY=2048 OS=[UUID="uuid-%s"] NIC=[NETWORK_ID=1] %s`, name, name, variables), false)
		must(t, err)
		return id
	}
	encoded := base64.StdEncoding.EncodeToString(r.userData)

	createVM("bare", "")
	r.wantRefusal("bare", "no CONTEXT")
	createVM("plain", `CONTEXT=[NETWORK="YES", USER_DATA="kind: SideroLinkConfig"]`)
	r.wantRefusal("plain", "not base64")
	createVM("offline", fmt.Sprintf(`CONTEXT=[USER_DATA=%q]`, encoded))
	r.wantRefusal("offline", "NETWORK=YES")

	id := createVM("good", fmt.Sprintf(`CONTEXT=[NETWORK="YES", SET_HOSTNAME="node-1", USER_DATA=%q]`, encoded))
	spec := omnitest.Await[*omnires.MachineStatus](t, r.omni.State(), "uuid-good").TypedSpec().Value
	if spec.Network.Hostname != "node-1" || len(spec.Network.Addresses) != 1 || spec.Network.NetworkLinks[0].HardwareAddress == "" ||
		spec.PlatformMetadata.InstanceId != strconv.Itoa(id) || spec.Hardware.Processors[0].CoreCount != 4 || !spec.Maintenance {
		t.Errorf("status: %v", spec)
	}

	for _, step := range []struct {
		act       func(id int) error
		connected bool
	}{
		{func(id int) error { return r.fleet.SetHung(strconv.Itoa(id), true) }, false},
		{func(id int) error { return r.fleet.SetHung(strconv.Itoa(id), false) }, true},
		{cloud.PowerOffVM, false},
		{cloud.ResumeVM, true},
		{cloud.DestroyVM, false},
	} {
		must(t, step.act(id))
		omnitest.Await(t, r.omni.State(), "uuid-good", func(s *omnires.MachineStatus) bool { return s.TypedSpec().Value.Connected == step.connected })
	}

	server.Close()
	omnitest.Eventually(t, func() error {
		if r.fleet.Err() == nil {
			return errors.New("no poll has failed")
		}
		return nil
	})
	if guests := r.fleet.Status(); len(guests) != 3 {
		t.Errorf("a failed poll should change nothing, but the guests are %+v", guests)
	}
}
