package openchami

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"

	"github.com/omnebula/omnebula/internal/sandbox/privateca"
)

const gatewayName = privateca.HostName

// authority is the site's private CA, with the certificate that all listeners present.
type authority struct {
	*privateca.Authority
	pool *x509.CertPool
}

func newAuthority() (*authority, error) {
	ca, err := privateca.New("openchami", net.IPv4(127, 0, 0, 1))
	if err != nil {
		return nil, err
	}
	pool := x509.NewCertPool()
	pool.AppendCertsFromPEM(ca.PEM())
	return &authority{Authority: ca, pool: pool}, nil
}

func (a *authority) serverConfig(clients tls.ClientAuthType) *tls.Config {
	return &tls.Config{Certificates: []tls.Certificate{a.Serving}, ClientAuth: clients, ClientCAs: a.pool, MinVersion: tls.VersionTLS12}
}

// gatewayConfig acts like HAProxy's strict-sni.
func (a *authority) gatewayConfig() *tls.Config {
	return &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
		if hello.ServerName != gatewayName {
			return nil, errors.New("unrecognized name")
		}
		return &a.Serving, nil
	}}
}

// ServiceIdentity issues a client certificate with which TokenSmith opens sessions for a subject.
func (s *Server) ServiceIdentity(subject string) (certPEM, keyPEM []byte) {
	pair, err := s.authority.Client(subject)
	if err != nil {
		panic(err) // The same authority has already issued the serving certificate.
	}
	return pair.CrtPEM, pair.KeyPEM
}
