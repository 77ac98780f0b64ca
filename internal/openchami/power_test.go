package openchami

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	sim "github.com/omnebula/omnebula/internal/sandbox/openchami"
)

func powerOf(t *testing.T, settings Settings) Power {
	power, err := unpolled(t, settings).Power(t.Context(), first)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return power
}

func withPowerControl(site *sim.Server, settings Settings) Settings {
	settings.Power = infrav1.OpenCHAMIPowerEndpoint{Method: infrav1.PowerControl, URL: infrav1.OpenCHAMIURL(site.URL() + sim.PowerPath)}
	return settings
}

func TestOnlyRestartResetsARunningNode(t *testing.T) {
	for _, method := range []infrav1.PowerMethod{infrav1.PowerRedfish, infrav1.PowerControl} {
		t.Run(string(method), func(t *testing.T) {
			g, ctx := parallel(t), t.Context()
			site, settings := simulated(t, 2)
			if method == infrav1.PowerControl {
				settings = withPowerControl(site, settings)
			}
			power := powerOf(t, settings)
			step := func(outcome error, state PowerState, boots int) {
				g.ExpectWithOffset(1, outcome).To(Succeed())
				g.EventuallyWithOffset(1, power.State).WithContext(ctx).Should(Equal(state))
				g.ExpectWithOffset(1, site.Host(first).Boot.Count).To(BeEquivalentTo(boots))
			}
			step(power.Off(ctx), PowerOff, 0)
			step(power.On(ctx), PowerOn, 1)
			step(power.On(ctx), PowerOn, 1)
			step(power.Restart(ctx), PowerOn, 2)
			step(power.Off(ctx), PowerOff, 2)
			step(power.Restart(ctx), PowerOn, 3)
			g.Expect(site.Events(sim.Inventory(2)[1].Xname)).To(BeEmpty())
		})
	}
}

func TestBootOverrides(t *testing.T) {
	g, ctx := parallel(t), t.Context()
	site, settings := simulated(t, 1)
	power := powerOf(t, settings)
	override := func() string { return fmt.Sprint(site.Host(first).Override, "/", site.Host(first).OverrideEnabled) }

	g.Expect(power.NetworkBootOnce(ctx)).To(Succeed())
	g.Expect(override()).To(Equal("Pxe/Once"))
	g.Expect(power.DiskBootAlways(ctx)).To(Succeed())
	g.Expect(override()).To(Equal("Hdd/Continuous"))
	g.Expect(power.CancelNetworkBoot(ctx)).To(Succeed())
	g.Expect(override()).To(Equal("None/Disabled"))

	g.Expect(powerOf(t, withPowerControl(site, settings)).NetworkBootOnce(ctx)).To(failWith(Unsupported, "boot device"))
	settings.Power.Method = infrav1.PowerManual
	g.Expect(unpolled(t, settings).Power(ctx, first)).Error().To(failWith(Unsupported, "Manual"))
}

func TestBMCFailuresSayWhetherTheNodeMayHaveBeenReset(t *testing.T) {
	g, ctx := parallel(t), t.Context()
	site, settings := simulated(t, 1)
	power := powerOf(t, settings)

	site.SetBMCUnreachable(first, true)
	g.Expect(power.Restart(ctx)).To(failWith(NotSent, "the BMC of "+first))
	site.SetBMCUnreachable(first, false)
	g.Expect(site.LoseReplies(string(sim.Redfish)+" POST /Systems/{id}/Actions/ComputerSystem.Reset", 1)).To(Succeed())
	g.Expect(power.Restart(ctx)).To(failWith(Unanswered, "closed without an answer"))
	g.Expect(site.Host(first).Boot.Count).To(BeEquivalentTo(1))
}

