package openchami

import (
	"cmp"
	"context"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/omnebula/omnebula/internal/connection"
)

// bmc is the way to one node's Redfish system. As a RoundTripper it keeps the password at that one host.
type bmc struct {
	peer
	host, system       string
	username, password string
	slots              *connection.Slots
}

// String keeps the password out of logs.
func (b *bmc) String() string { return b.name }

func newBMCTransport(settings Settings) *http.Transport {
	config := trusting(cmp.Or(settings.BMC.CA, settings.CA))
	config.InsecureSkipVerify = settings.BMC.InsecureSkipVerify
	transport := newTransport(config)
	// A BMC serves few connections, and a site has thousands of BMCs.
	transport.DisableKeepAlives = true
	return transport
}

func (s *Session) findBMC(ctx context.Context, xname string) (Power, error) {
	endpoint, err := getNamed[struct{ OdataID, RedfishEndpointID, RedfishEndpointFQDN string }](ctx, s.smd, "/Inventory/ComponentEndpoints", xname)
	if KindOf(err) == NotFound {
		return nil, failure(NotFound, "SMD knows no BMC of %s; run the site's discovery, or set another spec.power.method on the connection", xname)
	}
	if err != nil {
		return nil, err
	}
	host, ok := bmcHost(endpoint.RedfishEndpointFQDN)
	if !ok || !strings.HasPrefix(endpoint.OdataID, "/redfish/") {
		return nil, failure(Refused, "SMD's component endpoint %s lacks a usable BMC address or Redfish path; run the site's discovery", xname)
	}
	b := &bmc{
		peer: peer{
			name: "the BMC of " + xname + " at " + host, caField: "spec.bmc.ca", transport: s.bmcTransport, timeout: s.timing.CallTimeout,
			label: "redfish", metrics: s.settings.Metrics,
		},
		host: host, system: endpoint.OdataID, username: s.settings.BMC.Username, password: s.settings.BMC.Password, slots: s.bmcSlots,
	}
	if b.username != "" {
		return b, nil
	}
	account, err := getNamed[struct{ User, Password string }](ctx, s.smd, "/Inventory/RedfishEndpoints", endpoint.RedfishEndpointID)
	if err != nil {
		return nil, err
	}
	if account.User == "" || account.Password == "" {
		return nil, failure(Unauthenticated, "SMD gives out no account for %s; set spec.bmc.secretRef on the connection", b.name)
	}
	b.username, b.password = account.User, account.Password
	return b, nil
}

// bmcHost reads what discovery tools store as a BMC's name: a host, an IP address or an https URL.
func bmcHost(fqdn string) (string, bool) {
	host := strings.TrimSuffix(strings.TrimPrefix(fqdn, "https://"), "/")
	if address, err := netip.ParseAddr(host); err == nil && address.Is6() {
		host = "[" + host + "]"
	}
	u, err := url.Parse("https://" + host)
	return host, err == nil && u.Host == host && u.Hostname() != ""
}

// RoundTrip also sees the URLs that the BMC supplies, in redirects and as the targets of actions.
func (b *bmc) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != "https" || request.URL.Host != b.host {
		return nil, failure(Refused, "%s points to another address, which is not followed", b.name)
	}
	response, _, err := b.send(request, maxReply)
	return response, err
}

// followReads lets a read be redirected within the BMC. A redirected write would be sent on as a read,
// and seem to succeed.
func followReads(_ *http.Request, earlier []*http.Request) error {
	const maxRedirects = 3
	if earlier[0].Method != http.MethodGet || len(earlier) > maxRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}
