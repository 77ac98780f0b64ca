package openchami_test

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/sandbox/openchami"
	"github.com/omnebula/omnebula/internal/sandbox/openchami/openchamitest"
)

// The first two nodes of openchami.Inventory.
const first, second = "x1000c0s0b0n0", "x1001c0s0b0n0"

type rig struct {
	*WithT
	*openchami.Server
	t *testing.T
}

func newRig(t *testing.T, options openchami.Options) rig {
	t.Parallel()
	return rig{NewWithT(t), openchamitest.Start(t, options), t}
}

type response struct {
	status int
	header http.Header
	body   string
}

// try sends a request to the gateway with a valid token, unless the headers, given as names and values, say otherwise.
func (r rig) try(method, path, body string, headers ...string) (response, error) {
	request, err := http.NewRequestWithContext(r.t.Context(), method, r.URL()+path, strings.NewReader(body))
	if err != nil {
		return response{}, err
	}
	request.Header.Set("Authorization", "Bearer "+r.Token())
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	got, err := r.Client().Transport.RoundTrip(request)
	if err != nil {
		return response{}, err
	}
	defer func() { _ = got.Body.Close() }()
	text, err := io.ReadAll(got.Body)
	return response{got.StatusCode, got.Header, string(text)}, err
}

// want returns the body of an answer that must have the status.
func (r rig) want(status int, method, path, body string, headers ...string) string {
	r.t.Helper()
	got, err := r.try(method, path, body, headers...)
	r.Expect(err).NotTo(HaveOccurred())
	r.Expect(got.status).To(Equal(status), "%s %s: %s", method, path, got.body)
	return got.body
}

func decode[T any](r rig, text string) (value T) {
	r.t.Helper()
	r.Expect(json.Unmarshal([]byte(text), &value)).To(Succeed())
	return value
}
