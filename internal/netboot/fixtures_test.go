package netboot_test

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"html/template"
	"math/big"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	. "github.com/onsi/gomega"
	"github.com/siderolabs/talos/pkg/machinery/config/config"
	"github.com/siderolabs/talos/pkg/machinery/config/configloader"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/netboot"
	"github.com/omnebula/omnebula/internal/progress"
)

const (
	token   = "s3cr3t"
	joinURL = "https://omni.example:8090?jointoken=" + token
)

func joinData(apiURL, ca string) []byte {
	data := fmt.Sprintf(`apiVersion: v1alpha1
kind: SideroLinkConfig
apiUrl: %q
---
apiVersion: v1alpha1
kind: EventSinkConfig
endpoint: '[fdae:41e4:649b:9303::1]:8091'
---
apiVersion: v1alpha1
kind: KmsgLogConfig
name: omni-kmsg
url: tcp://[fdae:41e4:649b:9303::1]:8092
`, apiURL)
	if ca != "" {
		data += fmt.Sprintf("---\napiVersion: v1alpha1\nkind: TrustedRootsConfig\nname: ca\ncertificates: %q\n", ca)
	}
	return []byte(data)
}

func talosInput() netboot.Input {
	return netboot.Input{
		Boot:           infrav1.OpenCHAMIBoot{Talos: &infrav1.TalosImage{FactoryURL: "http://mirror.example/"}},
		ClusterVersion: "v1.12.6", Data: joinData(joinURL, ""),
	}
}

func ellipticKey(t *testing.T) crypto.Signer {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return key
}

func newCA(t *testing.T, key crypto.Signer, name string) string {
	ca := &x509.Certificate{SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: name}, IsCA: true, BasicConstraintsValid: true}
	der, err := x509.CreateCertificate(rand.Reader, ca, ca, key.Public(), key)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}

// bootServiceScript escapes by the same means as boot-service.
var bootServiceScript = template.Must(template.New("").Parse(`#!ipxe
# Configuration: ours

echo Starting boot
dhcp
set kernel {{.Kernel}}
{{if .Initrd}}set initrd {{.Initrd}}{{end}}
set params {{.Params}} BOOTIF=01-02-00-00-00-00-01
kernel ${kernel} ${params}
{{if .Initrd}}initrd ${initrd}{{end}}
boot
`))

func serve(t *testing.T, entry netboot.Entry, bss bool) string {
	if bss {
		return "#!ipxe\nkernel --name kernel " + entry.Kernel + " initrd=initrd " + entry.Params +
			" omnebula.owner=omnebula/v1/0 xname=x1000c0s0b0n0 nid=1 ds=nocloud-net;s=10.0.0.1/ || goto boot_retry\ninitrd --name initrd " + entry.Initrd +
			" || goto boot_retry\nboot || goto boot_retry\n:boot_retry\nsleep 30\nchain http://bss.example/bootscript?retry=1\n"
	}
	var script strings.Builder
	NewWithT(t).Expect(bootServiceScript.Execute(&script, entry)).To(Succeed())
	return script.String()
}

// asTalosReads returns the join URL and the trusted certificates that Talos gets from a command line.
func asTalosReads(g Gomega, args []string) (apiURL, trusted string) {
	for _, arg := range args {
		switch key, value, _ := strings.Cut(arg, "="); key {
		case "siderolink.api":
			apiURL = value
		case "talos.config.inline":
			frame, err := base64.StdEncoding.DecodeString(value)
			g.Expect(err).NotTo(HaveOccurred())
			decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
			g.Expect(err).NotTo(HaveOccurred())
			text, err := decoder.DecodeAll(frame, nil)
			g.Expect(err).NotTo(HaveOccurred())
			loaded, err := configloader.NewFromBytes(text)
			g.Expect(err).NotTo(HaveOccurred())
			for _, document := range loaded.Documents() {
				switch document := document.(type) {
				case config.SideroLinkConfig:
					apiURL = document.APIUrl().String()
				case config.TrustedRootsConfig:
					trusted += normalPEM(strings.Join(document.ExtraTrustedRootCertificates(), ""))
				}
			}
		}
	}
	return apiURL, trusted
}

func normalPEM(text string) (normal string) {
	for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
		normal += string(pem.EncodeToMemory(block))
	}
	return normal
}

// verdict is "Reason: message", or "" for no error.
func verdict(g Gomega, err error) string {
	if err == nil {
		return ""
	}
	wait := progress.AsWait(err)
	g.Expect(wait).To(HaveOccurred(), "%v is no wait", err)
	g.Expect(wait.Message).NotTo(ContainSubstring(token))
	return wait.Reason + ": " + wait.Message
}
