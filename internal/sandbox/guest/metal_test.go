package guest_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"

	"github.com/omnebula/omnebula/internal/sandbox/factory"
	"github.com/omnebula/omnebula/internal/sandbox/guest"
	"github.com/omnebula/omnebula/internal/sandbox/omni"
	"github.com/omnebula/omnebula/internal/sandbox/omni/omnitest"
	"github.com/omnebula/omnebula/internal/sandbox/openchami"
	"github.com/omnebula/omnebula/internal/sandbox/openchami/openchamitest"
)

const xname = "x1000c0s0b0n0"

// metalRig has one node. Its entry boots a Talos that joins Omni, until a test changes the fields.
type metalRig struct {
	*rig
	site                 *openchami.Server
	stack                openchami.Stack
	factoryURL           string
	kernel, initrd       string
	platform, api, trust string
}

func newMetalRig(t *testing.T, stack openchami.Stack) *metalRig {
	t.Parallel()
	images := httptest.NewServer(factory.New())
	t.Cleanup(images.Close)
	site := openchamitest.Start(t, openchami.Options{Nodes: openchami.Inventory(1), Stack: stack})
	r := &metalRig{rig: newRig(t, nil, guest.OpenCHAMI(site, images.URL)), site: site, stack: stack, factoryURL: images.URL}
	token, err := r.omni.NewJoinToken(t.Context(), "metal")
	must(t, err)
	r.platform, r.api = "talos.platform=metal", "siderolink.api="+r.omni.Endpoint()+"?jointoken="+token
	r.trust = inline(t, guest.TrustDocument(r.omni.CA()))
	r.useSchematic("customization: {}\n")
	return r
}

// inline packs documents into an argument. boot-service would escape a plus sign, so a comment is varied until there is none.
func inline(t *testing.T, documents string) string {
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithNoEntropyCompression(true))
	must(t, err)
	for salt := range 1 << 16 {
		packed := base64.StdEncoding.EncodeToString(encoder.EncodeAll(fmt.Appendf(nil, "%s# %x\n", documents, salt), nil))
		if !strings.Contains(packed, "+") {
			return "talos.config.inline=" + packed
		}
	}
	t.Fatal("every encoding has a plus sign")
	return ""
}

func (r *metalRig) send(method, url, body string) (answer struct{ ID string }) {
	r.Helper()
	request, err := http.NewRequestWithContext(r.Context(), method, url, strings.NewReader(body))
	must(r, err)
	request.Header.Set("Authorization", "Bearer "+r.site.Token())
	response, err := r.site.Client().Do(request)
	must(r, err)
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode >= http.StatusMultipleChoices {
		r.Fatalf("%s %s: %s", method, url, response.Status)
	}
	_ = json.NewDecoder(response.Body).Decode(&answer) // Most answers have no ID.
	return answer
}

func (r *metalRig) useSchematic(schematic string) {
	base := r.factoryURL + "/image/" + r.send("POST", r.factoryURL+"/schematics", schematic).ID + "/v" + guest.DefaultTalosVersion
	r.kernel, r.initrd = base+"/kernel-amd64", base+"/initramfs-amd64.xz"
}

func (r *metalRig) writeEntry(moreArgs ...string) {
	params := strings.Join(append([]string{r.platform, r.api, r.trust}, moreArgs...), " ")
	entry := fmt.Sprintf(`{"hosts":[%q],"kernel":%q,"initrd":%q,"params":%q}`, xname, r.kernel, r.initrd, params)
	if r.stack == openchami.BSS {
		r.send("PUT", r.site.URL()+openchami.BSSPath+"/bootparameters", entry)
		return
	}
	r.deleteEntry()
	r.send("POST", r.site.URL()+openchami.BootServicePath+"/bootconfigurations", `{"metadata":{"name":"ours"},"spec":`+entry+`}`)
}

func (r *metalRig) deleteEntry() {
	for _, entry := range r.site.BootEntries() {
		if entry.Name == "ours" {
			r.send("DELETE", r.site.URL()+openchami.BootServicePath+"/bootconfigurations/"+entry.UID, "")
		}
	}
}

func (r *metalRig) powerCycle() {
	r.site.SetPower(xname, false)
	r.site.SetPower(xname, true)
}

func (r *metalRig) awaitTalos(stage omni.Stage, from, installed string) {
	r.Helper()
	r.awaitGuest(xname, func(s guest.Status) bool {
		return s.Joined && s.Stage == stage && s.BootedFrom == from && s.Installed == installed
	})
}

func (r *metalRig) awaitRefusal(cause string) {
	r.Helper()
	r.awaitGuest(xname, func(s guest.Status) bool { return !s.Joined && strings.Contains(s.Refusal, cause) })
}

func (r *metalRig) awaitConnected(connected bool) *omnires.MachineStatus {
	r.Helper()
	return omnitest.Await(r, r.omni.State(), r.site.Host(xname).UUID, func(s *omnires.MachineStatus) bool { return s.TypedSpec().Value.Connected == connected })
}

