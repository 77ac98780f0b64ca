package doctor

import (
	"fmt"
	"math/big"
	"net/netip"
	"slices"
	"strings"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	one "github.com/omnebula/omnebula/internal/opennebula"
)

// kind is a kind of OpenNebula object that a manifest can name.
type kind struct {
	check Check
	// acl is its name in an ACL rule.
	acl string
	// unusable says what is wrong with an object and what to do, or nothing.
	unusable func(one.Surveyed) (fault, fix string)
}

// States and types in OpenNebula's numbers.
const (
	imageDisabled, imageError       = 3, 5
	networkError                    = 5
	datastoreDisabled               = 1
	imageDatastore, systemDatastore = 0, 1
)

var (
	securityGroups = kind{SecurityGroupCheck, "SECGROUP", func(one.Surveyed) (fault, fix string) { return "", "" }}

	machineTemplates = kind{TemplateCheck, "TEMPLATE", func(o one.Surveyed) (fault, fix string) {
		if isRouterTemplate(o) {
			return "is a virtual router's", "name a template without VROUTER=YES"
		}
		return "", ""
	}}
	routerTemplates = kind{TemplateCheck, "TEMPLATE", func(o one.Surveyed) (fault, fix string) {
		if !isRouterTemplate(o) {
			return "is not a virtual router's", "name a template with VROUTER=YES"
		}
		return "", ""
	}}
	images = kind{ImageCheck, "IMAGE", func(o one.Surveyed) (fault, fix string) {
		switch o.State {
		case imageDisabled:
			return "is disabled", fmt.Sprintf("as its owner: oneimage enable %d", o.ID)
		case imageError:
			return "is in ERROR", fmt.Sprintf("see `oneimage show %d`, then delete it and import it again", o.ID)
		default:
			return "", ""
		}
	}}
	networks = kind{NetworkCheck, "NET", func(o one.Surveyed) (fault, fix string) {
		if o.State == networkError {
			return "is in ERROR", fmt.Sprintf("see `onevnet show %d`, and have an administrator run `onevnet recover`", o.ID)
		}
		return "", ""
	}}
	imageDatastores  = datastoresOf(imageDatastore, "IMAGE_DS")
	systemDatastores = datastoresOf(systemDatastore, "SYSTEM_DS")
)

func isRouterTemplate(o one.Surveyed) bool {
	return strings.EqualFold(o.Template.Get("VROUTER"), "YES")
}

func datastoresOf(wanted int, typeName string) kind {
	return kind{DatastoreCheck, "DATASTORE", func(o one.Surveyed) (fault, fix string) {
		switch {
		case o.Type != wanted:
			return "is of the wrong type", "name a datastore of the type " + typeName
		case o.State == datastoreDisabled:
			return "is disabled", fmt.Sprintf("as an administrator: onedatastore enable %d", o.ID)
		default:
			return "", ""
		}
	}}
}

// finder looks up what one subject names, and reports on each.
type finder struct {
	Findings
	*cloud
}

func (c *cloud) finderFor(subject string) finder { return finder{c.report.About(subject), c} }

func (f finder) named(k kind, pool one.SurveyedPool, ref infrav1.OpenNebulaReference) (one.Surveyed, bool) {
	object, err := pool.Named(ref.Name)
	if ref.ID != nil {
		object, err = pool.WithID(int(*ref.ID))
	}
	return object, f.usable(k, pool.Noun, object, err)
}

// selected follows a DISK or a NIC of a base template, if it picks anything.
func (f finder) selected(k kind, pool one.SurveyedPool, fields one.Template, key string) (one.Surveyed, bool) {
	if fields.Get(key)+fields.Get(key+"_ID") == "" {
		return one.Surveyed{}, false
	}
	object, err := pool.SelectedBy(fields, key)
	return object, f.usable(k, pool.Noun, object, err)
}

func (f finder) usable(k kind, noun string, object one.Surveyed, err error) bool {
	switch fault, fix := k.unusable(object); {
	case one.KindOf(err) == one.Ambiguous:
		f.Failf(k.check, "name it by id", "%v", err)
	case err != nil:
		f.Failf(k.check, fmt.Sprintf("correct the reference, or as an administrator: oneacl create '#%d %s/#ID USE'", f.user.ID, k.acl), "%v", err)
	case fault != "":
		f.Failf(k.check, fix, "%s %q %s", noun, object.Name, fault)
	default:
		f.Passf(k.check, "%s %q is ID %d of %s", noun, object.Name, object.ID, object.Owner)
		return true
	}
	return false
}

// checkAddress takes an address that is asked for, or "".
func (f finder) checkAddress(network one.Surveyed, address string) {
	if address != "" && !slices.ContainsFunc(network.Ranges, func(r one.Template) bool { return inRange(r, address) }) {
		ranges := "ranges"
		if isIPv6(address) {
			ranges = "IP6_STATIC or IP4_6_STATIC ranges"
		}
		f.Failf(NetworkCheck, fmt.Sprintf("choose one from the %s that `onevnet show %d` lists", ranges, network.ID), "network %q does not have the address %s", network.Name, address)
	}
}

func isIPv6(address string) bool { return strings.Contains(address, ":") }

func inRange(addresses one.Template, address string) bool {
	key := "IP"
	if isIPv6(address) {
		key = "IP6" // Only a static range has it, and no other leases by address.
	}
	first, errFirst := netip.ParseAddr(addresses.Get(key))
	wanted, errWanted := netip.ParseAddr(address)
	size, sized := new(big.Int).SetString(addresses.Get("SIZE"), 10)
	if errFirst != nil || errWanted != nil || !sized {
		return false
	}
	offset := new(big.Int).Sub(new(big.Int).SetBytes(wanted.AsSlice()), new(big.Int).SetBytes(first.AsSlice()))
	return offset.Sign() >= 0 && offset.Cmp(size) < 0
}
