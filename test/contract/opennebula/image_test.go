package opennebula

import (
	"bytes"
	"cmp"
	"crypto/md5"  //nolint:gosec // OpenNebula knows no better checksum.
	"crypto/sha1" //nolint:gosec // The same.
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	gocaerrors "github.com/OpenNebula/one/src/oca/go/src/goca/errors"
	. "github.com/onsi/gomega"
)

// Image states.
const (
	imageReady = 1
	imageUsed  = 2
	imageError = 5
)

var diskContent = bytes.Repeat([]byte("\x00\x01disk\xfe\xff"), 1<<17)

func (s *server) datastore() int { return s.number(cmp.Or(os.Getenv("ONE_DATASTORE"), "1")) }

// diskURL serves diskContent on loopback, and nothing under any other path.
func (s *server) diskURL() string {
	s.t.Helper()
	endpoint, err := url.Parse(s.endpoint)
	s.Expect(err).NotTo(HaveOccurred())
	if host := endpoint.Hostname(); host != "localhost" && !net.ParseIP(host).IsLoopback() {
		s.t.Skip("OpenNebula can download from the test only if both run on one host")
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/disk.raw", func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(diskContent))
	})
	files := httptest.NewServer(mux)
	s.t.Cleanup(files.Close)
	return files.URL + "/disk.raw"
}

func (s *server) imported(attributes string) int {
	s.t.Helper()
	return s.made("image", fmt.Sprintf("PATH=%q\n%s", s.diskURL(), attributes), s.datastore())
}

func (s *server) settled(image int) object {
	s.t.Helper()
	s.Eventually(s.info).WithArguments("image", image).Should(HaveField("State", BeElementOf(imageReady, imageError)))
	return s.pooled("image", image)
}

func TestImportChecksMD5AndSHA1Only(t *testing.T) {
	md5Sum, sha1Sum := fmt.Sprintf("%x", md5.Sum(diskContent)), fmt.Sprintf("%x", sha1.Sum(diskContent)) //nolint:gosec // As above.
	for name, tc := range map[string]struct {
		checksum string
		state    int
	}{
		"right MD5":      {"MD5=" + md5Sum, imageReady},
		"right SHA1":     {"SHA1=" + sha1Sum, imageReady},
		"wrong MD5":      {"MD5=" + strings.Repeat("0", 32), imageError},
		"wrong SHA1":     {"SHA1=" + strings.Repeat("0", 40), imageError},
		"upper-case MD5": {"MD5=" + strings.ToUpper(md5Sum), imageError},
		"wrong SHA256":   {"SHA256=" + strings.Repeat("0", 64), imageReady},
	} {
		t.Run(name, func(t *testing.T) {
			s := newServer(t)
			image := s.settled(s.imported(tc.checksum))
			s.Expect(image.State).To(Equal(tc.state))
			if tc.state == imageError {
				// Only the server's log says that the checksum was the cause.
				s.Expect(image.Template.Get("ERROR")).To(And(ContainSubstring("Error copying http"), Not(ContainSubstring("Hash"))))
			}
		})
	}
}

func TestImportOfAMissingFileIsRefusedAndMakesNothing(t *testing.T) {
	s := newServer(t)
	name := uniqueName()
	response, err := s.call("one.image.allocate", fmt.Sprintf("NAME=%s\nPATH=%q", name, s.diskURL()+".missing"), s.datastore())
	if err == nil {
		s.own("image", response.BodyInt())
	}
	s.Expect(err).To(beRefused(gocaerrors.OneInternalError, "Cannot parse image SIZE"))
	s.Expect(s.visible("one.imagepool.info")).NotTo(ContainElement(HaveField("Name", name)))
}

func TestImportsOfOneNameAtOnceMakeOneImage(t *testing.T) {
	s := newServer(t)
	attributes, datastore := fmt.Sprintf("NAME=%s\nPATH=%q", uniqueName(), s.diskURL()), s.datastore()
	outcomes := make([]error, 4)
	var imports sync.WaitGroup
	for i := range outcomes {
		imports.Go(func() {
			response, err := s.call("one.image.allocate", attributes, datastore)
			if outcomes[i] = err; err == nil {
				s.own("image", response.BodyInt())
			}
		})
	}
	imports.Wait()
	taken := beRefused(gocaerrors.OneAllocateError, "NAME is already taken")
	s.Expect(outcomes).To(ConsistOf(BeNil(), taken, taken, taken))
}

func TestImageKeepsItsMarksThroughImportMergeAndUse(t *testing.T) {
	s := newServer(t)
	id := s.imported("LABELS=mark\nFIRST=1\nSECOND=1")
	s.Expect(s.settled(id).State).To(Equal(imageReady))
	user := s.held(fmt.Sprintf("DISK=[IMAGE_ID=%d]", id))
	s.must("one.image.update", id, "SECOND=\"\"\nTHIRD=1", merge)

	image := s.pooled("image", id)
	s.Expect(image.Template).To(haveValues(map[string]string{"LABELS": "mark", "FIRST": "1", "SECOND": "", "THIRD": "1"}))
	s.Expect(image).To(And(HaveField("State", imageUsed), HaveField("VMs", ConsistOf(user))))
	s.remove(user)
	s.Expect(s.settled(id).VMs).To(BeEmpty())
}

func TestImageInErrorIsRefusedAsADisk(t *testing.T) {
	s := newServer(t)
	id := s.imported("MD5=" + strings.Repeat("0", 32))
	s.Expect(s.settled(id).State).To(Equal(imageError))
	s.Expect(s.allocate(fmt.Sprintf("%sDISK=[IMAGE_ID=%d]", small, id), true)).Error().
		To(beRefused(gocaerrors.OneInternalError, "it is in state: ERROR"))
}

type datastore struct {
	ID     int    `xml:"ID"`
	Name   string `xml:"NAME"`
	Type   int    `xml:"TYPE"`
	State  int    `xml:"STATE"`
	FreeMB int    `xml:"FREE_MB"`
}

func TestUserSeesTheImageDatastoreAndItsFreeSpace(t *testing.T) {
	s := newServer(t)
	const forImages, enabled = 0, 0
	s.Expect(read[pool[datastore]](s, "one.datastorepool.info").Items).To(ContainElement(And(HaveField("ID", s.datastore()),
		HaveField("Type", forImages), HaveField("State", enabled), HaveField("FreeMB", BeNumerically(">", 0)))))
}
