package seedvm

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	sim "github.com/omnebula/omnebula/internal/sandbox/opennebula"
	"github.com/omnebula/omnebula/internal/sandbox/opennebula/tap"
	"github.com/omnebula/omnebula/internal/up"
)

var base64Run = regexp.MustCompile(`[A-Za-z0-9+/_-]{16,}`)

// expectNoSecrets searches all that OpenNebula keeps of the first VM, as it is and decoded.
func (r *rig) expectNoSecrets(more ...string) {
	vm, found := r.cloud.VM(0)
	r.ExpectWithOffset(1, found).To(BeTrue())
	text := fmt.Sprint(vm.Template, vm.UserTemplate)
	for _, run := range base64Run.FindAllString(text, -1) {
		decoded, _ := base64.RawURLEncoding.DecodeString(strings.NewReplacer("+", "-", "/", "_").Replace(run))
		text += string(decoded)
	}
	r.ExpectWithOffset(1, text).To(ContainSubstring("start script"), "the search decodes")
	for _, secret := range append(more, testPassword, testKey) {
		r.ExpectWithOffset(1, strings.Contains(text, secret)).To(BeFalse(), "the VM's record holds %q", secret)
	}
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.Read(data)
	return data
}

func TestTheAgentGetsALargeSpecAndTheVMGoes(t *testing.T) {
	r := newRig(t)
	r.settings.Image = r.url + "/linux.qcow2"
	r.job.CertManager = noise(500 << 10) // Close to all that a context takes.
	r.set("ready")
	r.Expect(r.launch()).To(Succeed())

	r.Expect(os.ReadFile(r.cluster.path("made"))).To(BeEquivalentTo(r.job.Documents[0]))
	r.Expect(os.ReadFile(up.Kubeconfig(r.folder))).To(BeEquivalentTo("token: " + testKey))
	r.Expect(r.attribute(stateAttribute)).To(Equal("RUNNING"))
	r.Expect(r.attribute(orderAttribute)).To(BeEmpty(), "the spec came from the context")
	r.Expect(r.finished).To(Equal(1))
	r.expectNothingLeft()
	r.expectNoSecrets()
}

func TestAStartThatFailsIsReportedAndRemoved(t *testing.T) {
	for want, spoil := range map[string]func(*rig){
		"the programs have the checksum": func(r *rig) { r.settings.SHA256 = strings.Repeat("0", 64) },
		"error: 404": func(r *rig) {
			r.settings.Programs, r.settings.SHA256 = r.url+"/absent.tar.gz", strings.Repeat("0", 64)
		},
		"no such CPU":        func(r *rig) { r.archive = archiveOf("#!/bin/sh\necho no such CPU; exit 7") },
		"is in BOOT_FAILURE": func(r *rig) { r.cloud.Fail(sim.StepBoot, 1) },
		"reached for VMS":    func(r *rig) { r.Expect(r.cloud.SetVMQuota(sim.TenantUser, 0)).To(Succeed()) },
		"could not import":   func(r *rig) { r.settings.Image = r.url + "/linux.qcow2"; r.cloud.Fail(sim.StepImageCopy, 1) },
	} {
		t.Run(want, func(t *testing.T) {
			r := newRig(t)
			spoil(r)
			r.Expect(r.launch()).To(MatchError(And(HavePrefix("BOOTSTRAPPING_FAILURE: "), ContainSubstring(want))))
			r.Expect(r.cluster.has("made")).To(BeFalse())
			r.Expect(r.attribute(handoverAttribute)).To(BeEmpty())
			r.expectNothingLeft()
		})
	}
}

func TestBadSettingsCreateNothing(t *testing.T) {
	r := newRig(t)
	good := r.settings
	for want, spoil := range map[string]func(*Settings){
		"needs --seed-vm-image":   func(s *Settings) { s.Image = "" },
		`no image named "debian"`: func(s *Settings) { s.Image = "debian" },
		"--seed-vm-network":       func(s *Settings) { s.Network = "99" },
		"--seed-vm-datastore":     func(s *Settings) { s.Image, s.Datastore = r.url+"/linux.qcow2", "absent" },
		"goes with an image":      func(s *Settings) { s.ImageChecksum = "md5:" + strings.Repeat("0", 32) },
		"64 hexadecimal":          func(s *Settings) { s.SHA256 = "abc" },
		"must hold no login":      func(s *Settings) { s.Programs = strings.Replace(s.Programs, "//", "//me:"+testPassword+"@", 1) },
		"http or https":           func(s *Settings) { s.Programs = "dist/assets" },
		"404":                     func(s *Settings) { s.Programs = r.url + "/absent" },
		"does not list":           func(s *Settings) { s.Architecture = "arm64" },
		"at least 1 CPU":          func(s *Settings) { s.VCPU = 0 },
	} {
		r.settings = good
		spoil(&r.settings)
		r.Expect(r.launch()).To(MatchError(And(ContainSubstring(want), Not(ContainSubstring(testPassword)))))
	}
	r.settings = good
	l := r.launcher()
	l.check = func(context.Context) error { return errors.New("the doctor says no") }
	r.Expect(r.run(l.launch)).To(MatchError("the doctor says no"))
	r.Expect(r.tap.Counts().Writes()).To(BeEmpty())
	r.expectNothingLeft()
}