func TestTheConnectionsBMCSettingsComeFirst(t *testing.T) {
	g, ctx := parallel(t), t.Context()
	_, settings := simulated(t, 1)
	settings.BMC = BMCSettings{Username: sim.BMCUser, Password: "wrong"}
	g.Expect(powerOf(t, settings).On(ctx)).To(failWith(Unauthenticated, "refuses the user name or the password"))
	settings.BMC = BMCSettings{CA: served(t, http.NotFound).CA}
	g.Expect(powerOf(t, settings).On(ctx)).To(failWith(NotSent, "spec.bmc.ca"))
	settings.BMC.InsecureSkipVerify = true
	g.Expect(powerOf(t, settings).On(ctx)).To(Succeed())
}

func TestAFailedTransitionIsReportedOnce(t *testing.T) {
	g, ctx := parallel(t), t.Context()
	site, settings := simulated(t, 1)
	power := powerOf(t, withPowerControl(site, settings))
	site.SetBMCUnreachable(first, true)
	g.Expect(power.On(ctx)).To(Succeed())
	g.Eventually(func() error { return power.On(ctx) }).Should(failWith(Refused, "did not succeed"))
	site.SetBMCUnreachable(first, false)
	g.Expect(power.On(ctx)).To(Succeed())
	g.Eventually(power.State).WithContext(ctx).Should(Equal(PowerOn))
}

// oddBMC describes its system as given, and leaves writes to the handler.
func oddBMC(t *testing.T, system string, write http.HandlerFunc) Power {
	settings := served(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.HasPrefix(r.URL.Path, "/hsm/"):
			answer(200, fmt.Sprintf(`{"OdataID":"/redfish/v1/Systems/1","RedfishEndpointFQDN":%q}`, r.Host))(w, r)
		case r.Method == http.MethodGet:
			answer(200, `{"@odata.id":"/redfish/v1/Systems/1","PowerState":"On",`+system+`}`)(w, r)
		default:
			write(w, r)
		}
	})
	settings.BMC = BMCSettings{Username: "root", Password: "hunter2"}
	return powerOf(t, settings)
}

func TestOddBMCs(t *testing.T) {
	g, ctx := parallel(t), t.Context()
	reset := func(target, offered string) string {
		return fmt.Sprintf(`"Actions":{"#ComputerSystem.Reset":{"target":%q,"ResetType@Redfish.AllowableValues":[%q]}}`, target, offered)
	}
	plain := reset("/reset", "PowerCycle")
	g.Expect(oddBMC(t, plain, answer(204, "")).Restart(ctx)).To(Succeed())
	g.Expect(oddBMC(t, reset("/reset", "GracefulRestart"), answer(204, "")).Restart(ctx)).To(failWith(Refused, "ForceRestart or PowerCycle"))
	g.Expect(oddBMC(t, plain, answer(204, "")).NetworkBootOnce(ctx)).To(failWith(Refused, "does not show it"))
	g.Expect(oddBMC(t, plain, http.RedirectHandler("/moved", http.StatusFound).ServeHTTP).Restart(ctx)).To(failWith(Refused, "302"))

	echo := oddBMC(t, plain, answer(400, `{"error":{"code":"Base.1.0.GeneralError","message":"root:hunter2 may not"}}`))
	g.Expect(echo.Restart(ctx)).To(failWith(Refused, "root:[hidden] may not"))

	var reached atomic.Bool
	elsewhere := served(t, func(http.ResponseWriter, *http.Request) { reached.Store(true) })
	pointing := oddBMC(t, reset("@"+strings.TrimPrefix(elsewhere.SMD, "https://"), "PowerCycle"), answer(204, ""))
	g.Expect(pointing.Restart(ctx)).To(failWith(Refused, "another address"))
	g.Expect(reached.Load()).To(BeFalse())
}

func TestBMCHosts(t *testing.T) {
	g := parallel(t)
	for fqdn, want := range map[string]string{
		"bmc.example": "bmc.example", "https://bmc.example:8443/": "bmc.example:8443", "2001:db8::1": "[2001:db8::1]",
		"": "", "http://bmc.example": "", "u@bmc.example": "", "bmc.example/x": "",
	} {
		host, ok := bmcHost(fqdn)
		g.Expect(ok).To(Equal(want != ""), fqdn)
		g.Expect(!ok || host == want).To(BeTrue(), "%s gave %s", fqdn, host)
	}
}
