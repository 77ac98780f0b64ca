package guest

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/siderolabs/talos/pkg/machinery/config/configloader"

	"github.com/omnebula/omnebula/internal/sandbox/omni"
)

const dialTimeout = 30 * time.Second

// ticket is what a guest needs to join Omni.
type ticket struct {
	address string
	token   string
	roots   []string
	// rootsFrom names where the trusted roots came from.
	rootsFrom string
}

// readUserData accepts only user data that names the given Omni, so a guest never dials anything else.
func readUserData(machine Machine, endpoint string) (ticket, error) {
	if machine.PlatformError != nil {
		return ticket{}, machine.PlatformError
	}
	if len(bytes.TrimSpace(machine.UserData)) == 0 {
		return ticket{}, errors.New("there is no user data")
	}
	config, err := configloader.NewFromBytes(machine.UserData)
	if err != nil {
		// The parser quotes its input, which holds the join token, after its first line.
		cause, _, _ := strings.Cut(err.Error(), "\n")
		return ticket{}, fmt.Errorf("the user data is not a Talos configuration: %s", cause)
	}
	if config.RawV1Alpha1() != nil {
		return ticket{}, errors.New("the user data has a v1alpha1 machine configuration, so the machine does not wait for Omni in maintenance mode")
	}
	if config.SideroLink() == nil || config.SideroLink().APIUrl() == nil {
		return ticket{}, errors.New("the user data has no SideroLinkConfig")
	}
	api := config.SideroLink().APIUrl()
	if origin := api.Scheme + "://" + api.Host; origin != endpoint {
		return ticket{}, fmt.Errorf("the SideroLinkConfig points at %s, not at the sandbox's Omni, %s", origin, endpoint)
	}
	return ticket{
		address:   api.Host,
		token:     api.Query().Get("jointoken"),
		roots:     config.TrustedRoots().ExtraTrustedRootCertificates(),
		rootsFrom: "the user data",
	}, nil
}

// verifyOmni makes a TLS handshake that trusts only the ticket's roots.
func (t ticket) verifyOmni(ctx context.Context) error {
	pool := x509.NewCertPool()
	for _, root := range t.roots {
		pool.AppendCertsFromPEM([]byte(root))
	}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	dialer := tls.Dialer{Config: &tls.Config{RootCAs: pool, NextProtos: []string{"h2"}, MinVersion: tls.VersionTLS12}}
	conn, err := dialer.DialContext(ctx, "tcp", t.address)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return fmt.Errorf("no TrustedRootsConfig in %s trusts Omni's certificate: %w", t.rootsFrom, err)
	}
	if err != nil {
		return fmt.Errorf("connecting to Omni: %w", err)
	}
	_ = conn.Close() // The handshake was all that mattered.
	return nil
}

// TrustDocument returns a TrustedRootsConfig for a CA, as user data and installed configurations need it.
func TrustDocument(caPEM []byte) string {
	return fmt.Sprintf("apiVersion: v1alpha1\nkind: TrustedRootsConfig\nname: omni\ncertificates: %q\n", caPEM)
}

// UserData returns user data with which a guest joins an Omni, using its default token.
func UserData(ctx context.Context, server *omni.Server) ([]byte, error) {
	config, err := server.JoinConfig(ctx, "")
	if err != nil {
		return nil, err
	}
	return []byte(config + "---\n" + TrustDocument(server.CA())), nil
}
