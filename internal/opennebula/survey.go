package opennebula

import (
	"context"
	"fmt"
	"slices"
	"strconv"
)

// Survey is all that a user can see at one time. It takes a call per pool, so it is not for polling.
type Survey struct {
	Images, Networks, Templates, SecurityGroups, Datastores, Routers, VMs SurveyedPool
}

// SurveyedPool is the visible objects of one kind.
type SurveyedPool struct {
	// Noun names the kind in a sentence.
	Noun    string
	Objects []Surveyed
	userID  int
}

// Surveyed is an object of any kind, which has only some of these fields.
type Surveyed struct {
	Object
	State int `xml:"STATE"`
	// Type is an image's or a datastore's.
	Type int `xml:"TYPE"`

	SizeMB      float64 `xml:"SIZE"`
	Persistent  bool    `xml:"PERSISTENT"`
	DatastoreID int     `xml:"DATASTORE_ID"`
	Path        string  `xml:"PATH"`

	FreeMB float64 `xml:"FREE_MB"`

	UsedLeases float64    `xml:"USED_LEASES"`
	Ranges     []Template `xml:"AR_POOL>AR"`
	Parent     string     `xml:"PARENT_NETWORK_ID"`

	RouterVMs []int  `xml:"VMS>ID"`
	VMLabels  string `xml:"USER_TEMPLATE>LABELS"`
}

// FreeLeases is a float because an IPv6 range can have 2^64 addresses.
func (o Surveyed) FreeLeases() float64 {
	free := -o.UsedLeases
	for _, addresses := range o.Ranges {
		size, _ := strconv.ParseFloat(addresses.Get("SIZE"), 64) // oned stores no range without one.
		free += size
	}
	return free
}

// TakeSurvey lists the pools. userID is the session's user, whose own objects come first in a look-up by name.
func (s *Session) TakeSurvey(ctx context.Context, userID int) (*Survey, error) {
	var survey Survey
	all := []any{allVisible, anyID, anyID}
	for _, list := range []struct {
		into         *SurveyedPool
		noun, method string
		args         []any
	}{
		{&survey.Images, "image", "one.imagepool.info", all},
		{&survey.Networks, "network", "one.vnpool.info", all},
		{&survey.Templates, "VM template", "one.templatepool.info", all},
		{&survey.SecurityGroups, "security group", "one.secgrouppool.info", all},
		{&survey.Datastores, "datastore", "one.datastorepool.info", nil},
		{&survey.Routers, "router", "one.vrouterpool.info", all},
		{&survey.VMs, "VM", "one.vmpool.info", []any{allVisible, anyID, anyID, notDone}},
	} {
		var pool struct {
			Objects []Surveyed `xml:",any"`
		}
		if err := s.limited(ctx, func() error { return s.client.read(ctx, &pool, list.method, list.args...) }); err != nil {
			return nil, fmt.Errorf("listing each %s: %w", list.noun, err)
		}
		*list.into = SurveyedPool{Noun: list.noun, Objects: pool.Objects, userID: userID}
	}
	return &survey, nil
}

// WithID finds an object.
func (p SurveyedPool) WithID(id int) (Surveyed, error) {
	if i := slices.IndexFunc(p.Objects, func(o Surveyed) bool { return o.ID == id }); i >= 0 {
		return p.Objects[i], nil
	}
	return Surveyed{}, &Error{Kind: NotFound, Message: fmt.Sprintf("the user sees no %s with ID %d", p.Noun, id)}
}

// Named finds an object as the controllers do.
func (p SurveyedPool) Named(name string) (Surveyed, error) {
	var objects []Object
	for _, o := range p.Objects {
		objects = append(objects, o.Object)
	}
	found, err := pickByName(objects, p.Noun, name, p.userID)
	if err != nil {
		return Surveyed{}, err
	}
	return p.WithID(found.ID)
}

// SelectedBy finds what a DISK or a NIC picks with the key IMAGE or NETWORK, as oned does: a name without an
// owner is looked for only among the user's own objects.
func (p SurveyedPool) SelectedBy(fields Template, key string) (Surveyed, error) {
	if id, err := strconv.Atoi(fields.Get(key + "_ID")); err == nil {
		return p.WithID(id)
	}
	name, owner, ownerID := fields.Get(key), fields.Get(key+"_UNAME"), fields.Get(key+"_UID")
	if owner == "" && ownerID == "" {
		ownerID = strconv.Itoa(p.userID)
	}
	for _, o := range p.Objects {
		if o.Name == name && (strconv.Itoa(o.OwnerID) == ownerID || (ownerID == "" && o.Owner == owner)) {
			return o, nil
		}
	}
	return Surveyed{}, &Error{Kind: NotFound, Message: fmt.Sprintf("the user sees no %s named %q of the owner that the VM template means", p.Noun, name)}
}

// Own returns the user's own objects.
func (p SurveyedPool) Own() []Surveyed {
	return slices.DeleteFunc(slices.Clone(p.Objects), func(o Surveyed) bool { return o.OwnerID != p.userID })
}
