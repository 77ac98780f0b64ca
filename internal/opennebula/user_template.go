package opennebula

import (
	"context"
	"encoding/xml"
)

// ReadUserTemplate asks for one VM, as ReadVM does, and for the attributes that its owner and its guest can write.
func (s *Session) ReadUserTemplate(ctx context.Context, id int) (VM, Template, error) {
	const decrypt = false
	// The VM's own fields lie inside USER_TEMPLATE, so one type cannot hold both.
	var document struct {
		XMLName xml.Name `xml:"VM"`
		Inner   []byte   `xml:",innerxml"`
		User    Template `xml:"USER_TEMPLATE"`
	}
	var vm VM
	err := s.limited(ctx, func() error { return s.client.read(ctx, &document, "one.vm.info", id, decrypt) })
	if err == nil {
		err = xml.Unmarshal([]byte("<VM>"+string(document.Inner)+"</VM>"), &vm)
	}
	return vm, document.User, err
}

// MergeIntoVM sets attributes of a VM's user template in one step, and leaves all others as they are.
func (s *Session) MergeIntoVM(ctx context.Context, id int, attributes Template) error {
	const merge = 1
	text, err := attributes.XML()
	if err != nil {
		return &Error{Kind: Refused, Message: err.Error()}
	}
	return s.limited(ctx, func() error {
		_, err := s.client.call(ctx, "one.vm.update", id, text, merge)
		return err
	})
}

// ListVMs takes a list of its own, which unlike Inventory reflects every call that has been answered.
func (s *Session) ListVMs(ctx context.Context) (inventory *Inventory, err error) {
	err = s.limited(ctx, func() error {
		inventory, err = s.client.list(ctx, nil)
		return err
	})
	return inventory, err
}
