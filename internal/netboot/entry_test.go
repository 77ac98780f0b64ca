package netboot_test

import (
	"bytes"
	cryptorand "crypto/rand"
	"crypto/rsa"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/imagefactory"
	"github.com/omnebula/omnebula/internal/netboot"
)

func TestTalosEntry(t *testing.T) {
	g, in := NewWithT(t), talosInput()
	in.NodeArch, in.Boot.Talos.Architecture, in.Boot.KernelArgs = "ARM", "amd64", []string{"console=ttyS0,115200"}
	entry, err := netboot.Build(in)
	g.Expect(err).NotTo(HaveOccurred())
	folder := "http://mirror.example/image/" + imagefactory.Schematic{}.ID() + "/v1.12.6/"
	g.Expect(entry).To(And(
		HaveField("Kernel", folder+"kernel-arm64"), HaveField("Initrd", folder+"initramfs-arm64.xz"), HaveField("TalosVersion", "v1.12.6")))
	g.Expect(strings.Fields(entry.Params)).To(ContainElements(
		"talos.platform=metal", "slab_nomerge=", "pti=on", "initrd=initramfs-arm64.xz", "siderolink.api="+joinURL,
		"talos.events.sink=[fdae:41e4:649b:9303::1]:8091", "talos.logging.kernel=tcp://[fdae:41e4:649b:9303::1]:8092", "console=ttyS0,115200"))

	in.Data = append([]byte("\uFEFF# saved elsewhere\r\n---\r\n"), bytes.ReplaceAll(append(in.Data, "---\n"...), []byte("\n"), []byte("\r\n"))...)
	g.Expect(netboot.Build(in)).To(Equal(entry))
}

func TestAnotherSystemGetsNothingOfTheBootstrapData(t *testing.T) {
	in := talosInput()
	in.Boot = infrav1.OpenCHAMIBoot{Kernel: "http://s/vmlinuz", Initrd: "http://s/img", KernelArgs: []string{"ro", "ip=dhcp"}}
	NewWithT(t).Expect(netboot.Build(in)).To(Equal(netboot.Entry{Kernel: "http://s/vmlinuz", Initrd: "http://s/img", Params: "ro ip=dhcp"}))
}