// install makes the node a cluster, with an entry that sends it on to its disk.
func (r *metalRig) install() {
	r.writeEntry()
	r.powerCycle()
	r.awaitTalos(omni.StageMaintenance, "network", "")
	talos := r.kernel
	r.kernel = "http://nothing.invalid/"
	r.writeEntry()
	r.kernel = talos
	set := omnitest.NewControlPlane("c")
	r.create(omnitest.NewCluster("c"), set, omnitest.NewPatch("c", "trust", guest.TrustDocument(r.omni.CA())), omnires.NewMachineSetNode(r.site.Host(xname).UUID, set))
	r.awaitTalos(omni.StageRunning, "disk", guest.DefaultTalosVersion)
}

func TestNodeBootsOnlyWhatItsScriptSays(t *testing.T) {
	for cause, spoil := range map[string]func(*metalRig){
		"the boot script halts":           func(r *metalRig) { r.site.SetBootNIC(xname, 0) },
		"404 Not Found":                   func(r *metalRig) { r.kernel = r.factoryURL + "/image/unknown/v1.12.6/kernel-amd64" },
		"not on the sandbox's network":    func(r *metalRig) { r.kernel = "http://elsewhere.invalid/kernel-amd64" },
		"no Talos kernel for amd64":       func(r *metalRig) { r.kernel = strings.Replace(r.kernel, "amd64", "arm64", 1) },
		"the kernel panics":               func(r *metalRig) { r.initrd = "" },
		"lack talos.platform":             func(r *metalRig) { r.platform = "" },
		"have no siderolink.api":          func(r *metalRig) { r.api = "" },
		"no TrustedRootsConfig":           func(r *metalRig) { r.trust = "" },
		"talos.config.inline is unusable": func(r *metalRig) { r.trust = "talos.config.inline=KLUv+/A=" },
		"join token is not valid":         func(r *metalRig) { r.api = strings.Replace(r.api, "?", "?grpc_tunnel=true&", 1) },
	} {
		t.Run(cause, func(t *testing.T) {
			r := newMetalRig(t, openchami.BootService)
			spoil(r)
			r.writeEntry()
			r.powerCycle()
			r.awaitRefusal(cause)
			if links := r.links(); len(links) != 0 {
				t.Errorf("Links: %v", links)
			}
		})
	}
}

func TestBSSScriptRetriesUntilTheEntryIsRight(t *testing.T) {
	r := newMetalRig(t, openchami.BSS)
	talos := r.kernel
	r.kernel = "http://nothing.invalid/"
	r.writeEntry()
	r.powerCycle()
	r.awaitRefusal("asks for itself again")
	r.kernel = talos
	r.writeEntry()
	links := r.awaitConnected(true).TypedSpec().Value.GetNetwork().GetNetworkLinks()
	if nics := r.site.Host(xname).NICs; len(links) != 2 || links[0].HardwareAddress != nics[0].MAC || links[1].HardwareAddress != nics[1].MAC {
		t.Errorf("Omni sees %v, want %v", links, nics)
	}
	r.site.SetPower(xname, false)
	r.awaitConnected(false)
}

func TestInstallationOutlastsPowerCyclesAndHangs(t *testing.T) {
	r := newMetalRig(t, openchami.BootService)
	r.install()
	must(t, r.fleet.SetHung(xname, true))
	r.awaitConnected(false)
	r.powerCycle()
	r.awaitConnected(true)
	r.awaitTalos(omni.StageRunning, "disk", guest.DefaultTalosVersion)

	r.deleteEntry()
	r.powerCycle()
	r.awaitRefusal("the site's own system")

	r.writeEntry("talos.halt_if_installed=1")
	r.powerCycle()
	r.awaitRefusal("talos.halt_if_installed halts")

	r.writeEntry()
	r.powerCycle()
	r.awaitTalos(omni.StageRunning, "network", guest.DefaultTalosVersion)

	r.writeEntry("talos.experimental.wipe=system")
	r.powerCycle()
	r.awaitGuest(xname, func(s guest.Status) bool { return s.Installed == "" })
}

func TestWipeTakesAnInlineCAWithIt(t *testing.T) {
	r := newMetalRig(t, openchami.BootService)
	r.install()
	r.teardown(omnitest.NewCluster("c"))
	r.awaitRefusal("no TrustedRootsConfig in the kernel arguments")
	r.writeEntry()
	r.powerCycle()
	r.awaitTalos(omni.StageMaintenance, "network", guest.DefaultTalosVersion)
}

func TestWipeLeavesTalosWithItsSchematicsArguments(t *testing.T) {
	r := newMetalRig(t, openchami.BootService)
	r.useSchematic(fmt.Sprintf("customization:\n    extraKernelArgs:\n        - %s\n", r.trust))
	r.install()
	r.teardown(omnitest.NewCluster("c"))
	r.awaitTalos(omni.StageMaintenance, "disk", guest.DefaultTalosVersion)
}
