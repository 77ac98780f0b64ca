// Package privateca issues the certificates of the sandbox's servers.
package privateca

import (
	"crypto/tls"
	stdx509 "crypto/x509"
	"net"
	"time"

	"github.com/siderolabs/crypto/x509"
)

// HostName is the name in every serving certificate.
const HostName = "localhost"

// Authority is a new CA, with a certificate for one server.
type Authority struct {
	ca      *x509.CertificateAuthority
	Serving tls.Certificate
}

// New makes the authority of a server that listens at the address.
func New(server string, address net.IP) (*Authority, error) {
	ca, err := x509.NewSelfSignedCertificateAuthority(append(validity(), x509.ECDSA(true), x509.Organization("Omnebula sandbox "+server))...)
	if err != nil {
		return nil, err
	}
	a := &Authority{ca: ca}
	pair, err := a.issue(server, stdx509.ExtKeyUsageServerAuth, x509.DNSNames([]string{HostName}), x509.IPAddresses([]net.IP{address}))
	if err != nil {
		return nil, err
	}
	a.Serving = *pair.Certificate
	return a, nil
}

// PEM is the authority's own certificate.
func (a *Authority) PEM() []byte { return a.ca.CrtPEM }

// Client issues a client certificate.
func (a *Authority) Client(subject string) (*x509.KeyPair, error) {
	return a.issue(subject, stdx509.ExtKeyUsageClientAuth)
}

func (a *Authority) issue(name string, usage stdx509.ExtKeyUsage, options ...x509.Option) (*x509.KeyPair, error) {
	options = append(options, x509.CommonName(name), x509.KeyUsage(stdx509.KeyUsageDigitalSignature), x509.ExtKeyUsage([]stdx509.ExtKeyUsage{usage}))
	return x509.NewKeyPair(a.ca, append(options, validity()...)...)
}

func validity() []x509.Option {
	return []x509.Option{x509.NotBefore(time.Now().Add(-time.Hour)), x509.NotAfter(time.Now().AddDate(1, 0, 0))}
}
