package opennebula

import (
	"cmp"
	"context"
	"encoding/xml"
	"strconv"
)

// Account is a user or a group, with its quotas.
type Account struct {
	ID   int    `xml:"ID"`
	Name string `xml:"NAME"`
	// GroupID and Group are a user's primary group, which owns what the user makes.
	GroupID int    `xml:"GID"`
	Group   string `xml:"GNAME"`

	quotas
	UserDefaults  quotas `xml:"DEFAULT_USER_QUOTAS"`
	GroupDefaults quotas `xml:"DEFAULT_GROUP_QUOTAS"`
}

type quotas struct {
	VMs        []Template `xml:"VM_QUOTA>VM"`
	Networks   []Template `xml:"NETWORK_QUOTA>NETWORK"`
	Datastores []Template `xml:"DATASTORE_QUOTA>DATASTORE"`
	Images     []Template `xml:"IMAGE_QUOTA>IMAGE"`
}

// QuotaSection is a kind of quota, in OpenNebula's words.
type QuotaSection string

// The kinds of quota.
const (
	VMQuota        QuotaSection = "VM"
	NetworkQuota   QuotaSection = "NETWORK"
	DatastoreQuota QuotaSection = "DATASTORE"
	ImageQuota     QuotaSection = "IMAGE"
)

// Counter is one thing that a quota can limit, such as the LEASES of one network.
type Counter struct {
	Section QuotaSection
	// ID is the network, datastore or image. VMQuota has none.
	ID   int
	Name string
}

// useDefault is the limit that stands for the installation's default. Any other negative one is no limit.
const useDefault = "-1"

// Limit returns how much of a counter the account may use and does use, if it is limited.
func (a Account) Limit(c Counter) (limit, used float64, limited bool) {
	if a.ID == 0 {
		return 0, 0, false // No quota binds oneadmin or its group.
	}
	own := a.entry(c)
	text := cmp.Or(own.Get(c.Name), useDefault)
	if text == useDefault {
		text = cmp.Or(a.UserDefaults.entry(c).Get(c.Name), a.GroupDefaults.entry(c).Get(c.Name))
	}
	limit, err := strconv.ParseFloat(text, 64)
	used, _ = strconv.ParseFloat(own.Get(c.Name+"_USED"), 64) // An account that never used any has no entry.
	return limit, used, err == nil && limit >= 0
}

func (q quotas) entry(c Counter) Template {
	entries := map[QuotaSection][]Template{VMQuota: q.VMs, NetworkQuota: q.Networks, DatastoreQuota: q.Datastores, ImageQuota: q.Images}
	for _, entry := range entries[c.Section] {
		// Which cluster's quota a VM will count against is the scheduler's choice.
		if (c.Section == VMQuota && entry.Get("CLUSTER_IDS") == "") || entry.Get("ID") == strconv.Itoa(c.ID) {
			return entry
		}
	}
	return nil
}

// ReadUser returns the session's own user.
func (s *Session) ReadUser(ctx context.Context) (Account, error) {
	const self, decrypt = -1, false
	var user struct {
		XMLName xml.Name `xml:"USER"`
		Account
	}
	err := s.limited(ctx, func() error { return s.client.read(ctx, &user, "one.user.info", self, decrypt) })
	return user.Account, err
}

// ReadUserGroup returns a group of users.
func (s *Session) ReadUserGroup(ctx context.Context, id int) (Account, error) {
	const decrypt = false
	var group struct {
		XMLName xml.Name `xml:"GROUP"`
		Account
	}
	err := s.limited(ctx, func() error { return s.client.read(ctx, &group, "one.group.info", id, decrypt) })
	return group.Account, err
}

// ReadVersion returns OpenNebula's version, such as 7.4.0.
func (s *Session) ReadVersion(ctx context.Context) (version string, err error) {
	err = s.limited(ctx, func() error {
		response, err := s.client.call(ctx, "one.system.version")
		if err == nil {
			version = response.Body()
		}
		return err
	})
	return version, err
}
