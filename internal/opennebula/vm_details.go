package opennebula

import (
	"context"
	"encoding/xml"
	"strings"
	"time"

	"github.com/omnebula/omnebula/internal/connection"
)

const longListTimeout = 2 * time.Minute

// VMDetails is a VM with its whole template. That holds the guest's user data, so it must not be logged.
type VMDetails struct {
	XMLName xml.Name `xml:"VM"`
	State
	ID       int      `xml:"ID"`
	Template Template `xml:"TEMPLATE"`
	Labels   string   `xml:"USER_TEMPLATE>LABELS"`
}

// UUID returns the SMBIOS UUID that the guest sees, in lower case.
func (v VMDetails) UUID() string {
	return strings.ToLower(v.Template.Vector("OS").Get("UUID"))
}

// ReadVMDetails asks for one VM.
func (s *Session) ReadVMDetails(ctx context.Context, id int) (VMDetails, error) {
	const decrypt = false
	var vm VMDetails
	err := s.limited(ctx, func() error { return s.client.read(ctx, &vm, "one.vm.info", id, decrypt) })
	return vm, err
}

// ListVMDetails returns every visible VM that is not DONE. It is too heavy a call to poll with.
func ListVMDetails(ctx context.Context, settings connection.Settings) ([]VMDetails, error) {
	client, err := newClient(settings, longListTimeout)
	if err != nil {
		return nil, err
	}
	var pool struct {
		XMLName xml.Name    `xml:"VM_POOL"`
		VMs     []VMDetails `xml:"VM"`
	}
	err = client.read(ctx, &pool, "one.vmpool.infoextended", allVisible, anyID, anyID, notDone)
	return pool.VMs, err
}

// SetLabels replaces a VM's LABELS, and leaves its other attributes as they are.
func (s *Session) SetLabels(ctx context.Context, id int, labels []string) error {
	const merge = 1
	text, err := Template{}.With("LABELS", strings.Join(labels, ",")).XML()
	if err != nil {
		return &Error{Kind: Refused, Message: err.Error()}
	}
	return s.limited(ctx, func() error {
		_, err := s.client.call(ctx, "one.vm.update", id, text, merge)
		return err
	})
}
