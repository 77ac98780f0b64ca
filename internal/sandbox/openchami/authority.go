package openchami

import (
	"crypto/tls"
	stdx509 "crypto/x509"
	"errors"
	"net"
	"time"

	"github.com/siderolabs/crypto/x509"
)

const gatewayName = "localhost"

// authority is the site's private CA, with the certificate that all listeners present.
type authority struct {
	ca      *x509.CertificateAuthority
	pool    *stdx509.CertPool
	serving *tls.Certificate
}

func validity() []x509.Option {
	return []x509.Option{x509.NotBefore(time.Now().Add(-time.Hour)), x509.NotAfter(time.Now().AddDate(1, 0, 0))}
}

func newAuthority() (*authority, error) {
	ca, err := x509.NewSelfSignedCertificateAuthority(append(validity(), x509.ECDSA(true), x509.Organization("Omnebula sandbox site"))...)
	if err != nil {
		return nil, err
	}
	a := &authority{ca: ca, pool: stdx509.NewCertPool()}
	a.pool.AppendCertsFromPEM(ca.CrtPEM)
	pair, err := a.issue("openchami", stdx509.ExtKeyUsageServerAuth, x509.DNSNames([]string{gatewayName}), x509.IPAddresses([]net.IP{net.IPv4(127, 0, 0, 1)}))
	if err != nil {
		return nil, err
	}
	a.serving = pair.Certificate
	return a, nil
}

func (a *authority) issue(name string, usage stdx509.ExtKeyUsage, options ...x509.Option) (*x509.KeyPair, error) {
	options = append(options, x509.CommonName(name), x509.KeyUsage(stdx509.KeyUsageDigitalSignature), x509.ExtKeyUsage([]stdx509.ExtKeyUsage{usage}))
	return x509.NewKeyPair(a.ca, append(options, validity()...)...)
}

func (a *authority) serverConfig(clients tls.ClientAuthType) *tls.Config {
	return &tls.Config{Certificates: []tls.Certificate{*a.serving}, ClientAuth: clients, ClientCAs: a.pool, MinVersion: tls.VersionTLS12}
}

// gatewayConfig acts like HAProxy's strict-sni.
func (a *authority) gatewayConfig() *tls.Config {
	return &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
		if hello.ServerName != gatewayName {
			return nil, errors.New("unrecognized name")
		}
		return a.serving, nil
	}}
}

// ServiceIdentity issues a client certificate with which TokenSmith opens sessions for a subject.
func (s *Server) ServiceIdentity(subject string) (certPEM, keyPEM []byte) {
	pair, err := s.authority.issue(subject, stdx509.ExtKeyUsageClientAuth)
	if err != nil {
		panic(err) // The same authority has already issued the serving certificate.
	}
	return pair.CrtPEM, pair.KeyPEM
}
