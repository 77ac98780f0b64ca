// Package openchamitest starts the simulated OpenCHAMI site for a test.
package openchamitest

import (
	"testing"

	"github.com/omnebula/omnebula/internal/sandbox/openchami"
)

// Start runs a site until the test ends.
func Start(t testing.TB, options openchami.Options) *openchami.Server {
	t.Helper()
	server, err := openchami.Start(options)
	if err != nil {
		t.Fatalf("starting the simulated OpenCHAMI: %v", err)
	}
	t.Cleanup(func() {
		if err := server.Close(); err != nil {
			t.Errorf("stopping the simulated OpenCHAMI: %v", err)
		}
	})
	return server
}
