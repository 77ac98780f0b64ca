package openchami

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	mathrand "math/rand/v2"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/connection"
	chami "github.com/omnebula/omnebula/internal/openchami"
	sim "github.com/omnebula/omnebula/internal/sandbox/openchami"
	"github.com/omnebula/omnebula/internal/sandbox/openchami/openchamitest"
)

// patience covers boot-service's five minutes between two copies of SMD, and its cache of as many.
const patience = 11 * time.Minute

// site is the OpenCHAMI under test.
type site struct {
	*WithT
	t                                     *testing.T
	url, ca, token, expiredToken          string
	bootService, bss, metadata, cloudInit string
	timing                                chami.Timing
	http                                  *http.Client
}

func newSite(t *testing.T) *site {
	t.Parallel()
	s := &site{WithT: NewWithT(t), t: t, url: strings.TrimRight(os.Getenv("OPENCHAMI_URL"), "/")}
	s.timing = chami.Timing{CallTimeout: time.Minute, BusyPoll: 2 * time.Second, IdlePoll: 2 * time.Second}
	if s.url != "" {
		s.SetDefaultEventuallyTimeout(patience)
		s.SetDefaultEventuallyPollingInterval(time.Second)
		var err error
		s.ca, err = connection.ParseCA(os.Getenv("OPENCHAMI_CA_BASE64"))
		s.Expect(err).NotTo(HaveOccurred(), "OPENCHAMI_CA_BASE64")
		s.token, s.expiredToken = connection.CleanText(os.Getenv("OPENCHAMI_TOKEN")), connection.CleanText(os.Getenv("OPENCHAMI_EXPIRED_TOKEN"))
		s.bootService, s.bss = os.Getenv("OPENCHAMI_BOOT_SERVICE_URL"), os.Getenv("OPENCHAMI_BSS_URL")
		s.metadata, s.cloudInit = os.Getenv("OPENCHAMI_METADATA_URL"), os.Getenv("OPENCHAMI_CLOUD_INIT_URL")
	} else {
		s.SetDefaultEventuallyTimeout(time.Minute)
		simulated := openchamitest.Start(t, sim.Options{})
		s.url, s.ca, s.token, s.expiredToken = simulated.URL(), string(simulated.CA()), simulated.Token(), simulated.NewToken(-time.Hour)
		s.bootService, s.bss, s.metadata, s.cloudInit = s.url+sim.BootServicePath, s.url, s.url+sim.MetadataPath, s.url+sim.CloudInitPath
		s.timing.BusyPoll, s.timing.IdlePoll = 50*time.Millisecond, 50*time.Millisecond
	}
	s.http = &http.Client{Timeout: time.Minute, Transport: &http.Transport{TLSClientConfig: connection.Settings{CA: s.ca}.TLSConfig()}}
	t.Cleanup(s.http.CloseIdleConnections)
	return s
}

func (s *site) need(value, variable string) string {
	if value == "" {
		s.t.Skip(variable + " is not set")
	}
	return value
}

// settings names boot-service, or BSS on a site without it.
func (s *site) settings() chami.Settings {
	if s.bootService == "" {
		return s.settingsFor(infrav1.OpenCHAMIBSS)
	}
	return s.settingsFor(infrav1.OpenCHAMIBootService)
}

func (s *site) settingsFor(service infrav1.OpenCHAMIBootServiceName) chami.Settings {
	url, variable := s.bootService, "OPENCHAMI_BOOT_SERVICE_URL"
	if service == infrav1.OpenCHAMIBSS {
		url, variable = s.bss, "OPENCHAMI_BSS_URL"
	}
	boot := infrav1.OpenCHAMIBootEndpoint{Service: service, URL: infrav1.OpenCHAMIURL(s.need(url, variable))}
	return chami.Settings{SMD: s.url, CA: s.ca, Token: s.token, Boot: boot}
}

func (s *site) open(settings chami.Settings) *chami.Session {
	session, err := chami.Open(settings, s.timing, func(...string) {})
	s.Expect(err).NotTo(HaveOccurred())
	s.t.Cleanup(session.Close)
	return session
}

func (s *site) smd(path string) string { return s.url + "/hsm/v2" + path }

// send makes a call that the provider's client does not have.
func (s *site) send(method, url, token, body string) (int, []byte) {
	request, err := http.NewRequest(method, url, bytes.NewBufferString(body))
	s.Expect(err).NotTo(HaveOccurred())
	request.Header.Set("Content-Type", "application/json")
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := s.http.Do(request)
	s.Expect(err).NotTo(HaveOccurred())
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(response.Body)
	s.Expect(err).NotTo(HaveOccurred())
	return response.StatusCode, answer
}

