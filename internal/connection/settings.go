package connection

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"

	"github.com/omnebula/omnebula/internal/metrics"
)

const byteOrderMark = "\ufeff"

// Settings is everything needed to open a session.
type Settings struct {
	Endpoint string
	// CA holds PEM certificates to trust besides the system's, or is empty.
	CA string
	// Credential is the Secret's value without surrounding white space.
	Credential string
	// Proxy is the URL of an HTTP proxy, and ProxyCredential its user:password. Either may be empty.
	Proxy, ProxyCredential string
	// MaxConcurrentCalls is 0 for the back end's default.
	MaxConcurrentCalls int
	// Own is what a kind with its own Resolve hands to its Open. It must be comparable, and print no secret.
	Own fmt.Stringer
	// Metrics counts the session's calls. It is nil outside a Pool.
	Metrics *metrics.Connection
}

// String keeps the credentials out of logs.
func (s Settings) String() string { return s.Endpoint }

// TLSConfig trusts the system's roots and the connection's CA.
func (s Settings) TLSConfig() *tls.Config {
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	roots.AppendCertsFromPEM([]byte(s.CA))
	return &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
}

// CleanText removes what editors and shells add around a one-line value.
func CleanText(value string) string {
	return strings.TrimSpace(strings.TrimPrefix(value, byteOrderMark))
}

// ParseCA reads PEM, or base64 of PEM, and returns the certificates in canonical PEM. Anything else is
// refused: the result is handed to machines and written into kubeconfigs, where a key must never land.
func ParseCA(text string) (string, error) {
	text = CleanText(text)
	if text == "" {
		return "", nil
	}
	if decoded, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), "")); err == nil {
		text = CleanText(string(decoded))
	}
	// Files that were joined keep their marks, now in the middle.
	text = strings.ReplaceAll(text, byteOrderMark, "")
	var canonical bytes.Buffer
	count := 0
	for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
		count++
		if block.Type != "CERTIFICATE" {
			return "", fmt.Errorf("block %d is a %s; only certificates belong here", count, block.Type)
		}
		if _, err := x509.ParseCertificate(block.Bytes); err != nil {
			return "", fmt.Errorf("certificate %d: %w", count, err)
		}
		canonical.Write(pem.EncodeToMemory(&pem.Block{Type: block.Type, Bytes: block.Bytes}))
	}
	// pem.Decode skips a damaged block without a word.
	if begun := strings.Count(text, "-----BEGIN"); begun != count {
		return "", fmt.Errorf("only %d of its %d PEM blocks are whole", count, begun)
	}
	if count == 0 {
		return "", errors.New("it holds no PEM certificate")
	}
	return canonical.String(), nil
}
