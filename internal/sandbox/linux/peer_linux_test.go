package linux

import (
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	. "github.com/onsi/gomega"
)

func TestOnlyTheGivenUserIsAnswered(t *testing.T) {
	if !canLookUp() {
		t.Skip("this kernel does not tell who owns a socket")
	}
	callServerFor := func(uid int) error {
		server := httptest.NewUnstartedServer(http.NotFoundHandler())
		server.Listener = OnlyUser(server.Listener, uid)
		server.Start()
		defer server.Close()
		response, err := server.Client().Get(server.URL)
		if err != nil {
			return err
		}
		return response.Body.Close()
	}
	g := NewWithT(t)
	g.Expect(callServerFor(os.Geteuid())).To(Succeed())
	g.Expect(callServerFor(os.Geteuid() + 1)).NotTo(Succeed())
}
