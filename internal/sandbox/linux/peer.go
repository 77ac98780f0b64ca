package linux

import (
	"errors"
	"log/slog"
	"net"
	"sync"
)

// OnlyUser drops the loopback connections of all other users of this machine. The simulator's passwords are public,
// and whoever can create a VM can have a script run. Where the system cannot tell who is calling, all are admitted.
func OnlyUser(listener net.Listener, uid int) net.Listener {
	return &userListener{Listener: listener, uid: uid}
}

type userListener struct {
	net.Listener
	uid    int
	warned sync.Once
}

func (l *userListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err != nil || l.admits(conn) {
			return conn, err
		}
		_ = conn.Close()
	}
}

func (l *userListener) admits(conn net.Conn) bool {
	uid, err := peerUser(conn)
	if errors.Is(err, errors.ErrUnsupported) {
		l.warned.Do(func() {
			slog.Warn("This system cannot tell users apart, so all of them can call the simulated OpenNebula")
		})
		return true
	}
	return err == nil && uid == l.uid
}
