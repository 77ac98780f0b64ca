package openchami

import (
	"context"
	"encoding/base64"
	"net/http"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
)

func TestAGroupsDataIsReplacedAndRemoved(t *testing.T) {
	for _, service := range []infrav1.OpenCHAMIMetadataServiceName{infrav1.OpenCHAMIMetadataService, infrav1.OpenCHAMICloudInit} {
		t.Run(string(service), func(t *testing.T) {
			s, ctx := newSite(t), t.Context()
			url, variable, groups := s.metadata, "OPENCHAMI_METADATA_URL", "/groups"
			if service == infrav1.OpenCHAMICloudInit {
				url, variable, groups = s.cloudInit, "OPENCHAMI_CLOUD_INIT_URL", "/admin/groups"
			}
			settings := s.settings()
			settings.Metadata = infrav1.OpenCHAMIMetadataEndpoint{Service: service, URL: infrav1.OpenCHAMIURL(s.need(url, variable))}
			store, _ := s.open(settings).Metadata()
			group := newName()
			t.Cleanup(func() { s.Expect(store.Delete(context.Background(), group)).To(Succeed()) })
			copies := func(data string) int {
				listed := string(s.must(http.MethodGet, url+groups, ""))
				return strings.Count(listed, data) + strings.Count(listed, base64.StdEncoding.EncodeToString([]byte(data)))
			}

			first, second := "hostname: "+newName(), "hostname: "+newName()
			s.Expect(store.Put(ctx, group, []byte(first))).To(Succeed())
			s.Expect(store.Put(ctx, group, []byte(first))).To(Succeed())
			s.Expect(copies(first)).To(Equal(1))
			s.Expect(store.Put(ctx, group, []byte(second))).To(Succeed())
			s.Expect([]int{copies(first), copies(second)}).To(Equal([]int{0, 1}))
			s.Expect(store.Delete(ctx, group)).To(Succeed())
			s.Expect(copies(second)).To(BeZero())
		})
	}
}
