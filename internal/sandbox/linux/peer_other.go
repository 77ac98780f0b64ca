//go:build !linux

package linux

import (
	"errors"
	"net"
)

func peerUser(net.Conn) (int, error) { return 0, errors.ErrUnsupported }
