package linux

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync"

	"golang.org/x/sys/unix"
)

// errNoOwner means that no process holds the other end of a connection any more.
var errNoOwner = errors.New("the other end has been closed")

// The messages of sock_diag(7). Ports are in network order, and numbers in this machine's.
type (
	socketID struct {
		SourcePort, DestinationPort [2]byte
		Source, Destination         [16]byte
		Interface                   uint32
		Cookie                      [2]uint32
	}
	socketRequest struct {
		Header           unix.NlMsghdr
		Family, Protocol uint8
		_                [2]byte
		States           uint32
		ID               socketID
	}
	socketReply struct {
		Header     unix.NlMsghdr
		_          [4]byte
		ID         socketID
		_          [3]uint32
		UID, Inode uint32
	}
)

// canLookUp tries a socket that is known to exist, since a kernel without the feature answers as for one that does not.
var canLookUp = sync.OnceValue(func() bool {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return true // When in doubt, check.
	}
	defer func() { _ = listener.Close() }()
	address, err := netip.ParseAddrPort(listener.Addr().String())
	if err == nil {
		_, err = lookUp(address, netip.AddrPortFrom(netip.IPv4Unspecified(), 0))
	}
	return err == nil
})

// peerUser returns the owner of the other end of an IPv4 connection within this machine.
func peerUser(conn net.Conn) (int, error) {
	if !canLookUp() {
		return 0, errors.ErrUnsupported
	}
	peer, peerErr := netip.ParseAddrPort(conn.RemoteAddr().String())
	own, err := netip.ParseAddrPort(conn.LocalAddr().String())
	if err := errors.Join(peerErr, err); err != nil {
		return 0, err
	}
	return lookUp(peer, own)
}

func lookUp(source, destination netip.AddrPort) (uid int, err error) {
	const every = ^uint32(0)
	request := socketRequest{Family: unix.AF_INET, Protocol: unix.IPPROTO_TCP, States: every, ID: socketID{Cookie: [2]uint32{every, every}}}
	request.Header = unix.NlMsghdr{Len: uint32(binary.Size(request)), Type: unix.SOCK_DIAG_BY_FAMILY, Flags: unix.NLM_F_REQUEST}
	binary.BigEndian.PutUint16(request.ID.SourcePort[:], source.Port())
	binary.BigEndian.PutUint16(request.ID.DestinationPort[:], destination.Port())
	copy(request.ID.Source[:], source.Addr().AsSlice())
	copy(request.ID.Destination[:], destination.Addr().AsSlice())

	var reply socketReply
	if err := askKernel(&request, &reply); err != nil {
		return 0, fmt.Errorf("looking up the socket at %s: %w", source, err)
	}
	// Without a match for both ends, the kernel answers with a listener on the source's port.
	if reply.Header.Type != unix.SOCK_DIAG_BY_FAMILY || reply.Inode == 0 || reply.ID.DestinationPort != request.ID.DestinationPort {
		return 0, errNoOwner
	}
	return int(reply.UID), nil
}

func askKernel(request *socketRequest, reply *socketReply) error {
	message, err := binary.Append(nil, binary.NativeEndian, request)
	if err != nil {
		return err
	}
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(fd) }()
	if _, err := unix.Write(fd, message); err != nil { // The answer is there when this returns.
		return err
	}
	answer := make([]byte, 1024)
	if _, err := unix.Read(fd, answer); err != nil {
		return err
	}
	_, err = binary.Decode(answer, binary.NativeEndian, reply)
	return err
}
