package sandbox_test

import (
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/OpenNebula/one/src/oca/go/src/goca"
	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/sandbox"
	"github.com/omnebula/omnebula/internal/sandbox/opennebula"
	"github.com/omnebula/omnebula/internal/sandbox/opennebula/tap"
)

// createVM does what a provider would, with nothing but the sandbox's variables.
func (u *user) createVM(t *testing.T, name string) error {
	return u.call(t, "one.template.instantiate", 0, name, false, "", false)
}

func (u *user) call(t *testing.T, method string, args ...any) error {
	env, err := u.client().Env(t.Context())
	u.Expect(err).NotTo(HaveOccurred())
	rpc := goca.NewDefaultClient(goca.OneConfig{Endpoint: env.Variables["ONE_XMLRPC"], Token: env.Variables["ONE_AUTH"]})
	_, err = rpc.CallContext(t.Context(), method, args...)
	return err
}

func TestFaults(t *testing.T) {
	u := newUser(t)
	u.Expect(u.sandbox("up", "--empty")).Error().NotTo(HaveOccurred())
	fault := func(args ...string) {
		_, err := u.sandbox(append([]string{"fault"}, args...)...)
		u.ExpectWithOffset(1, err).NotTo(HaveOccurred(), "%q", args)
	}

	t.Log("Only the caller's calls are counted, and a guest says why it does not join.")
	u.Expect(u.createVM(t, "twin")).To(Succeed())
	u.Eventually(u.status, time.Minute).Should(HaveField("Guests", ConsistOf(HaveField("Refusal", Not(BeEmpty())))))
	u.Expect(u.status()).To(And(
		HaveField("VMs", ConsistOf(And(HaveField("Name", "twin"), HaveField("State", "RUNNING"), HaveField("IPs", HaveLen(1))))),
		HaveField("Leases", 1), HaveField("Writes.OpenNebula", 1), HaveField("Calls.OpenNebula", Equal(tap.Counts{"one.template.instantiate": 1})),
	))
	u.Expect(u.sandbox("status")).To(MatchRegexp(`twin +RUNNING .* does not join`))

	t.Log("Faults take effect, and clear undoes them.")
	fault("opennebula", "lose-reply")
	u.Expect(u.createVM(t, "twin")).NotTo(Succeed())
	u.Expect(u.status().VMs).To(HaveLen(2))
	// A VM that is still starting would meet the boot fault below, and clear does not repair VMs.
	u.Eventually(u.status, time.Minute).Should(HaveField("VMs", HaveEach(HaveField("State", "RUNNING"))))
	fault("opennebula", "quota", "2")
	u.Expect(u.createVM(t, "third")).To(MatchError(ContainSubstring("quota")))
	fault("opennebula", "password", "changed")
	u.Expect(u.createVM(t, "third")).To(MatchError(ContainSubstring("authenticated")))
	fault("vm", "hang", "0")
	u.Expect(u.status().Guests).To(ContainElement(HaveField("Hung", true)))
	u.Expect(u.status().Faults).To(HaveExactElements("opennebula/lose-reply", "opennebula/quota", "opennebula/password", "vm/hang"))
	for _, args := range [][]string{
		{"opennebula", "down"}, {"opennebula", "hang"}, {"opennebula", "slow", "1h"}, {"opennebula", "no-capacity"},
		{"opennebula", "no-leases", "private"}, {"opennebula", "fail", "boot"}, {"opennebula", "stall", "prolog"},
		{"opennebula", "another-installation"}, {"opennebula", "add-image", "new"},
		{"omni", "down"}, {"omni", "hang"}, {"omni", "slow", "1h"}, {"omni", "lose-reply", "Create"},
		{"omni", "break-watches"}, {"omni", "never-disconnect"}, {"omni", "disconnect-after", "1s"}, {"omni", "rotate-key"},
	} {
		fault(args...)
	}
	u.Expect(u.status().VMs).To(HaveLen(2), "the first installation lives on behind the other")
	fault("clear")
	u.Expect(u.status()).To(And(HaveField("Faults", BeEmpty()), HaveField("Guests", HaveEach(HaveField("Hung", false)))))
	u.Expect(u.createVM(t, "third")).To(Succeed())
	u.Eventually(u.status, time.Minute).Should(HaveField("VMs", And(HaveLen(3), HaveEach(HaveField("State", "RUNNING")))))
	fault("vm", "back-up", "third")
	u.Expect(u.status().VMs).To(ContainElement(And(HaveField("State", "BACKUP"), HaveField("Host", "host2"))))
	fault("vm", "finish-backup", "third")
	fault("vm", "lock", "third")
	u.Expect(u.call(t, "one.vm.action", "terminate-hard", 2)).To(MatchError(ContainSubstring("Not authorized")))
	fault("vm", "unlock", "third")
	fault("vm", "destroy", "third")
	u.Expect(u.status()).To(And(HaveField("VMs", HaveLen(2)), HaveField("Leases", 2), HaveField("VMsCreated", 3)))

	t.Log("Status lists what else the user has made.")
	const router = "NAME=edge\nNIC=[NETWORK_ID=0,FLOATING_IP=YES]"
	fault("opennebula", "forbid-create", "VROUTER")
	u.Expect(u.call(t, "one.vrouter.allocate", router)).To(MatchError(ContainSubstring("CREATE VROUTER")))
	fault("clear")
	u.Expect(u.call(t, "one.vrouter.allocate", router)).To(Succeed())
	u.Expect(u.status()).To(And(HaveField("Routers", ConsistOf(HaveField("Name", "edge"))), HaveField("Images", BeEmpty())))
	u.Expect(u.sandbox("status")).To(MatchRegexp(`router +0 +edge .* 198.18.0.10`))

	t.Log("A fault that cannot be done says why, and leaves nothing to clear.")
	u.refused("give the ID", "fault", "vm", "destroy", "twin")
	u.refused(`no VM "99"`, "fault", "vm", "hang", "99")
	u.refused(`no network "nowhere"`, "fault", "opennebula", "no-leases", "nowhere")
	u.refused("choose one of boot, epilog", "fault", "opennebula", "fail", "lunch")
	u.refused("count must be positive", "fault", "opennebula", "lose-reply", "--count", "0")
	u.refused(`no method "Watch"`, "fault", "omni", "lose-reply", "Watch")
	u.refused(`no Omni cluster "demo"`, "fault", "omni", "lock", "demo")
	u.refused("choose one of addon, bootstrap, control-plane", "fault", "kill", "all")
	u.refused("capi-controller-manager", "fault", "kill", "core")
	u.Expect(u.status().Faults).To(BeEmpty())

	t.Log("A sandbox whose state file is deleted could never be stopped, so it stops itself.")
	u.Expect(os.Remove(sandbox.Folder(u.dir).StateFile())).To(Succeed())
	u.Eventually(u.processes, 2*time.Minute, 200*time.Millisecond).Should(BeEmpty())
}

