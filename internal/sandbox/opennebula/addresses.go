package opennebula

import (
	"encoding/binary"
	"net"
	"net/netip"
	"strconv"

	"github.com/omnebula/omnebula/internal/sandbox/opennebula/template"
)

// addressRange hands out consecutive addresses, each known by its index.
type addressRange struct {
	id    int
	first netip.Addr
	size  int
	// noIPv4 ranges lease no IPv4 address; first only seeds their MACs.
	noIPv4 bool
	// ipv6 is the /64 of a range whose IPv6 addresses follow from the MACs. None of them can be asked for.
	ipv6 netip.Prefix
	// firstIPv6 starts a range of static IPv6 addresses.
	firstIPv6 netip.Addr
	// origin is where in its parent a reservation's range starts.
	origin *lease

	leases map[int]holder
	// next is where the search for a free address starts, so a freed address is not reused at once.
	next int
	// exhausted puts every free address on hold.
	exhausted bool
}

// holder is the VM, VROUTER or VNET that has an address.
type holder struct {
	tag string
	id  int
}

// onHold has the addresses that were put aside by hand.
var onHold = holder{vmKind.tag, -1}

type lease struct {
	from  *addressRange
	index int
}

func (l lease) free() { delete(l.from.leases, l.index) }

// take leases count consecutive addresses: any, or those from the IP, IP6 or MAC that wanted names.
func (r *addressRange) take(h holder, count int, wanted template.Vector) (lease, bool) {
	key, value := wantedAddress(wanted)
	for offset := range r.size {
		index := (r.next + offset) % r.size
		if !r.available(index, count) || key != "" && r.addresses(index)[key] != value {
			continue
		}
		for i := range count {
			r.leases[index+i] = h
		}
		if key == "" {
			r.next = (index + count) % r.size
		}
		return lease{r, index}, true
	}
	return lease{}, false
}

// wantedAddress returns the address that a NIC asks for, if any. Asking for two kinds at once matches no lease.
func wantedAddress(nic template.Vector) (key, value string) {
	for _, candidate := range []string{"IP", "IP6", "MAC"} {
		switch {
		case nic[candidate] == "":
		case key != "":
			return "MAC", ""
		default:
			key, value = candidate, nic[candidate]
		}
	}
	if address, err := netip.ParseAddr(value); err == nil {
		value = address.String()
	}
	return key, value
}

func (r *addressRange) available(index, count int) bool {
	if r.exhausted || index+count > r.size {
		return false
	}
	for i := range count {
		if _, taken := r.leases[index+i]; taken {
			return false
		}
	}
	return true
}

func (r *addressRange) used() int {
	if r.exhausted {
		return r.size
	}
	return len(r.leases)
}

// addresses returns the MAC and IP attributes of one lease.
func (r *addressRange) addresses(index int) template.Vector {
	ip := shift(r.first, index).As4()
	v := template.Vector{"MAC": net.HardwareAddr{2, 0, ip[0], ip[1], ip[2], ip[3]}.String()}
	if !r.noIPv4 {
		v["IP"] = netip.AddrFrom4(ip).String()
	}
	if r.ipv6.IsValid() {
		v["IP6_GLOBAL"] = eui64(r.ipv6.Addr(), ip)
		v["IP6_LINK"] = eui64(netip.MustParseAddr("fe80::"), ip)
	}
	if r.firstIPv6.IsValid() {
		v["IP6"] = shift(r.firstIPv6, index).String()
	}
	return v
}

// shift returns the address n further on. The zero address stays what it is.
func shift(address netip.Addr, n int) netip.Addr {
	if !address.IsValid() {
		return address
	}
	b := address.As16()
	binary.BigEndian.PutUint32(b[12:], binary.BigEndian.Uint32(b[12:])+uint32(n))
	return netip.AddrFrom16(b).Unmap()
}

// eui64 derives an IPv6 address from the MAC that belongs to ip.
func eui64(prefix netip.Addr, ip [4]byte) string {
	address := prefix.As16()
	copy(address[10:], []byte{ip[0], 0xff, 0xfe, ip[1], ip[2], ip[3]})
	return netip.AddrFrom16(address).String()
}

const staticPrefixLength = "64"

func (r *addressRange) definitionXML() string {
	start := r.addresses(0)
	v := template.Vector{
		"AR_ID": strconv.Itoa(r.id), "MAC": start["MAC"], "NEXT_INDEX": strconv.Itoa(r.next), "SHARED": "NO",
		"SIZE": strconv.Itoa(r.size), "TYPE": "ETHER",
	}
	if !r.noIPv4 {
		v["TYPE"], v["IP"] = "IP4", start["IP"]
	}
	if r.ipv6.IsValid() {
		v["TYPE"], v["GLOBAL_PREFIX"] = "IP4_6", r.ipv6.Addr().String()
	}
	if r.firstIPv6.IsValid() {
		v["TYPE"], v["IP6"], v["PREFIX_LENGTH"] = "IP6_STATIC", start["IP6"], staticPrefixLength
	}
	if r.origin != nil {
		v["PARENT_NETWORK_AR_ID"] = strconv.Itoa(r.origin.from.id)
	}
	return v.XML(v.Keys()...)
}

func (r *addressRange) endXML() string {
	last := r.addresses(r.size - 1)
	end := cdata("MAC_END", last["MAC"])
	if !r.noIPv4 {
		end += cdata("IP_END", last["IP"])
	}
	if r.ipv6.IsValid() {
		end += cdata("IP6_GLOBAL", r.addresses(0)["IP6_GLOBAL"]) + cdata("IP6_GLOBAL_END", last["IP6_GLOBAL"])
	}
	if r.firstIPv6.IsValid() {
		end += cdata("IP6_END", last["IP6"])
	}
	return end
}
