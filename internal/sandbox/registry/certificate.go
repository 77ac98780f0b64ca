package registry

import (
	"crypto/tls"
	stdx509 "crypto/x509"
	"net"
	"time"

	"github.com/siderolabs/crypto/x509"
)

// newCertificate makes a private CA and a serving certificate for loopback.
func newCertificate() (caPEM []byte, certificate tls.Certificate, err error) {
	notBefore, notAfter := x509.NotBefore(time.Now().Add(-time.Hour)), x509.NotAfter(time.Now().AddDate(1, 0, 0))
	ca, err := x509.NewSelfSignedCertificateAuthority(x509.ECDSA(true), x509.Organization("Omnebula sandbox registry"), notBefore, notAfter)
	if err != nil {
		return nil, certificate, err
	}
	pair, err := x509.NewKeyPair(ca, notBefore, notAfter,
		x509.CommonName("registry"), x509.DNSNames([]string{"localhost"}), x509.IPAddresses([]net.IP{net.IPv4(127, 0, 0, 1)}),
		x509.KeyUsage(stdx509.KeyUsageDigitalSignature), x509.ExtKeyUsage([]stdx509.ExtKeyUsage{stdx509.ExtKeyUsageServerAuth}))
	if err != nil {
		return nil, certificate, err
	}
	return ca.CrtPEM, *pair.Certificate, nil
}