func TestRefusals(t *testing.T) {
	args := func(args ...string) func(*netboot.Input) {
		return func(in *netboot.Input) { in.Boot.KernelArgs = args }
	}
	data := func(data string) func(*netboot.Input) { return func(in *netboot.Input) { in.Data = []byte(data) } }
	for why, test := range map[string]struct {
		change func(*netboot.Input)
		want   string
	}{
		"nothing to boot":      {func(in *netboot.Input) { in.Boot.Talos = nil }, "BootInvalid: set one of"},
		"no version":           {func(in *netboot.Input) { in.ClusterVersion = "" }, "TalosVersionUnknown: "},
		"too new":              {func(in *netboot.Input) { in.Boot.Talos.Version = "1.12.10" }, "ImageTooNew: Talos v1.12.10"},
		"an ampersand":         {args("x=" + token + "&b"), "BootScriptEscaped: .* & in the kernel argument x "},
		"a plus in a URL":      {func(in *netboot.Input) { in.Boot = infrav1.OpenCHAMIBoot{Kernel: "http://s/k+1"} }, `BootScriptEscaped: .* \+ in the kernel's URL`},
		"another Omni":         {args("siderolink.api=" + joinURL), "BootInvalid: .*set by the provider"},
		"a wipe at every boot": {args("talos.experimental.wipe=system"), "BootInvalid: .*erase the node"},
		"a wipe in disguise":   {args("talos.experimental.wipe${unset}=system"), "BootInvalid: .*would change on its way"},
		"an open quote":        {args(`a="b`), "BootInvalid: .*open quote"},
		"a mark of one's own":  {args("omnebula.owner=x"), "BootInvalid: .*set by the provider"},
		"two configurations": {func(in *netboot.Input) {
			in.Data, in.Boot.TrustURL = joinData(joinURL+"&grpc_tunnel=true", ""), "http://s/ca.yaml"
		}, "BootScriptEscaped: .*beside boot.trustURL"},
		"a second command":    {args("a=1\nchain x"), "BootInvalid: .*one word"},
		"an operator":         {args("||"), "BootInvalid: .*one word"},
		"a comment":           {args("#a"), "BootInvalid: .*one word"},
		"a continued line":    {args(`a=\`), "BootInvalid: .*one word"},
		"BSS cuts initrd":     {func(in *netboot.Input) { in.BSS, in.Boot.KernelArgs = true, []string{"retain_initrd"} }, "BootInvalid: BSS cuts"},
		"too long":            {args("a="+strings.Repeat("a", 1000), "b="+strings.Repeat("b", 1000)), "KernelArgsTooLong: .*2047; shorten"},
		"no data":             {data(""), "BootInvalid: .*not Omni's join"},
		"cloud-init":          {data("#cloud-config\nruncmd: [" + token + "]"), "BootInvalid: .*not Omni's join"},
		"broken YAML":         {data("kind: [" + token), "BootInvalid: .*not Omni's join"},
		"a machine's secrets": {data(string(joinData(joinURL, "")) + "---\nmachine: {token: " + token + "}"), "BootInvalid: .*not Omni's join"},
		"a CA that is none":   {data(string(joinData(joinURL, token))), "BootInvalid: .*no certificate"},
		"endless data":        {data(strings.Repeat("[", 1<<20)), "BootInvalid: .*256 KiB"},
	} {
		g, in := NewWithT(t), talosInput()
		test.change(&in)
		_, err := netboot.Build(in)
		g.Expect(verdict(g, err)).To(MatchRegexp("^"+test.want), why)
	}
}

func TestLongCAGoesByURL(t *testing.T) {
	g, in := NewWithT(t), talosInput()
	key, err := rsa.GenerateKey(cryptorand.Reader, 2048)
	g.Expect(err).NotTo(HaveOccurred())
	ca := newCA(t, key, "Site CA")
	in.Data, in.BSS = joinData(joinURL, ca), true
	entry, err := netboot.Build(in)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(netboot.Verify(serve(t, entry, true), entry)).To(Succeed())

	in.Data = joinData(joinURL, ca+newCA(t, key, "Another site's CA")+newCA(t, ellipticKey(t), "A third"))
	_, err = netboot.Build(in)
	g.Expect(verdict(g, err)).To(MatchRegexp("^KernelArgsTooLong: .*boot.trustURL"))
	in.Boot.TrustURL = "http://mirror.example/ca.yaml"
	g.Expect(netboot.Build(in)).To(HaveField("Params", HaveSuffix(" talos.config=http://mirror.example/ca.yaml")))
}

func TestCAReachesTheDiskAndTheTokenNoFactory(t *testing.T) {
	g, in, ca := NewWithT(t), talosInput(), newCA(t, ellipticKey(t), "Site CA")
	in.Data = joinData(joinURL+"&grpc_tunnel=true", ca)
	image, err := netboot.Image(in)
	g.Expect(err).NotTo(HaveOccurred())
	apiURL, trusted := asTalosReads(g, image.Schematic.KernelArgs)
	g.Expect([]string{apiURL, trusted}).To(Equal([]string{"", ca}))
	g.Expect(netboot.Build(in)).To(HaveField("Kernel", image.KernelURL()))
}

func TestBSSGetsTheJoinURLAsTheArgumentThatReachesTheDisk(t *testing.T) {
	const tunnelled = joinURL + "&grpc_tunnel=true"
	in := talosInput()
	in.Data, in.BSS = joinData(tunnelled, ""), true
	NewWithT(t).Expect(netboot.Build(in)).To(HaveField("Params", ContainSubstring(" siderolink.api="+tunnelled+" ")))
}

func TestCheckNeedsNoData(t *testing.T) {
	g, in := NewWithT(t), talosInput()
	in.Data = nil
	g.Expect(netboot.Check(in)).To(Succeed())
	in.Boot.KernelArgs = []string{"a=b+c"}
	g.Expect(verdict(g, netboot.Check(in))).To(HavePrefix("BootScriptEscaped"))
}

func TestRegister(t *testing.T) {
	g, in := NewWithT(t), talosInput()
	factory := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusCreated) }))
	mirror := httptest.NewServer(http.NotFoundHandler())
	defer factory.Close()
	register := func(server *httptest.Server) string {
		in.Boot.Talos.FactoryURL = server.URL
		return verdict(g, netboot.Register(t.Context(), server.Client(), in))
	}
	in.Data, in.Boot.Talos.Extensions = joinData(joinURL, newCA(t, ellipticKey(t), "Site CA")), []string{"siderolabs/a"}
	g.Expect(register(factory)).To(BeEmpty())
	g.Expect(register(mirror)).To(MatchRegexp("^BootImageUnavailable: .*404.*boot.trustURL"))
	in.Boot.TrustURL = mirror.URL + "/ca.yaml"
	g.Expect(register(mirror)).To(BeEmpty())
	mirror.Close()
	g.Expect(register(mirror)).To(HavePrefix("BootImageUnavailable: "))
	in.Boot.Talos.Extensions = nil
	g.Expect(register(mirror)).To(BeEmpty(), "every factory knows the empty schematic")
}

// Whatever the token and the CA, Talos reads both back from what either service serves, and gets no key.
func TestJoinDataSurvivesTheBootService(t *testing.T) {
	const alphabet = "abcXYZ019+&~>'=/-_"
	const key = "-----BEGIN PRIVATE KEY-----\nc2VjcmV0\n-----END PRIVATE KEY-----\n"
	signer := ellipticKey(t)
	for seed := range uint64(300) {
		g, random, in := NewWithT(t), rand.New(rand.NewPCG(seed, 0)), talosInput()
		apiURL, ca := joinURL, newCA(t, signer, strings.Repeat("n", 1+random.IntN(60)))
		for range random.IntN(20) {
			apiURL += string(alphabet[random.IntN(len(alphabet))])
		}
		in.Data, in.BSS = joinData(apiURL, key+ca), random.IntN(4) == 0

		entry, err := netboot.Build(in)
		g.Expect(err).NotTo(HaveOccurred(), "seed %d", seed)
		g.Expect(netboot.Build(in)).To(Equal(entry), "seed %d", seed)
		served := serve(t, entry, in.BSS)
		g.Expect(netboot.Verify(served, entry)).To(Succeed(), "seed %d", seed)
		script, err := netboot.Parse(served)
		g.Expect(err).NotTo(HaveOccurred())
		gotURL, trusted := asTalosReads(g, script.Args)
		g.Expect([]string{gotURL, trusted}).To(Equal([]string{apiURL, ca}), "seed %d", seed)

		// One changed byte of the entry never passes.
		start := strings.Index(served, entry.Params)
		changed := []byte(served)
		changed[start+random.IntN(len(entry.Params))] = '^'
		g.Expect(verdict(g, netboot.Verify(string(changed), entry))).NotTo(BeEmpty(), "seed %d", seed)
	}
}
