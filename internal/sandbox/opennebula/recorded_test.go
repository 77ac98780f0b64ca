package opennebula

import (
	"encoding/xml"
	"errors"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/OpenNebula/one/src/oca/go/src/goca"
	gocaerrors "github.com/OpenNebula/one/src/oca/go/src/goca/errors"
)

const (
	small      = "CPU=0.1\nMEMORY=64\n"
	withDevice = small + "DISK=[IMAGE_ID=0]\nNIC=[NETWORK_ID=1]\n"
)

// TestRecordedExchanges retraces the recorded session, so that even IDs and addresses must match.
func TestRecordedExchanges(t *testing.T) {
	r := newReplay(t)
	r.play("auth", "user.info of self (-1)")
	for _, chapter := range []func(*replay){
		replayImages, replayFirstVMs, replayFailures, replayRestingStates, replayLeases, replayRouters,
		replayGroups, replayQuotas, replayLastVMs,
	} {
		chapter(r)
	}
	for file, exchanges := range r.unplayed {
		for _, e := range exchanges {
			t.Errorf("%s: %s was not played", file, e.Case)
		}
	}
}

func replayImages(r *replay) {
	r.Stall(StepImageCopy, true)
	r.play("image", "info straight after allocate")
	r.Stall(StepImageCopy, false)
	r.play("image", "info, missing")

	r.Stall(StepImageCopy, true)
	r.setUp(TenantUser, "one.image.allocate", "NAME=slow\nPATH=/var/srv/x", 1)
	r.play("image", "delete while being copied")
	r.setUp(TenantUser, "one.vm.action", "terminate-hard", 0)
	r.Stall(StepImageCopy, false)
	r.play("image", "delete")

	r.Fail(StepImageCopy, 1)
	r.setUp(TenantUser, "one.image.allocate", "NAME=bad\nPATH=/var/srv/x", 1)
	r.play("image", "info after failed copy")
}

func replayFirstVMs(r *replay) {
	r.play("template", "instantiate, another user's template")
	r.play("vm", "allocate, bad SCHED_REQUIREMENTS is accepted")
	for id := 3; id <= 6; id++ {
		r.setUp(TenantUser, "one.vm.action", "terminate-hard", id)
	}
	r.play("vm", "updateconf on HOLD")
	r.play("pool", "vmpool.infoset, ids of another user")
	r.play("lock", "vm.unlock")
	r.play("vm", "terminate-hard, HOLD")
}

// startVM creates a VM on hold and releases it.
func (r *replay) startVM(id int, attributes string) {
	r.t.Helper()
	r.cloud.vms.nextID = id
	r.setUp(TenantUser, "one.vm.allocate", attributes, true)
	r.setUp(TenantUser, "one.vm.action", "release", id)
}

func (r *replay) wantState(id int, want string) {
	r.t.Helper()
	if v, _ := r.VM(id); v.State != want {
		r.t.Fatalf("VM %d is %s, want %s", id, v.State, want)
	}
}

func replayFailures(r *replay) {
	r.Fail(StepBoot, 1)
	r.startVM(8, "NAME=bootfail\n"+withDevice)
	r.play("state", "terminate-hard in BOOT_FAILURE")
	r.startVM(9, withDevice)
	r.play("state", "terminate (soft), RUNNING")

	r.Fail(StepProlog, 1)
	r.startVM(10, withDevice)
	r.wantState(10, "PROLOG_FAILURE")
	r.play("state", "terminate-hard in PROLOG_FAILURE")

	for _, step := range []Step{StepProlog, StepBoot, StepEpilog} {
		r.Stall(step, true)
	}
	r.startVM(11, withDevice)
	r.play("state", "terminate-hard in PROLOG")
	r.Stall(StepProlog, false)
	r.play("state", "terminate-hard in BOOT")
	r.Stall(StepBoot, false)
	r.BounceTerminates(1)
	r.play("state", "terminate-hard in RUNNING, hypervisor fails to destroy")
	r.wantState(11, "RUNNING")
	r.setUp(TenantUser, "one.vm.action", "terminate-hard", 11)
	r.play("state", "terminate-hard in EPILOG")
	r.Fail(StepEpilog, 1)
	r.Stall(StepEpilog, false)
	r.wantState(11, "EPILOG_FAILURE")
	r.play("state", "terminate-hard in EPILOG_FAILURE")
	for id := 8; id <= 11; id++ {
		r.wantState(id, "DONE")
	}
}

func replayRestingStates(r *replay) {
	for i, rest := range []struct{ action, state string }{
		{"poweroff", "POWEROFF"}, {"suspend", "SUSPENDED"}, {"stop", "STOPPED"}, {"undeploy", "UNDEPLOYED"},
	} {
		id := 12 + i
		r.startVM(id, withDevice)
		r.setUp(TenantUser, "one.vm.action", rest.action, id)
		r.wantState(id, rest.state)
		r.play("state", "terminate-hard in "+rest.state)
		r.wantState(id, "DONE")
	}
	r.cloud.vms.nextID, r.cloud.options.ScheduleDelay = 7, time.Hour
	r.setUp(TenantUser, "one.vm.allocate", "NAME=unschedulable\nSCHED_REQUIREMENTS=\"ID=77\"\n"+small, false)
	r.play("state", "terminate-hard in PENDING")
	r.cloud.vms.nextID, r.cloud.options.ScheduleDelay = 16, 0
}

func replayLeases(r *replay) {
	r.play("network", "vn.info with one lease")
	r.cloud.networks.byID[0].ranges[0].next = 1
	r.play("network", "vn.info, missing")
}