func TestAnOpenNebulaOfTheUsersOwn(t *testing.T) {
	own := opennebula.New(opennebula.Options{})
	server := httptest.NewServer(own)
	t.Cleanup(server.Close)
	u := newUser(t)
	up := []string{"up", "--empty", "--opennebula-url", server.URL + "/RPC2"}

	u.refused("needs ONE_AUTH", up...)
	u.environ = append(u.environ, "ONE_AUTH=other:wrong")
	u.refused("authenticated", up...)
	u.refused("log: "+sandbox.Folder(u.dir).Log(), up...)
	u.Expect(u.processes()).To(BeEmpty())

	u.write("one_auth", "\uFEFF"+opennebula.OtherAuth+"\r\n")
	u.environ = append(u.environ, "ONE_AUTH="+filepath.Join(u.dir, "one_auth"))
	other := goca.NewDefaultClient(goca.OneConfig{Endpoint: server.URL, Token: opennebula.OtherAuth})
	u.Expect(other.CallContext(t.Context(), "one.template.allocate", "NAME=earlier")).Error().NotTo(HaveOccurred())
	u.Expect(u.sandbox(up...)).Error().NotTo(HaveOccurred())
	u.Expect(u.createVM(t, "kept")).To(Succeed())
	u.Expect(own.VMs()).To(ConsistOf(HaveField("Owner", opennebula.OtherUser)))
	u.Expect(u.status()).To(And(HaveField("VMs", HaveLen(1)), HaveField("Leases", 1), HaveField("Writes.OpenNebula", 1)))

	u.Expect(u.call(t, "one.template.allocate", "NAME=later")).To(Succeed())
	u.Expect(u.status().Templates).To(ConsistOf(HaveField("Name", "later")))

	t.Log("The start scripts of its VMs are not run on this machine.")
	image, err := own.AddImage("linux")
	u.Expect(err).NotTo(HaveOccurred())
	scripted := fmt.Sprintf(`CPU=1 MEMORY=64 DISK=[IMAGE_ID=%d] CONTEXT=[START_SCRIPT="true"]`, image)
	u.Expect(u.call(t, "one.vm.allocate", scripted, false)).To(Succeed())
	u.Eventually(u.status, time.Minute).Should(HaveField("Guests", HaveLen(2)))
	u.Consistently(sandbox.Folder(u.dir).Guests, time.Second).ShouldNot(BeAnExistingFile())

	u.refused("needs the simulated OpenNebula", "fault", "vm", "destroy", "kept")
	u.Expect(u.sandbox("down")).To(ContainSubstring("VM 0 (kept) stays"))
	u.Expect(own.VMs()).To(HaveLen(2))
}
