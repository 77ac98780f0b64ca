package opennebula_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/OpenNebula/one/src/oca/go/src/goca"
	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/sandbox/opennebula"
)

type rig struct {
	*WithT
	*opennebula.Simulator
	url     string
	one     *goca.Controller
	elapsed atomic.Int64
}

// newRig starts a simulator whose clock moves only when the test waits.
func newRig(t *testing.T, options opennebula.Options) *rig {
	r := &rig{WithT: NewWithT(t)}
	start := time.Now()
	options.Now = func() time.Time { return start.Add(time.Duration(r.elapsed.Load())) }
	r.Simulator = opennebula.New(options)
	server := httptest.NewServer(r.Simulator)
	t.Cleanup(server.Close)
	r.url = server.URL
	r.one = r.as(opennebula.TenantAuth)
	return r
}

func (r *rig) as(auth string) *goca.Controller {
	return goca.NewController(goca.NewDefaultClient(goca.OneConfig{Endpoint: r.url, Token: auth}))
}

func (r *rig) wait(d time.Duration) { r.elapsed.Add(int64(d)) }

func (r *rig) tryCreate(extra string) (int, error) {
	id, err := r.one.Template(0).Instantiate("node", false, extra, false)
	if err != nil {
		return 0, err
	}
	return id, nil
}

func (r *rig) create() int {
	id, err := r.tryCreate("")
	r.ExpectWithOffset(1, err).NotTo(HaveOccurred())
	return id
}

func (r *rig) vm(id int) opennebula.VM {
	vm, found := r.VM(id)
	r.ExpectWithOffset(1, found).To(BeTrue())
	return vm
}

func TestVMPassesThroughEveryStateInTime(t *testing.T) {
	r := newRig(t, opennebula.Options{ScheduleDelay: 2 * time.Second, StepDelay: time.Second})
	id := r.create()
	for _, want := range []string{"PENDING", "PENDING", "LCM_INIT", "PROLOG", "BOOT", "RUNNING", "RUNNING"} {
		r.Expect(r.vm(id).State).To(Equal(want))
		r.wait(time.Second)
	}
	r.Expect(r.one.VM(id).TerminateHard()).To(Succeed())
	for _, want := range []string{"SHUTDOWN", "EPILOG"} {
		r.Expect(r.vm(id).State).To(Equal(want))
		r.Expect(r.UsedLeases()).To(Equal(1))
		r.wait(time.Second)
	}
	r.Expect(r.VMs()).To(BeEmpty())
	r.Expect(r.UsedLeases()).To(BeZero())
	r.Expect(r.CreatedVMs()).To(Equal(1))
}

func TestTimePassesWhileNobodyLooks(t *testing.T) {
	r := newRig(t, opennebula.Options{ScheduleDelay: time.Second, StepDelay: time.Second})
	id := r.create()
	r.wait(4 * time.Second)
	r.Expect(r.vm(id).State).To(Equal("RUNNING"))
}

func TestNoCapacityRedatesItsMessageAndHeals(t *testing.T) {
	r := newRig(t, opennebula.Options{})
	r.SetNoCapacity(true)
	id := r.create()
	message := func() string { return r.vm(id).UserTemplate.Get("SCHED_MESSAGE") }
	first := message()
	r.Expect(first).To(HaveSuffix(": [HOST] Not enough MEMORY on hosts: 0,1,2"))
	r.wait(59 * time.Second)
	r.Expect(message()).To(Equal(first))
	r.wait(time.Second)
	r.Expect(message()).NotTo(Equal(first))
	r.Expect(r.vm(id).State).To(Equal("PENDING"))

	r.SetNoCapacity(false)
	r.Expect(r.vm(id).State).To(Equal("RUNNING"))
	r.Expect(message()).To(BeEmpty())
}

