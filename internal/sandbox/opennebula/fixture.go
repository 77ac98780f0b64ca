package opennebula

import (
	"net/netip"

	"github.com/omnebula/omnebula/internal/sandbox/opennebula/template"
)

// The users of every new simulator. Credentials are written "user:password", as in ONE_AUTH.
const (
	// AdminUser sees and may do everything. It owns the networks, the image and the template, and shares them with all.
	AdminUser     = "oneadmin"
	AdminPassword = "sandbox-admin"
	AdminAuth     = AdminUser + ":" + AdminPassword

	// TenantUser is the ordinary user that the providers work as. Unlike others, it may create virtual routers.
	TenantUser     = "tenant"
	TenantPassword = "sandbox"
	TenantAuth     = TenantUser + ":" + TenantPassword

	// OtherUser is a second ordinary user, who sees nothing of the first one's.
	OtherUser     = "other"
	OtherPassword = "sandbox-other"
	OtherAuth     = OtherUser + ":" + OtherPassword
)

// The objects of every new simulator. The networks have IDs from 0 in this order; the image and the template have ID 0.
const (
	// PublicNetwork has 4,000 IPv4 addresses, a gateway and a name server.
	PublicNetwork = "public"
	// PrivateNetwork has 4,000 IPv4 addresses and no gateway.
	PrivateNetwork = "private"
	// TinyNetwork has one address.
	TinyNetwork = "tiny"
	// DualStackNetwork has 8 leases, each with IPv4 and IPv6 addresses.
	DualStackNetwork = "dual"
	// EthernetNetwork has 8 leases without IP addresses.
	EthernetNetwork = "ether"
	// IPv6Network has 64 static IPv6 addresses from 2001:db8:6::10, and no IPv4 addresses.
	IPv6Network = "six"

	// TalosImage is an image of 1024 MB.
	TalosImage = "talos"
	// BaseTemplate is a VM template with 1 CPU, 2 virtual CPUs, 2048 MB, TalosImage and a NIC on PrivateNetwork.
	BaseTemplate = "talos-base"
)

// The datastores of every new simulator. There is also "files", with ID 2.
const (
	// SystemDatastore, with ID 0, gets the disks of VMs unless they ask for another.
	SystemDatastore = "system"
	// ImageDatastore has ID 1, and holds TalosImage.
	ImageDatastore = "default"
	// FastDatastore, with ID 100, is a second system datastore.
	FastDatastore = "fast"
	// ArchiveDatastore, with ID 101, is a second image datastore.
	ArchiveDatastore = "archive"
)

// RestrictedSecurityGroup has ID 100 and admits only port 6443. Group 0, "default", is on every NIC and admits everything.
const RestrictedSecurityGroup = "restricted"

const (
	largeNetworkSize = 4000
	imageDatastoreID = 1
)

func newFixture(options Options) *cloud {
	c := newCloud(options)
	users := c.addGroup(usersGroupID, "users")
	admin := c.addUser(0, AdminUser, AdminPassword, c.addGroup(adminGroupID, AdminUser))
	clear(c.addUser(2, TenantUser, TenantPassword, users).cannotCreate)
	c.addUser(3, OtherUser, OtherPassword, users)

	c.setHosts(
		Host{"host0", 0, map[string]string{"RACK": "a", "ARCH": "x86_64"}},
		Host{"host1", firstCustomID, map[string]string{"RACK": "b", "ARCH": "x86_64"}},
		Host{"host2", firstCustomID + 1, map[string]string{"RACK": "c", "ARCH": "x86_64"}})
	c.addNetworks(admin)
	c.addDatastores(admin)
	c.addSecurityGroups(admin)

	c.addSharedImage(admin, TalosImage)
	c.templates.add(&vmTemplate{record{sharedObject(BaseTemplate, admin), template.Template{
		{Name: "CPU", Value: "1"},
		{Name: "VCPU", Value: "2"},
		{Name: "MEMORY", Value: "2048"},
		{Name: "DISK", Vector: template.Vector{"IMAGE": TalosImage, "IMAGE_UNAME": AdminUser}},
		{Name: "NIC", Vector: template.Vector{"NETWORK": PrivateNetwork, "NETWORK_UNAME": AdminUser}},
		{Name: "OS", Vector: template.Vector{"ARCH": "x86_64"}},
		{Name: "CONTEXT", Vector: template.Vector{"NETWORK": "YES", "SET_HOSTNAME": "$NAME"}},
	}}, c.now})
	return c
}

func (c *cloud) addNetworks(owner *user) {
	add := func(name, first string, size int, settings template.Vector) *addressRange {
		r := &addressRange{first: netip.MustParseAddr(first), size: size, leases: map[int]holder{}}
		c.networks.add(&network{object: sharedObject(name, owner), ranges: []*addressRange{r}, settings: settings})
		return r
	}
	add(PublicNetwork, "198.18.0.10", largeNetworkSize, template.Vector{"NETWORK_MASK": "255.255.0.0", "GATEWAY": "198.18.0.1", "DNS": "198.18.0.1"})
	add(PrivateNetwork, "10.20.0.10", largeNetworkSize, template.Vector{"NETWORK_MASK": "255.255.0.0"})
	add(TinyNetwork, "198.51.100.10", 1, nil)
	add(DualStackNetwork, "203.0.113.10", 8, nil).ipv6 = netip.MustParsePrefix("2001:db8::/64")
	add(EthernetNetwork, "0.0.0.10", 8, nil).noIPv4 = true
	six := add(IPv6Network, "0.0.6.10", 64, nil)
	six.noIPv4, six.firstIPv6 = true, netip.MustParseAddr("2001:db8:6::10")
}

func (c *cloud) addDatastores(owner *user) {
	c.datastores.add(&datastore{sharedObject(SystemDatastore, owner), systemStore})
	c.datastores.add(&datastore{sharedObject(ImageDatastore, owner), imageStore})
	c.datastores.add(&datastore{sharedObject("files", owner), fileStore})
	c.datastores.nextID = firstCustomID
	c.datastores.add(&datastore{sharedObject(FastDatastore, owner), systemStore})
	c.datastores.add(&datastore{sharedObject(ArchiveDatastore, owner), imageStore})
}

func (c *cloud) addSecurityGroups(owner *user) {
	add := func(name string, inbound template.Vector) {
		c.securityGroups.add(&securityGroup{record{sharedObject(name, owner), template.Template{
			{Name: "RULE", Vector: template.Vector{"PROTOCOL": "ALL", "RULE_TYPE": "OUTBOUND"}}, {Name: "RULE", Vector: inbound},
		}}, map[int]bool{}})
	}
	add("default", template.Vector{"PROTOCOL": "ALL", "RULE_TYPE": "INBOUND"})
	c.securityGroups.nextID = firstCustomID
	add(RestrictedSecurityGroup, template.Vector{"PROTOCOL": "TCP", "RULE_TYPE": "INBOUND", "RANGE": "6443"})
}

func (c *cloud) addSharedImage(owner *user, name string) int {
	img := c.newImage(owner, c.datastores.byID[imageDatastoreID], localImage, template.Template{
		{Name: "NAME", Value: name}, {Name: "PATH", Value: "/var/tmp/image.qcow2"}, {Name: "DEV_PREFIX", Value: "vd"},
	})
	img.mode |= otherUse
	img.state = imageReady
	return c.images.add(img)
}
