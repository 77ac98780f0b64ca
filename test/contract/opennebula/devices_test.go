package opennebula

import (
	"cmp"
	"fmt"
	"net/netip"
	"os"
	"strings"
	"testing"

	gocaerrors "github.com/OpenNebula/one/src/oca/go/src/goca/errors"
	. "github.com/onsi/gomega"

	simulator "github.com/omnebula/omnebula/internal/sandbox/opennebula"
)

func TestEachNICHasItsOwnAddressGatewayAndNameServers(t *testing.T) {
	s := newServer(t)
	ip := s.freeIP()
	v := s.vm(s.held(fmt.Sprintf(`%sNIC=[NETWORK_ID=%d,IP=%s,GATEWAY=192.0.2.1,DNS="192.0.2.2 192.0.2.3"]`, s.nic(), s.network().ID, ip) +
		"\nCONTEXT=[NETWORK=YES]"))
	s.Expect(v.Template.Vector("CONTEXT")).To(haveValues(map[string]string{
		"ETH0_IP": v.ip(), "ETH0_GATEWAY": s.network().Template.Get("GATEWAY"),
		"ETH1_IP": ip, "ETH1_GATEWAY": "192.0.2.1", "ETH1_DNS": "192.0.2.2 192.0.2.3",
	}))
	short, _ := s.listed(v.ID)
	s.Expect(short.Template.Vectors("NIC")).To(HaveExactElements(
		haveValues(map[string]string{"IP": v.ip()}), haveValues(map[string]string{"IP": ip})))
}

func TestAddressOutsideTheNetworkIsRefusedLikeATakenOne(t *testing.T) {
	s := newServer(t)
	s.Expect(s.lease("240.0.0.1")).To(getNoLease)
}

func TestIPv6AddressIsListedAndCanBeChosenOnlyInAStaticRange(t *testing.T) {
	names := simulator.DualStackNetwork + "," + simulator.IPv6Network
	if os.Getenv("ONE_XMLRPC") != "" {
		if names = os.Getenv("ONE_IPV6_NETWORKS"); names == "" {
			t.Skip("ONE_IPV6_NETWORKS is not set")
		}
	}
	for name := range strings.SplitSeq(names, ",") {
		t.Run(name, func(t *testing.T) {
			s := newServer(t)
			network := s.named("one.vnpool.info", name).ID
			id := s.held(fmt.Sprintf("NIC=[NETWORK_ID=%d]\nCONTEXT=[NETWORK=YES]", network))
			short, _ := s.listed(id)
			nic := short.Template.Vector("NIC")
			ip := cmp.Or(nic.Get("IP6"), nic.Get("IP6_GLOBAL"))
			s.Expect(netip.ParseAddr(ip)).To(HaveField("Is6()", true))
			s.Expect(s.vm(id).Template.Vector("CONTEXT").Get("ETH0_IP6")).To(Equal(ip))

			s.remove(id)
			s.Eventually(s.leaseHoldersOf).WithArguments(network).ShouldNot(ContainElement(id))
			chosen := fmt.Sprintf("NIC=[NETWORK_ID=%d,IP6=%q]", network, ip)
			if static := nic.Get("IP6") != ""; static {
				s.Expect(s.vm(s.held(chosen)).Template.Vector("NIC").Get("IP6")).To(Equal(ip))
			}
			s.Expect(s.allocate(small+chosen, true)).Error().To(getNoLease)
		})
	}
}

func TestExtraDisksFollowTheBootDiskInOrder(t *testing.T) {
	s := newServer(t)
	id := s.started(small + s.disk() + "DISK=[TYPE=fs,SIZE=16,FORMAT=raw,DEV_PREFIX=vd]\nDISK=[TYPE=fs,SIZE=32,FORMAT=qcow2,DEV_PREFIX=vd]\nOS=[BOOT=disk0]")
	s.await(id, running)
	s.Expect(s.vm(id).Template.Vectors("DISK")).To(HaveExactElements(
		haveValues(map[string]string{"DISK_ID": "0", "IMAGE_ID": fmt.Sprint(s.image().ID)}),
		haveValues(map[string]string{"DISK_ID": "1", "IMAGE_ID": "", "SIZE": "16"}),
		haveValues(map[string]string{"DISK_ID": "2", "IMAGE_ID": "", "SIZE": "32"})))
}

func TestSecurityGroupsOfANICAreAddedToTheNetworks(t *testing.T) {
	s := newServer(t)
	group := s.made("secgroup", `RULE=[PROTOCOL=TCP,RULE_TYPE=inbound,RANGE="6443"]`)
	s.Expect(s.pooled("secgroup", group).Owner).To(Equal(s.user()))
	guarded := func(id int) string {
		return fmt.Sprintf(`NIC=[NETWORK_ID=%d,SECURITY_GROUPS="%d"]`, s.network().ID, id)
	}
	groupsOf := func(nic string) []string {
		return strings.FieldsFunc(s.vm(s.held(nic)).Template.Vector("NIC").Get("SECURITY_GROUPS"), func(r rune) bool { return r == ',' })
	}
	s.Expect(groupsOf(guarded(group))).To(ConsistOf(append(groupsOf(s.nic()), fmt.Sprint(group))))
	s.Expect(s.try("one.secgroup.delete", group)).To(beRefused(gocaerrors.OneActionError, "VMs using it"))
}

func TestNICOverridesTheNetworksMaskAndIPv6Settings(t *testing.T) {
	s := newServer(t)
	nic := fmt.Sprintf(`NIC=[NETWORK_ID=%d,NETWORK_MASK=255.255.255.128,GATEWAY6="2001:db8::1",PREFIX_LENGTH=80]`, s.network().ID)
	s.Expect(s.vm(s.held(nic + "\nCONTEXT=[NETWORK=YES]")).Template.Vector("CONTEXT")).To(haveValues(map[string]string{
		"ETH0_MASK": "255.255.255.128", "ETH0_IP6_GATEWAY": "2001:db8::1", "ETH0_IP6_PREFIX_LENGTH": "80",
	}))
}
