package openchami_test

import (
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/sandbox/openchami"
)

type clock struct {
	start   time.Time
	elapsed atomic.Int64
}

func newClock() *clock                   { return &clock{start: time.Now()} }
func (c *clock) now() time.Time          { return c.start.Add(time.Duration(c.elapsed.Load())) }
func (c *clock) advance(d time.Duration) { c.elapsed.Add(int64(d)) }

func TestNodeCreatedByItsBMCGetsNoRole(t *testing.T) {
	r := newRig(t, openchami.Options{})
	r.want(http.StatusCreated, "POST", openchami.SMDPath+"/Inventory/RedfishEndpoints", `{"ID":"x1000c0s0b0","Systems":[{}]}`)
	r.want(http.StatusNoContent, "POST", openchami.SMDPath+"/State/Components", `{"Force":true,"Components":[{"ID":"`+first+`","Role":"Compute","NID":7,"Arch":"ARM"}]}`)
	r.Expect(r.Dump().Components).To(ConsistOf(And(HaveField("Role", ""), HaveField("NID", 1), HaveField("Arch", "ARM"))))
}

func TestBSSKeepsOneUnescapedEntryPerNode(t *testing.T) {
	r := newRig(t, openchami.Options{Nodes: openchami.Inventory(1), Stack: openchami.BSS})
	const path = openchami.BSSPath + "/bootparameters"
	mac := r.Host(first).NICs[0].MAC
	r.want(http.StatusUnauthorized, "GET", path, "", "Authorization", "")
	r.want(http.StatusNotFound, "GET", path+"?mac="+mac, "")
	for _, kernel := range []string{"http://images/old", "http://images/new"} {
		r.want(http.StatusOK, "PUT", path, fmt.Sprintf(`{"macs":[%q],"kernel":%q,"initrd":"http://images/i","params":"a=b&c+d"}`, mac, kernel))
	}
	r.Expect(decode[[]struct{ Kernel string }](r, r.want(http.StatusOK, "GET", path+"?name="+first, ""))).To(ConsistOf(HaveField("Kernel", "http://images/new")))
	r.Expect(decode[[]struct{}](r, r.want(http.StatusOK, "GET", path, ""))).To(HaveLen(2), "the site's entry and ours")
	r.Expect(r.Script(first)).To(ContainSubstring("kernel --name kernel http://images/new initrd=initrd a=b&c+d xname=" + first + " nid=1 BOOTIF="))

	r.want(http.StatusBadRequest, "DELETE", path+"?mac="+mac, "")
	r.want(http.StatusOK, "DELETE", path, fmt.Sprintf(`{"macs":[%q]}`, mac))
	r.Expect(r.Script(first)).To(ContainSubstring(openchami.SiteKernel))
}

func TestOnlyMetadataServiceAltersContent(t *testing.T) {
	r := newRig(t, openchami.Options{Nodes: openchami.Inventory(2), SyncInterval: -1})
	const content = "#cloud-config\nname: '{{ hostname }}{# note #}'\n"
	get := func(status int, xname, path string) string {
		return r.want(status, "GET", path, "", "X-Forwarded-For", r.Host(xname).NICs[1].IP)
	}
	group := func(template string) string {
		return fmt.Sprintf(`{"metadata":{"name":"m"},"spec":{"template":%q}}`, template)
	}
	r.want(http.StatusCreated, "POST", groups, claim("m"))
	r.want(http.StatusBadRequest, "POST", openchami.MetadataPath+"/groups", group("a: '{{ ds.meta_data.local_hostname }}'"))
	r.want(http.StatusBadRequest, "POST", openchami.MetadataPath+"/groups", group("a: ["))
	r.want(http.StatusCreated, "POST", openchami.MetadataPath+"/groups", group(content))
	r.want(http.StatusCreated, "PUT", openchami.CloudInitPath+"/admin/groups/m",
		fmt.Sprintf(`{"name":"m","file":{"content":%q,"encoding":"base64"}}`, base64.StdEncoding.EncodeToString([]byte(content))))
	r.Expect(r.Dump().Metadata).To(HaveLen(2))

	get(http.StatusNotFound, first, openchami.MetadataPath+"/m.yaml")
	r.Sync()
	for path, want := range map[string]string{openchami.MetadataPath: "#cloud-config\nname: 'nid0001'\n", openchami.CloudInitPath: content} {
		r.Expect(get(http.StatusOK, first, path+"/vendor-data")).To(ContainSubstring(path + "/m.yaml"))
		r.Expect(get(http.StatusOK, first, path+"/m.yaml")).To(Equal(want))
		get(http.StatusNotFound, second, path+"/m.yaml")
	}
}

type grant struct {
	Access  string `json:"access_token"`
	Refresh string `json:"refresh_token"`
}

func (r rig) oauth(status int, form url.Values) grant {
	r.t.Helper()
	return decode[grant](r, r.want(status, "POST", openchami.TokenSmithPath+"/oauth/token", form.Encode(), "Content-Type", "application/x-www-form-urlencoded"))
}

func TestTokenSmithLocksOutAReplay(t *testing.T) {
	clock := newClock()
	r := newRig(t, openchami.Options{Now: clock.now})
	exchange := url.Values{
		"grant_type": {"urn:ietf:params:oauth:grant-type:token-exchange"}, "subject_token": {r.NewBootstrapToken()},
		"subject_token_type": {"urn:openchami:params:oauth:token-type:bootstrap-token"},
	}
	refresh := func(g grant) url.Values {
		return url.Values{"grant_type": {"refresh_token"}, "refresh_token": {g.Refresh}}
	}
	old := r.oauth(http.StatusOK, exchange)
	for range 5 {
		r.oauth(http.StatusBadRequest, exchange)
	}
	r.oauth(http.StatusTooManyRequests, exchange)

	clock.advance(time.Hour + time.Second)
	r.want(http.StatusUnauthorized, "GET", groups, "", "Authorization", "Bearer "+old.Access)
	current := r.oauth(http.StatusOK, refresh(old))
	r.want(http.StatusOK, "GET", groups, "", "Authorization", "Bearer "+current.Access)
	r.oauth(http.StatusBadRequest, refresh(old))
	r.oauth(http.StatusBadRequest, refresh(current))
	r.Expect(r.RevokedFamilies()).To(Equal(1))
}

func TestServiceIdentityNeedsTokenSmithsOwnListener(t *testing.T) {
	r := newRig(t, openchami.Options{})
	certificate, err := tls.X509KeyPair(r.ServiceIdentity("capi"))
	r.Expect(err).NotTo(HaveOccurred())
	transport := r.Client().Transport.(*http.Transport).Clone()
	transport.TLSClientConfig.Certificates = []tls.Certificate{certificate}
	for base, status := range map[string]int{r.TokenSmithURL(): http.StatusOK, r.URL() + openchami.TokenSmithPath: http.StatusUnauthorized} {
		got, err := (&http.Client{Transport: transport}).Post(base+"/service-identity/session", "", nil)
		r.Expect(err).NotTo(HaveOccurred())
		r.Expect(got.Body.Close()).To(Succeed())
		r.Expect(got.StatusCode).To(Equal(status), base)
	}
}