func TestRefusalsCanBeLifted(t *testing.T) {
	const tenant, private = opennebula.TenantUser, opennebula.PrivateNetwork
	for name, tc := range map[string]struct {
		extra, message string
		impose, lift   func(*rig) error
	}{
		"quota": {
			message: "limit of 0 reached for VMS quota",
			impose:  func(r *rig) error { return r.SetVMQuota(tenant, 0) },
			lift:    func(r *rig) error { return r.SetVMQuota(tenant, opennebula.Unlimited) },
		},
		"leases": {
			message: "Cannot get IP/MAC lease from virtual network 1",
			impose:  func(r *rig) error { return r.ExhaustLeases(private) },
			lift:    func(r *rig) error { return r.RestoreLeases(private) },
		},
		"password": {
			message: "couldn't be authenticated",
			impose:  func(r *rig) error { return r.SetPassword(tenant, "changed") },
			lift:    func(r *rig) error { return r.SetPassword(tenant, opennebula.TenantPassword) },
		},
		"image": {
			extra:   "DISK=[IMAGE=newer,IMAGE_UNAME=oneadmin]",
			message: "does not own an image with name: newer",
			impose:  func(*rig) error { return nil },
			lift:    func(r *rig) error { _, err := r.AddImage("newer"); return err },
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, opennebula.Options{})
			r.Expect(tc.impose(r)).To(Succeed())
			r.Expect(r.tryCreate(tc.extra)).Error().To(MatchError(ContainSubstring(tc.message)))
			r.Expect(r.CreatedVMs() + r.UsedLeases()).To(BeZero())
			r.Expect(tc.lift(r)).To(Succeed())
			r.Expect(r.tryCreate(tc.extra)).To(Equal(0))
		})
	}
}

func TestQuotaIsFreedOnlyByDone(t *testing.T) {
	r := newRig(t, opennebula.Options{})
	r.Expect(r.SetVMQuota(opennebula.TenantUser, 1)).To(Succeed())
	r.Stall(opennebula.StepEpilog, true)
	r.Expect(r.one.VM(r.create()).TerminateHard()).To(Succeed())
	r.Expect(r.tryCreate("")).Error().To(MatchError(ContainSubstring("quota")))
	r.Stall(opennebula.StepEpilog, false)
	r.create()
}

func TestErrorOutlivesASuccessfulRetry(t *testing.T) {
	r := newRig(t, opennebula.Options{})
	r.Simulator.Fail(opennebula.StepBoot, opennebula.Always)
	id := r.create()
	r.Expect(r.RetryVM(id)).To(Succeed())
	r.Expect(r.vm(id).State).To(Equal("BOOT_FAILURE"))
	r.Simulator.Fail(opennebula.StepBoot, 0)
	r.Expect(r.RetryVM(id)).To(Succeed())
	r.Expect(r.vm(id).State).To(Equal("RUNNING"))
	r.Expect(r.vm(id).UserTemplate.Get("ERROR")).To(ContainSubstring("DEPLOY"))
}

func TestBouncedTerminateLeavesNoTrace(t *testing.T) {
	r := newRig(t, opennebula.Options{})
	id := r.create()
	before := r.vm(id)
	r.BounceTerminates(2)
	for range 2 {
		r.Expect(r.one.VM(id).TerminateHard()).To(Succeed())
		r.Expect(r.vm(id)).To(Equal(before))
	}
	r.Expect(r.one.VM(id).TerminateHard()).To(Succeed())
	r.Expect(r.vm(id).State).To(Equal("DONE"))
}

func TestChangesBehindTheOwnersBack(t *testing.T) {
	r := newRig(t, opennebula.Options{})
	id := r.create()
	for _, step := range []struct {
		change func(int) error
		want   string
	}{
		{r.PowerOffVM, "POWEROFF"}, {r.ResumeVM, "RUNNING"}, {r.LoseVM, "UNKNOWN"}, {r.DestroyVM, "DONE"},
	} {
		r.Expect(step.change(id)).To(Succeed())
		r.Expect(r.vm(id).State).To(Equal(step.want))
	}
	r.Expect(r.UsedLeases()).To(BeZero())
	r.Expect(r.PowerOffVM(id)).To(MatchError(ContainSubstring("wrong state DONE")))
}

func TestKnobsNameWhatIsMissing(t *testing.T) {
	r := newRig(t, opennebula.Options{})
	r.Expect(r.DestroyVM(7)).To(MatchError("there is no VM 7"))
	r.Expect(r.SetPassword("nobody", "x")).To(MatchError(`there is no user "nobody"`))
	r.Expect(r.ExhaustLeases("nowhere")).To(MatchError(`there is no network "nowhere"`))
	r.Expect(r.AddImage(opennebula.TalosImage)).Error().To(MatchError(ContainSubstring("already taken")))
}

