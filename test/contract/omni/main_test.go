// Package omni_test checks what the providers rely on in Omni's API.
//
// It runs against the simulator or, given OMNI_ENDPOINT and OMNI_SERVICE_ACCOUNT_KEY (and OMNI_CA_BASE64
// for a private CA), against a real server. There it needs the Operator role, uses no machines, and
// touches only clusters named omnebula-contract-*, which it creates and removes.
package omni_test

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/cosi-project/runtime/pkg/safe"
	"github.com/cosi-project/runtime/pkg/state"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"

	simulator "github.com/omnebula/omnebula/internal/sandbox/omni"
	"github.com/omnebula/omnebula/internal/sandbox/omni/omnitest"
)

var must = omnitest.Must

var target struct {
	endpoint, key string
	ca            []byte
}

func TestMain(m *testing.M) {
	stop, err := chooseTarget()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer stop()
	m.Run()
}

func chooseTarget() (stop func(), err error) {
	target.endpoint, target.key = os.Getenv("OMNI_ENDPOINT"), os.Getenv("OMNI_SERVICE_ACCOUNT_KEY")
	if (target.endpoint == "") != (target.key == "") {
		return nil, errors.New("set both OMNI_ENDPOINT and OMNI_SERVICE_ACCOUNT_KEY, or neither")
	}
	if target.endpoint != "" {
		if target.ca, err = base64.StdEncoding.DecodeString(os.Getenv("OMNI_CA_BASE64")); err != nil {
			return nil, fmt.Errorf("OMNI_CA_BASE64: %w", err)
		}
		return func() {}, nil
	}
	server, err := simulator.Start(context.Background(), simulator.Options{})
	if err != nil {
		return nil, err
	}
	target.endpoint, target.key, target.ca = server.Endpoint(), server.ServiceAccountKey(), server.CA()
	return server.Close, nil
}

func connect(t *testing.T) *omnitest.Client {
	t.Helper()
	return omnitest.Connect(t, target.endpoint, target.key, target.ca)
}

func newName() string { return "omnebula-contract-" + strings.ToLower(rand.Text()[:10]) }

// removeLater deletes a resource after the test if it exists, even if it is locked.
func removeLater(t *testing.T, client *omnitest.Client, res resource.Resource) {
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
		defer cancel()
		// A failure to unlock shows in the teardown.
		_, _ = safe.StateUpdateWithConflicts(ctx, client, res.Metadata(), func(current resource.Resource) error {
			current.Metadata().Annotations().Delete(omnires.ClusterLocked)
			return nil
		})
		if err := client.TeardownAndDestroy(ctx, res.Metadata()); err != nil && !state.IsNotFoundError(err) {
			t.Errorf("removing %s: %v", res.Metadata(), err)
		}
	})
}

func createCluster(t *testing.T, client *omnitest.Client) (cluster *omnires.Cluster, name string) {
	t.Helper()
	cluster = omnitest.NewCluster(newName())
	removeLater(t, client, cluster)
	must(t, client.Create(t.Context(), cluster))
	return cluster, cluster.Metadata().ID()
}

func wantRefusal(t *testing.T, what string, err error) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(err), "code = InvalidArgument desc = failed to validate: ") {
		t.Errorf("%s: got %v, want a validation refusal", what, err)
	}
}
