package guest_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/siderolabs/omni/client/api/omni/specs"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	"github.com/siderolabs/omni/client/pkg/omni/resources/siderolink"

	"github.com/omnebula/omnebula/internal/sandbox/guest"
	"github.com/omnebula/omnebula/internal/sandbox/omni"
	"github.com/omnebula/omnebula/internal/sandbox/omni/omnitest"
)

func TestWrongUserDataIsRefused(t *testing.T) {
	r, other := newRig(t, nil), newRig(t, nil)
	var dialled atomic.Bool
	stranger := httptest.NewUnstartedServer(http.NotFoundHandler())
	stranger.Config.ConnState = func(net.Conn, http.ConnState) { dialled.Store(true) }
	stranger.StartTLS()
	defer stranger.Close()
	revoked, err := r.omni.NewJoinToken(t.Context(), "old")
	must(t, err)
	must(t, r.omni.RevokeJoinToken(t.Context(), revoked))
	joinConfig := func(token string) string {
		config, err := r.omni.JoinConfig(t.Context(), token)
		must(t, err)
		return config + "---\n"
	}
	trust := guest.TrustDocument(r.omni.CA())

	for name, tc := range map[string]struct{ userData, cause string }{
		"empty":         {"", "no user data"},
		"cloud-init":    {"#cloud-config\nruncmd: [true]\n", "not a Talos configuration"},
		"only trust":    {trust, "no SideroLinkConfig"},
		"no trust":      {strings.TrimSuffix(joinConfig(""), "---\n"), "no TrustedRootsConfig in the user data"},
		"another CA":    {joinConfig("") + guest.TrustDocument(other.omni.CA()), "no TrustedRootsConfig in the user data"},
		"unknown token": {joinConfig("guess") + trust, "not valid"},
		"revoked token": {joinConfig(revoked) + trust, "revoked"},
		"another Omni":  {strings.ReplaceAll(string(r.userData), r.omni.Endpoint(), stranger.URL), "not at the sandbox's Omni"},
	} {
		r.fleet.Boot(name, name, []byte(tc.userData))
		r.wantRefusal(name, tc.cause)
	}
	if links := r.links(); len(links) != 0 || dialled.Load() {
		t.Errorf("Links %v; dialled another server: %t", links, dialled.Load())
	}
}

func TestInstalledConfigWithoutTrustLosesOmni(t *testing.T) {
	r := newRig(t, nil)
	r.fleet.Boot("m", "m", r.userData)
	r.awaitGuest("m", joined)
	set := omnitest.NewControlPlane("c")
	r.create(omnitest.NewCluster("c"), set, omnires.NewMachineSetNode("m", set))

	r.wantRefusal("m", "no TrustedRootsConfig in the installed configuration")
	omnitest.Await(t, r.omni.State(), "m", func(s *omnires.MachineStatus) bool { return !s.TypedSpec().Value.Connected })
	if omnitest.Await[*omnires.ClusterBootstrapStatus](t, r.omni.State(), "c").TypedSpec().Value.Bootstrapped {
		t.Error("the cluster was bootstrapped")
	}
}

func TestRejectedConfigIsReportedUntilMended(t *testing.T) {
	r := newRig(t, nil)
	r.fleet.Boot("m", "m", r.userData)
	set, bad := omnitest.NewControlPlane("c"), omnitest.NewPatch("c", "bad", "cluster: {network: {cni: {name: other}}}")
	r.create(omnitest.NewCluster("c"), set, bad, omnitest.NewPatch("c", "trust", guest.TrustDocument(r.omni.CA())), omnires.NewMachineSetNode("m", set))
	omnitest.Await(t, r.omni.State(), "m", func(s *omnires.ClusterMachineStatus) bool {
		spec := s.TypedSpec().Value
		return spec.ConfigApplyStatus == specs.ConfigApplyStatus_FAILED && strings.Contains(spec.LastConfigError, "cni name")
	})
	r.teardown(bad)
	r.awaitGuest("m", func(s guest.Status) bool { return s.Stage == omni.StageRunning && s.ConfigError == "" })
}

func TestRunningMachineRegistersAgainAfterItsLinkIsGone(t *testing.T) {
	r := newRig(t, nil)
	r.fleet.Boot("m", "m", r.userData)
	first := omnitest.Await[*siderolink.Link](t, r.omni.State(), "m")
	r.teardown(first)
	omnitest.Await(t, r.omni.State(), "m", func(l *siderolink.Link) bool { return l.Metadata().Created().After(first.Metadata().Created()) })
}

func TestSecondMachineWithAUUIDGetsAnother(t *testing.T) {
	r := newRig(t, nil)
	r.fleet.Boot("abc", "first", r.userData)
	r.awaitGuest("first", joined)
	r.fleet.Boot("ABC", "second", r.userData)
	r.awaitGuest("second", joined)
	omnitest.Eventually(t, func() error {
		if links := r.links(); len(links) != 2 || slices.Contains(links, "ABC") {
			return fmt.Errorf("links: %v", links)
		}
		return nil
	})
	omnitest.Await(t, r.omni.State(), "abc", func(s *omnires.MachineStatus) bool { return s.TypedSpec().Value.Network.Hostname == "first" })
}
