package framework

import (
	"context"
	"encoding/base64"
	"encoding/xml"
	"net/http"

	"github.com/OpenNebula/one/src/oca/go/src/goca"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/sandbox"
)

// GuestContext is part of what a guest finds in its context.
type GuestContext struct {
	VMID string `xml:"TEMPLATE>CONTEXT>VMID"`
	// UserData is in base64.
	UserData string `xml:"TEMPLATE>CONTEXT>USER_DATA"`
}

// GuestContext reads a VM's context. The call counts as a provider's.
func (s *Sandbox) GuestContext(ctx context.Context, vm sandbox.VM) GuestContext {
	GinkgoHelper()
	rpc := goca.NewClient(goca.OneConfig{Endpoint: s.Env.Variables["ONE_XMLRPC"], Token: s.Env.Variables["ONE_AUTH"]}, &http.Client{})
	response, err := rpc.CallContext(ctx, "one.vm.info", vm.ID, false)
	Expect(err).NotTo(HaveOccurred())
	var found GuestContext
	Expect(xml.Unmarshal([]byte(response.Body()), &found)).To(Succeed())
	return found
}

// UserData returns what anyone who may read the VM finds in its context. The call counts as a provider's.
func (s *Sandbox) UserData(ctx context.Context, vm sandbox.VM) string {
	GinkgoHelper()
	data, err := base64.StdEncoding.DecodeString(s.GuestContext(ctx, vm).UserData)
	Expect(err).NotTo(HaveOccurred())
	return string(data)
}