func TestAnotherInstallationHasOtherVMsAndAccounts(t *testing.T) {
	r := newRig(t, opennebula.Options{})
	seed := func() string {
		user, err := r.one.User(-1).Info(false)
		r.Expect(err).NotTo(HaveOccurred())
		value, err := user.Template.GetStr("TOKEN_PASSWORD")
		r.Expect(err).NotTo(HaveOccurred())
		return value
	}
	id, firstSeed := r.create(), seed()
	first := r.vm(id)

	r.BecomeAnotherInstallation()
	r.Expect(r.VMs()).To(BeEmpty())
	r.Expect(seed()).NotTo(Equal(firstSeed))
	r.Expect(r.create()).To(Equal(id))

	r.RestoreInstallation()
	r.Expect(r.VMs()).To(ConsistOf(first))
	r.Expect(seed()).To(Equal(firstSeed))
}

func TestRestrictedSettingOfTheBaseMayOnlyBeRepeated(t *testing.T) {
	r := newRig(t, opennebula.Options{})
	const filtered = "NIC=[NETWORK_ID=1,FILTER_IP_SPOOFING=YES]"
	base, err := r.as(opennebula.AdminAuth).Templates().Create("NAME=filtered\nCPU=1\nMEMORY=64\n" + filtered)
	r.Expect(err).NotTo(HaveOccurred())
	r.Expect(r.ShareTemplate(base)).To(Succeed())
	for extra, allowed := range map[string]bool{
		"": true, filtered: true, "NIC=[NETWORK_ID=0,FILTER_IP_SPOOFING=YES]": true,
		"NIC=[NETWORK_ID=1]": false, "NIC=[NETWORK_ID=1,FILTER_IP_SPOOFING=NO]": false, filtered + filtered: false,
	} {
		_, err := r.one.Template(base).Instantiate("node", true, extra, false)
		if allowed {
			r.Expect(err).NotTo(HaveOccurred(), extra)
		} else {
			r.Expect(err).To(MatchError(ContainSubstring("restricted attribute NIC")), extra)
		}
	}
}

func TestTokenExpires(t *testing.T) {
	r := newRig(t, opennebula.Options{})
	token, err := r.one.Client.CallContext(t.Context(), "one.user.login", opennebula.TenantUser, "", 60, -1)
	r.Expect(err).NotTo(HaveOccurred())
	withToken := r.as(opennebula.TenantUser + ":" + token.Body())
	r.Expect(withToken.SystemVersion()).To(Equal(opennebula.Version))
	r.wait(time.Minute)
	r.Expect(withToken.SystemVersion()).Error().To(MatchError(ContainSubstring("couldn't be authenticated")))
}

func TestThousandVMsFromParallelClients(t *testing.T) {
	const clients, each = 8, 125
	r := newRig(t, opennebula.Options{})
	var wg sync.WaitGroup
	for range clients {
		wg.Go(func() {
			for range each {
				if _, err := r.tryCreate(""); err != nil {
					t.Error(err)
				}
			}
		})
	}
	wg.Wait()
	addresses := map[string]bool{}
	for _, vm := range r.VMs() {
		r.Expect(vm.State).To(Equal("RUNNING"))
		addresses[vm.IPs[0]] = true
	}
	r.Expect(addresses).To(HaveLen(clients * each))
	pool, err := r.one.VMs().Info()
	r.Expect(err).NotTo(HaveOccurred())
	r.Expect(pool.VMs).To(HaveLen(clients * each))
}

func TestMalformedRequestIsAFault(t *testing.T) {
	r := newRig(t, opennebula.Options{})
	for _, body := range []string{"", "{}", "<methodCall><params><param><value><int>x</int>"} {
		recorder := httptest.NewRecorder()
		r.ServeHTTP(recorder, httptest.NewRequest(http.MethodPost, "/RPC2", strings.NewReader(body)))
		r.Expect(recorder.Body.String()).To(ContainSubstring("<i4>-503</i4>"))
	}
}
