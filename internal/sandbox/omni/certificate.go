package omni

import (
	"crypto/tls"
	stdx509 "crypto/x509"
	"net"
	"time"

	"github.com/siderolabs/crypto/x509"
)

// newCertificate makes a private CA and a serving certificate for the address.
func newCertificate(address net.IP) (caPEM []byte, certificate tls.Certificate, err error) {
	notBefore, notAfter := x509.NotBefore(time.Now().Add(-time.Hour)), x509.NotAfter(time.Now().AddDate(1, 0, 0))
	ca, err := x509.NewSelfSignedCertificateAuthority(x509.ECDSA(true), x509.Organization("Omnebula sandbox"), notBefore, notAfter)
	if err != nil {
		return nil, certificate, err
	}
	pair, err := x509.NewKeyPair(ca, notBefore, notAfter,
		x509.CommonName("omni"),
		x509.DNSNames([]string{"localhost"}),
		x509.IPAddresses([]net.IP{address}),
		x509.KeyUsage(stdx509.KeyUsageDigitalSignature),
		x509.ExtKeyUsage([]stdx509.ExtKeyUsage{stdx509.ExtKeyUsageServerAuth}),
	)
	if err != nil {
		return nil, certificate, err
	}
	return ca.CrtPEM, *pair.Certificate, nil
}
