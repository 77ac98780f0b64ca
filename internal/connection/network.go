package connection

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"strings"
	"syscall"
)

// DescribeNetworkError leaves out what differs between two tries, such as the local port and the time.
// caField is where the user can name a private certificate authority.
func DescribeNetworkError(err error, caField string) string {
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return "the host name " + dns.Name + " does not resolve"
	}
	if bad, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		cause, _, _ := strings.Cut(bad.Err.Error(), ": current time")
		return "its certificate is not trusted (" + cause + "); " + caField + " takes a private authority"
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return "no answer in time"
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, syscall.ECONNRESET), errors.Is(err, syscall.EPIPE):
		return "the connection was closed without an answer"
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err.Error()
}
