package opennebula_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/sandbox/opennebula"
)

// gateGuest is a VM's side of OneGate.
type gateGuest struct {
	rig   *rig
	id    int
	token string
}

func (r *rig) gateGuest(context string) gateGuest {
	id, err := r.tryCreate("CONTEXT=[" + context + "]")
	r.Expect(err).NotTo(HaveOccurred())
	domains := r.Domains()
	r.Expect(domains[len(domains)-1].ID).To(Equal(id))
	return gateGuest{r, id, domains[len(domains)-1].Token}
}

// call returns the status and the body.
func (g gateGuest) call(method, path, contentType, body string) string {
	request := httptest.NewRequest(method, path, strings.NewReader(body))
	request.Header.Set("X-ONEGATE-TOKEN", g.token)
	request.Header.Set("X-ONEGATE-VMID", strconv.Itoa(g.id))
	request.Header.Set("Content-Type", contentType)
	response := httptest.NewRecorder()
	g.rig.OneGate().ServeHTTP(response, request)
	return strings.TrimSpace(fmt.Sprint(response.Code, " ", response.Body))
}

func (g gateGuest) put(body string) string { return g.call(http.MethodPut, "/vm", "text/plain", body) }

func TestOneGateAdmitsOnlyAVMsOwnToken(t *testing.T) {
	r := newRig(t, opennebula.Options{OneGateEndpoint: "http://gate.invalid"})
	first, second, without := r.gateGuest(`TOKEN="YES"`), r.gateGuest(`TOKEN="YES"`), r.gateGuest(`NETWORK="YES"`)
	r.Expect(r.vm(second.id).Template.Vector("CONTEXT")).To(And(
		HaveKeyWithValue("ONEGATE_ENDPOINT", "http://gate.invalid"), HaveKeyWithValue("VMID", strconv.Itoa(second.id))))
	r.Expect(without.token).To(BeEmpty())

	for _, refused := range []gateGuest{without, {r, first.id, second.token}, {r, first.id, ""}, {r, 99, first.token}} {
		r.Expect(refused.put("A=1")).To(Equal("401 Not authorized"))
		r.Expect(refused.call(http.MethodGet, "/vm", "", "")).To(Equal("401 Not authorized"))
	}
	r.Expect(r.vm(first.id).UserTemplate.Get("A")).To(BeEmpty())
	r.Expect(first.put("A=1")).To(Equal("200"))
	r.Expect(r.vm(first.id).UserTemplate.Get("A")).To(Equal("1"))
}

func TestOneGateMergesShowsAndDeletes(t *testing.T) {
	r := newRig(t, opennebula.Options{})
	guest := r.gateGuest(`TOKEN="YES"`)
	r.Expect(guest.put("A=first\nB=two words\nSCHED_MESSAGE=hidden\nGONE=soon")).To(Equal("200"))
	r.Expect(guest.call(http.MethodPut, "/vm", "application/x-www-form-urlencoded", "data=A%3D%22second%22")).To(Equal("200"))
	r.Expect(guest.call(http.MethodPut, "/vm?type=2", "", "GONE")).To(Equal("200"))
	r.Expect(guest.call(http.MethodPut, "/vm?type=2", "", "GONE")).To(Equal("500 attribute not found"))
	r.Expect(guest.put("A=third\nrole_name=x")).To(Equal("403 Attribute (role_name) cannot be modified"))

	r.Expect(strings.TrimPrefix(guest.call(http.MethodGet, "/vm", "", ""), "200")).To(MatchJSON(`{"VM": {
		"NAME": "node", "ID": "0", "STATE": "3", "LCM_STATE": "3", "USER_TEMPLATE": {"A": "second", "B": "two words"},
		"TEMPLATE": {"NIC_ALIAS": [], "NIC": [{"IP": "10.20.0.10", "MAC": "02:00:0a:14:00:0a", "NAME": "NIC0", "NETWORK": "private"}]}}}`))
}

func TestOneGateBreaksValuesThatLookLikeSyntax(t *testing.T) {
	r := newRig(t, opennebula.Options{})
	guest := r.gateGuest(`TOKEN="YES"`)
	for _, value := range []string{"one, two", "a [b]", "a=b c", "two\nlines"} {
		r.Expect(guest.put(`A="`+value+`"`)).To(HavePrefix("500 [one.vm.update] "), value)
	}
	r.Expect(r.vm(guest.id).UserTemplate.Get("A")).To(BeEmpty())
	r.Expect(guest.put(`A="back\slash"`)).To(Equal("200"))
	r.Expect(r.vm(guest.id).UserTemplate.Get("A")).To(Equal(`"back"\slash"`))
}
