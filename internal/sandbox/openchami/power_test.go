package openchami_test

import (
	"fmt"
	"net/http"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/stmcginnis/gofish"
	"github.com/stmcginnis/gofish/redfish"

	"github.com/omnebula/omnebula/internal/sandbox/openchami"
)

func TestGofishDrivesTheBMC(t *testing.T) {
	for name, basic := range map[string]bool{"basic authentication": true, "session": false} {
		t.Run(name, func(t *testing.T) {
			nodes := openchami.Inventory(2)
			nodes[0].DiskFirst = true
			r := newRig(t, openchami.Options{Nodes: nodes})
			endpoint := decode[struct{ RedfishEndpointFQDN, OdataID string }](r, r.want(http.StatusOK, "GET", openchami.SMDPath+"/Inventory/ComponentEndpoints/"+first, ""))
			connect := func(password string) (*redfish.ComputerSystem, error) {
				client, err := gofish.ConnectContext(t.Context(), gofish.ClientConfig{
					Endpoint: "https://" + endpoint.RedfishEndpointFQDN, Username: openchami.BMCUser, Password: password, BasicAuth: basic,
					HTTPClient: &http.Client{Transport: r.Client().Transport.(*http.Transport).Clone()},
				})
				if err != nil {
					return nil, err
				}
				return redfish.GetComputerSystem(client, endpoint.OdataID)
			}
			r.Expect(connect("guess")).Error().To(MatchError(ContainSubstring("401")))
			system, err := connect(openchami.BMCPassword)
			r.Expect(err).NotTo(HaveOccurred())
			r.Expect(system).To(And(HaveField("UUID", nodes[0].UUID), HaveField("PowerState", redfish.OffPowerState)))
			r.Expect(system.EthernetInterfaces()).To(HaveLen(2))

			r.Expect(system.Reset(redfish.ForceRestartResetType)).To(MatchError(ContainSubstring("409")))
			r.Expect(system.SetBoot(redfish.Boot{BootSourceOverrideTarget: "Pxe", BootSourceOverrideEnabled: "Once"})).To(Succeed())
			r.Expect(system.Reset(redfish.OnResetType)).To(Succeed())
			r.Expect(r.Host(first).Boot).To(And(HaveField("NetworkFirst", true), HaveField("Script", ContainSubstring(openchami.SiteKernel))))
			r.Expect(system.Reset(redfish.ForceRestartResetType)).To(Succeed())
			r.Expect(r.Host(first).Boot).To(And(HaveField("NetworkFirst", false), HaveField("Count", 2)))

			r.SetBMCUnreachable(first, true)
			r.Expect(system.Reset(redfish.ForceOffResetType)).NotTo(Succeed())
			r.Expect(r.Events(first)).To(Equal([]openchami.Event{
				{Kind: openchami.OverrideSet, Detail: "Pxe Once"}, {Kind: openchami.PoweredOn, Detail: "redfish On"}, {Kind: openchami.Restarted, Detail: "redfish ForceRestart"},
			}))
			r.Expect(r.Events(second)).To(BeEmpty())
		})
	}
}

func TestTransitionCompletesThoughATaskFails(t *testing.T) {
	r := newRig(t, openchami.Options{Nodes: openchami.Inventory(2)})
	r.SetBMCUnreachable(second, true)
	started := decode[struct{ TransitionID string }](r, r.want(http.StatusOK, "POST", openchami.PowerPath+"/transitions",
		fmt.Sprintf(`{"operation":"init","location":[{"xname":%q},{"xname":%q}]}`, first, second)))
	r.Expect(r.want(http.StatusOK, "GET", openchami.PowerPath+"/transitions/"+started.TransitionID, "")).To(And(
		ContainSubstring(`"transitionStatus":"completed"`), ContainSubstring(`"failed":1`), ContainSubstring(`"succeeded":1`)))
	states := decode[struct{ Status []struct{ PowerState string } }](r, r.want(http.StatusOK, "GET", openchami.PowerPath+"/power-status", ""))
	r.Expect(states.Status).To(HaveExactElements(HaveField("PowerState", "on"), HaveField("PowerState", "undefined")))
	r.Expect(r.Host(second).On).To(BeFalse())
}
