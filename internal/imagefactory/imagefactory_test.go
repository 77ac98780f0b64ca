package imagefactory_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/imagefactory"
)

const plain = "376567988ad370138ad8b2698212367b8edcb69b5fd68c80be1f2ec7d603b4ba"

// The IDs are those that the real factory gives.
func TestSchematicIDs(t *testing.T) {
	g := NewWithT(t)
	for id, schematic := range map[string]imagefactory.Schematic{
		plain: {Extensions: []string{}},
		"9cba8e32753f91a16c1837ab8abf356af021706ef284aef07380780177d9a06c": {KernelArgs: []string{"noapic", "nolapic"}},
		"ce4c980550dd2ab1b17bbf2b08801c7eb59418eafe8f279833297925d67c7515": {Extensions: []string{"siderolabs/qemu-guest-agent"}},
	} {
		g.Expect(schematic.ID()).To(Equal(id))
	}
	g.Expect(imagefactory.Schematic{Extensions: []string{"x/b", "x/a", "x/b"}}.ID()).To(Equal(imagefactory.Schematic{Extensions: []string{"x/a", "x/b"}}.ID()))
}

func TestURLs(t *testing.T) {
	g := NewWithT(t)
	image := imagefactory.Image{Factory: "https://mirror.example/talos/", Version: "1.13.0-rc.1"}
	folder := "https://mirror.example/talos/image/" + plain + "/v1.13.0-rc.1/"
	g.Expect(image.DiskURL()).To(Equal(folder + "opennebula-amd64.qcow2"))
	image.Architecture = "arm64"
	g.Expect(image.KernelURL()).To(Equal(folder + "kernel-arm64"))
	g.Expect(image.InitramfsURL()).To(Equal(folder + "initramfs-arm64.xz"))

	g.Expect(imagefactory.VersionOf(image.DiskURL() + "?token=a/b")).To(Equal("v1.13.0-rc.1"))
	g.Expect(imagefactory.VersionOf("https://mirror.example/image/linux/v24.4.1/disk.qcow2")).To(BeEmpty())
}

func TestChecksumAsPeopleSaveIt(t *testing.T) {
	g := NewWithT(t)
	const sum = "da39a3ee5e6b4b0d3255bfef95601890afd80709"
	for file, want := range map[string]string{
		sum + "  disk.qcow2\n":                   sum,
		"\uFEFF" + strings.ToUpper(sum) + "\r\n": sum,
		sum + sum[:24] + "  disk.qcow2\n":        "",
		"<html>Not here</html>":                  "",
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/disk.qcow2.sha1" {
				w.WriteHeader(http.StatusNotFound)
			}
			_, _ = io.WriteString(w, file)
		}))
		t.Cleanup(server.Close)
		g.Expect(imagefactory.Checksum(t.Context(), server.Client(), server.URL+"/disk.qcow2")).To(Equal(want))
		g.Expect(imagefactory.Checksum(t.Context(), server.Client(), server.URL+"/other.qcow2")).To(BeEmpty())
	}
}