func (s *site) must(method, url, body string) []byte {
	status, answer := s.send(method, url, s.token, body)
	s.ExpectWithOffset(1, status).To(BeNumerically("<", 300), "%s %s: %s", method, url, answer)
	return answer
}

func (s *site) removeLater(url string) {
	s.t.Cleanup(func() {
		status, answer := s.send(http.MethodDelete, url, s.token, "")
		s.Expect(status).To(BeElementOf(http.StatusOK, http.StatusNoContent, http.StatusNotFound), "DELETE %s: %s", url, answer)
	})
}

func newName() string { return "omnebula-contract-" + strings.ToLower(rand.Text()[:12]) }

// newLabel names a group, which is removed at the end.
func (s *site) newLabel() string {
	label := newName()
	s.removeLater(s.smd("/groups/" + label))
	return label
}

// newNode registers a BMC and its node with two interfaces, as static discovery does. The BMC's name cannot resolve.
func (s *site) newNode() chami.Node {
	n := mathrand.N(2000 * 64)
	bmc := fmt.Sprintf("x%dc0s%db0", 8000+n/64, n%64)
	node := chami.Node{XName: bmc + "n0"}
	for _, path := range []string{"/State/Components/" + node.XName, "/State/Components/" + bmc, "/Inventory/RedfishEndpoints/" + bmc} {
		status, _ := s.send(http.MethodGet, s.smd(path), s.token, "")
		s.Expect(status).To(Equal(http.StatusNotFound), "%s is taken, or cannot be read", path)
	}
	prefix := fmt.Sprintf("02:%02x:%02x:%02x:%02x:", mathrand.N(256), mathrand.N(256), mathrand.N(256), mathrand.N(256))
	for i := range 2 {
		nic := chami.Interface{MAC: fmt.Sprintf("%s%02x", prefix, 0xa0+i), Addresses: []string{fmt.Sprintf("192.0.2.%d", i+1)}}
		node.Interfaces = append(node.Interfaces, nic)
		s.removeLater(s.smd("/Inventory/EthernetInterfaces/" + strings.ReplaceAll(nic.MAC, ":", "")))
	}
	s.t.Cleanup(func() { s.forgetCopy(node.XName) })
	s.removeLater(s.smd("/State/Components/" + node.XName))
	s.removeLater(s.smd("/State/Components/" + bmc))
	s.removeLater(s.smd("/Inventory/RedfishEndpoints/" + bmc))
	s.must(http.MethodPost, s.smd("/Inventory/RedfishEndpoints"), fmt.Sprintf(
		`{"SchemaVersion":1,"ID":%q,"Type":"NodeBMC","FQDN":"%[1]s.invalid","User":"admin","Password":"contract-password",
		"Systems":[{"uri":"/redfish/v1/Systems/1","uuid":"00000000-0000-4000-8000-%012d","name":"n0",
		"ethernet_interfaces":[{"mac":%q,"ip":"192.0.2.1"},{"mac":%q,"ip":"192.0.2.2"}]}]}`, bmc, n, node.MACs()[0], node.MACs()[1]))
	s.must(http.MethodPost, s.smd("/State/Components"), fmt.Sprintf(
		`{"Force":true,"Components":[{"ID":%q,"Type":"Node","State":"On","Enabled":true,"Arch":"X86"}]}`, node.XName))
	s.must(http.MethodPatch, s.smd("/State/Components/"+node.XName+"/Role"), `{"Role":"Compute"}`)
	s.must(http.MethodPatch, s.smd("/State/Components/"+node.XName+"/NID"), fmt.Sprintf(`{"NID":%d}`, 8_000_000+n))
	return node
}

// forgetCopy removes boot-service's own record of a node.
func (s *site) forgetCopy(xname string) {
	if s.bootService == "" {
		return
	}
	var copies []struct {
		Metadata struct{ UID string }
		Spec     struct{ XName string }
	}
	s.Expect(json.Unmarshal(s.must(http.MethodGet, s.bootService+"/nodes", ""), &copies)).To(Succeed())
	for _, c := range copies {
		if c.Spec.XName == xname {
			s.must(http.MethodDelete, s.bootService+"/nodes/"+c.Metadata.UID, "")
		}
	}
}

func failWith(kind chami.ErrorKind) types.GomegaMatcher {
	return MatchError(func(err error) bool { return chami.KindOf(err) == kind }, "is of kind "+string(kind))
}