func TestAFailedAgentKeepsItsVMAndTriesAgainWithTheNewSpec(t *testing.T) {
	r := newRig(t)
	r.set("broken")
	failure, _ := errors.AsType[*Failure](r.launch())
	r.Expect(failure).To(HaveField("State", ProvisioningFailure))
	r.Expect(failure.Reason).To(Equal("Omni refuses the key REDACTED, as [a=b]"))
	r.Expect(failure.Log).To(ContainElement(HaveSuffix("machines that sign in with REDACTED")))
	r.Expect(r.attribute(stateAttribute)).To(Equal("PROVISIONING_FAILURE"))
	r.Expect(r.attribute(reasonAttribute)).To(Equal("Omni refuses the key REDACTED as a b"))
	r.Expect(r.shown.has("PROVISIONING_CP: " + string(up.PhaseProvision))).To(BeTrue())
	r.Expect(r.cloud.VMs()).To(HaveLen(1))
	kept, _, err := readRecord(r.folder)
	r.Expect(err).NotTo(HaveOccurred())
	r.expectNoSecrets(string(kept.Key))

	r.set("ready")
	r.job.Documents[0] = []byte(`{"kind":"Secret","stringData":{"key":"acorrectedkey"}}`)
	r.Expect(r.launch()).To(Succeed())
	r.Expect(os.ReadFile(r.cluster.path("made"))).To(ContainSubstring("acorrectedkey"))
	r.Expect(r.cloud.CreatedVMs()).To(Equal(1))
	r.expectNothingLeft()
	r.expectNoSecrets("acorrectedkey")
}

func TestAnAgentThatDiesKeepsItsVMAndItsLastWords(t *testing.T) {
	r := newRig(t)
	r.set("crash")
	r.Expect(r.launch()).To(MatchError(And(ContainSubstring("the agent ended with status 2"), ContainSubstring("Seed VM 0 stays"))))
	r.Expect(r.cloud.VMs()).To(HaveLen(1))
	r.expectNoSecrets()
}

func TestATimeOutKeepsTheVMAndARebootLosesNothing(t *testing.T) {
	r := newRig(t)
	r.Expect(r.interrupt(context.DeadlineExceeded, r.provisioning)).To(MatchError(MatchRegexp(
		`(?s)^BOOTSTRAPPING_FAILURE: .*waiting for: machines that sign in.*last log lines:.*Wait for the cluster.*Seed VM 0 stays`)))
	r.Expect(r.cloud.PowerOffVM(0)).To(Succeed())
	r.Expect(r.interrupt(context.Canceled, func() bool { return r.shown.has("VM 0, which is in POWEROFF, to be resumed") })).To(MatchError(context.Canceled))
	r.Expect(r.cloud.ResumeVM(0)).To(Succeed())
	r.set("ready")
	r.Expect(r.launch()).To(Succeed())
	r.Expect(r.cloud.CreatedVMs()).To(Equal(1))
	r.expectNothingLeft()
}

func TestLostRepliesMakeOneVM(t *testing.T) {
	for _, method := range []string{"one.image.allocate", "one.vm.allocate", "one.vm.update", "one.vm.action", "one.image.delete"} {
		t.Run(method, func(t *testing.T) {
			r := newRig(t)
			r.settings.Image = r.url + "/linux.qcow2"
			r.set("ready")
			r.tap.LoseReplies(tap.Loss{Methods: []string{method}, Count: 1, ThenDown: true})
			r.Expect(r.interrupt(context.Canceled, r.cutOff)).To(MatchError(context.Canceled))
			r.tap.Clear()
			r.Expect(r.launch()).To(Succeed())
			r.Expect(r.cloud.CreatedVMs()).To(Equal(1))
			r.Expect(r.cluster.has("made")).To(BeTrue())
			r.expectNothingLeft()
		})
	}
}

func TestKeepAndNoPivotLeaveTheVMForALaterRun(t *testing.T) {
	r := newRig(t)
	r.set("ready")
	r.job.NoPivot = true
	r.Expect(r.launch()).To(Succeed())
	r.Expect(r.finished).To(BeZero())
	r.Expect(r.attribute(stateAttribute)).NotTo(Equal("RUNNING"))

	r.job.NoPivot, r.settings.Keep = false, true
	r.Expect(r.launch()).To(Succeed())
	r.Expect(r.attribute(stateAttribute)).To(Equal("RUNNING"))
	r.Expect(r.abort()).To(MatchError(errMoved))
	r.Expect(r.cloud.VMs()).To(HaveLen(1))

	r.settings.Keep = false
	r.cloud.BounceTerminates(1)
	l := r.launcher()
	l.finish = func(context.Context) error { return errors.New("the cluster has been deleted") }
	r.Expect(r.run(l.launch)).To(MatchError("the cluster has been deleted"))
	r.Expect(r.cloud.CreatedVMs()).To(Equal(1))
	r.expectNothingLeft()
}
