package sandbox_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"net/http"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/sandbox"
	"github.com/omnebula/omnebula/internal/sandbox/openchami"
)

// claimNode does what a provider would, with nothing but the sandbox's variables, and returns the answer's status.
func (u *user) claimNode(t *testing.T, xname string) (int, error) {
	env, err := u.client().Env(t.Context())
	u.Expect(err).NotTo(HaveOccurred())
	ca, err := base64.StdEncoding.DecodeString(env.Variables["OPENCHAMI_CA_BASE64"])
	u.Expect(err).NotTo(HaveOccurred())
	roots := x509.NewCertPool()
	u.Expect(roots.AppendCertsFromPEM(ca)).To(BeTrue())
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, env.Variables["OPENCHAMI_URL"]+"/hsm/v2/groups",
		strings.NewReader(`{"label":"mine","description":"default/m","exclusiveGroup":"capi","members":{"ids":["`+xname+`"]}}`))
	u.Expect(err).NotTo(HaveOccurred())
	request.Header.Set("Authorization", "Bearer "+env.Variables["OPENCHAMI_TOKEN"])
	response, err := (&http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}

func TestBareMetal(t *testing.T) {
	const xname = "x1000c0s0b0n0"
	u := newUser(t)
	u.Expect(u.sandbox("up", "--empty")).Error().NotTo(HaveOccurred())
	fault := func(args ...string) {
		_, err := u.sandbox(append([]string{"fault"}, args...)...)
		u.ExpectWithOffset(1, err).NotTo(HaveOccurred(), "%q", args)
	}
	before := u.status()
	u.Expect(before.Nodes).To(And(HaveLen(12), HaveEach(HaveField("Power", "off"))))

	t.Log("A node boots the site's entry, and its own requests are not counted.")
	u.refused("is off", "fault", "node", "hang", xname)
	fault("node", "power-on", xname)
	u.Eventually(func() (string, error) { return u.sandbox("status") }, time.Minute).Should(MatchRegexp(xname + ` +on .* the site's own system`))
	u.Expect(u.status().Calls.OpenCHAMI).To(BeEmpty())

	t.Log("Faults take effect, and clear undoes them.")
	for _, name := range []string{"hang", "disable", "unreachable-bmc", "wrong-boot-nic"} {
		fault("node", name, xname)
		u.refused("choose one of "+xname, "fault", "node", name, "x9")
	}
	fault("openchami", "expire-tokens")
	u.Expect(u.claimNode(t, xname)).To(Equal(http.StatusUnauthorized))
	fault("openchami", "down", "--service", "smd")
	u.Expect(u.claimNode(t, xname)).To(Equal(http.StatusServiceUnavailable))
	broken := u.status()
	u.Expect(broken.Inventory).NotTo(Equal(before.Inventory))
	u.Expect(broken.Nodes[0].MAC).NotTo(Equal(before.Nodes[0].MAC))
	u.Expect(broken.Guests).To(ConsistOf(HaveField("Hung", true)))
	fault("clear")
	u.Expect(u.status()).To(And(HaveField("Inventory", Equal(before.Inventory)), HaveField("Guests", ConsistOf(HaveField("Hung", false)))))
	u.refused("there is no service", "fault", "openchami", "down", "--service", "hsm")
	u.refused("smd POST /groups", "fault", "openchami", "lose-reply", "--method", "claim")

	t.Log("A claim whose reply is lost holds, until discovery runs again.")
	fault("openchami", "lose-reply", "--method", "smd POST /groups")
	u.Expect(u.claimNode(t, xname)).Error().To(HaveOccurred())
	u.Expect(u.status()).To(And(
		HaveField("Claims", ConsistOf(sandbox.Claim{Host: xname, For: "default/m"})),
		HaveField("Calls.OpenCHAMI", Equal(openchami.Calls{"smd POST /groups": 3})), HaveField("Writes.OpenCHAMI", 3),
	))
	fault("openchami", "rediscover")
	u.Expect(u.status().Claims).To(BeEmpty())
}