func replayRouters(r *replay) {
	c := r.cloud
	c.userNamed(TenantUser).cannotCreate[routerKind.tag] = true
	r.play("vrouter", "allocate as a plain member of the users group")
	clear(c.userNamed(TenantUser).cannotCreate)

	c.templates.nextID, c.vms.nextID, c.networks.byID[1].ranges[0].next = 3, 90, 10
	r.setUp(TenantUser, "one.template.allocate", "NAME=router\nVROUTER=YES\nDISK=[IMAGE_ID=0]\n"+small)
	r.setUp(TenantUser, "one.template.allocate", "NAME=no-router\n"+small)
	r.play("vrouter", "info after instantiate")
	const randomlyChosen = "02:00:60:98:9f:82"
	first := c.vms.byID[90].attributes
	first.Vector("NIC")["MAC"], first.Vector("CONTEXT")["ETH0_MAC"] = randomlyChosen, randomlyChosen
	r.setUp(TenantUser, "one.vrouter.delete", 1)
	r.play("vrouter", "delete, missing")
	r.wantState(91, "DONE")
	r.wantState(92, "DONE")

	c.vms.nextID = 200
	r.setUp(TenantUser, "one.vrouter.allocate", "NAME=x\nNIC=[NETWORK_ID=0,FLOATING_IP=YES,IP=192.0.2.30]\nNIC=[NETWORK_ID=3]")
	before := r.UsedLeases()
	r.play("vrouter", "instantiate more VMs than there are leases")
	if after := r.UsedLeases(); after != before {
		r.t.Errorf("a failed instantiate left %d leases, want %d", after, before)
	}
}

func replayGroups(r *replay) {
	r.cloud.vms.nextID = 93
	r.play("vmgroup", "vm.allocate, unknown role")
	for range 2 {
		r.setUp(TenantUser, "one.vm.allocate", small+"VMGROUP=[VMGROUP_ID=0,ROLE=cp]", false)
	}
	r.wantState(94, "RUNNING")
	r.wantState(95, "PENDING")
	r.play("vmgroup", "delete, missing")

	r.play("secgroup", "delete while used")
	r.setUp(TenantUser, "one.vm.action", "terminate-hard", 96)
	r.play("secgroup", "delete")
	r.play("document", "delete")
}

func replayQuotas(r *replay) {
	r.cloud.userNamed(OtherUser).limits = map[counter]int{
		{vmSection, 0, "VMS"}: 1, {vmSection, 0, "MEMORY"}: 256, {vmSection, 0, "CPU"}: 2,
		{"NETWORK", 1, "LEASES"}: 0, {"DATASTORE", 1, "IMAGES"}: 1,
	}
	r.play("quota", "vm.allocate over lease quota")
	r.setUp(OtherUser, "one.vm.allocate", small, true)
	r.cloud.templates.nextID = 5
	r.setUp(OtherUser, "one.template.allocate", "NAME=q\n"+small)
	r.play("quota", "user.info with quotas")
}

func replayLastVMs(r *replay) {
	private := r.cloud.networks.byID[1].ranges[0]
	r.cloud.vms.nextID, private.next = 98, 16
	r.play("vm", "allocate, template in XML form, on hold")
	r.setUp(TenantUser, "one.vm.action", "release", 98)
	r.play("vm", "info after that: OS and its UUID are gone")

	r.setUp(TenantUser, "one.template.allocate", "NAME=plain\n"+small)
	r.play("template", "instantiate, extra template in XML form")

	r.cloud.vms.nextID = 108
	r.setUp(TenantUser, "one.vm.allocate", "NAME=u\nSCHED_REQUIREMENTS=\"ID=77\"\n"+small, false)
	r.play("state", "info, PENDING with SCHED_MESSAGE: no matching host")

	r.cloud.vms.nextID, private.next = 111, 20
	r.setUp(TenantUser, "one.vm.allocate", "NAME=p\nLABELS=\"capi/c1,uid-0\"\nCUSTOM=1\n"+withDevice, true)
	r.play("pool", "vmpool.info of one id: LABELS kept, other user attributes dropped")
}

type quotingOutcome struct {
	User    string `json:"user_template" xml:"USER_TEMPLATE>U"`
	Context string `json:"context" xml:"TEMPLATE>CONTEXT>V"`
	Code    int    `json:"code" xml:"-"`
	Error   string `json:"error" xml:"-"`
}

func TestRecordedQuoting(t *testing.T) {
	server := httptest.NewServer(New(Options{}))
	defer server.Close()
	client := goca.NewDefaultClient(goca.OneConfig{Endpoint: server.URL, Token: TenantAuth})

	type recording struct {
		Form, Value, Sent string
		quotingOutcome
	}
	for _, want := range readLines[recording](t, "testdata/quoting.jsonl") {
		if got := allocateAndRead(t, client, want.Sent); got != want.quotingOutcome {
			t.Errorf("%q in %s form:\n got %#v\nwant %#v", want.Value, want.Form, got, want.quotingOutcome)
		}
	}
}

func allocateAndRead(t *testing.T, client *goca.Client, source string) (got quotingOutcome) {
	t.Helper()
	created, err := client.CallContext(t.Context(), "one.vm.allocate", source, true)
	if refused, ok := errors.AsType[*gocaerrors.ResponseError](err); ok {
		return quotingOutcome{Code: int(refused.Code), Error: refused.Msg}
	} else if err != nil {
		t.Fatal(err)
	}
	info, err := client.CallContext(t.Context(), "one.vm.info", created.BodyInt())
	if err != nil {
		t.Fatal(err)
	}
	if err := xml.Unmarshal([]byte(info.Body()), &got); err != nil {
		t.Fatal(err)
	}
	return got
}
