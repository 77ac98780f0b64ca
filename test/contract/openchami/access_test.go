package openchami

import (
	"net/http"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/progress"
)

func TestAGoodTokenMakesASessionUsable(t *testing.T) {
	s := newSite(t)
	s.Eventually(s.open(s.settings()).Installation).Should(HaveSuffix("/hsm/v2"))
}

func TestOnlyTheListOfGroupsProvesAToken(t *testing.T) {
	s := newSite(t)
	settings := s.settings()
	settings.Token = s.need(s.expiredToken, "OPENCHAMI_EXPIRED_TOKEN")

	for path, want := range map[string]int{
		"/State/Components?type=Node": http.StatusOK, "/Inventory/EthernetInterfaces": http.StatusOK, "/groups": http.StatusUnauthorized,
	} {
		status, _ := s.send(http.MethodGet, s.smd(path), settings.Token, "")
		s.Expect(status).To(Equal(want), path)
	}

	session := s.open(settings)
	s.Eventually(func() *progress.Wait {
		_, err := session.Inventory()
		return progress.AsWait(err)
	}).Should(And(HaveField("Reason", shared.AuthenticationFailedReason), HaveField("Message", HavePrefix("SMD: token is expired"))))
}
