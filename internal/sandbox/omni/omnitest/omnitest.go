// Package omnitest helps tests talk to an Omni, simulated or real, through Omni's own client.
package omnitest

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/url"
	"testing"
	"time"

	"github.com/cosi-project/runtime/pkg/controller/generic"
	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/cosi-project/runtime/pkg/safe"
	"github.com/cosi-project/runtime/pkg/state"
	"github.com/siderolabs/go-api-signature/pkg/client/interceptor"
	"github.com/siderolabs/omni/client/pkg/client/management"
	omniclient "github.com/siderolabs/omni/client/pkg/client/omni"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/encoding/gzip"
)

// The versions of the clusters that NewCluster describes.
const (
	TalosVersion      = "1.12.6"
	KubernetesVersion = "1.34.3"
)

const patience = 3 * time.Minute

// Client is a signed connection to an Omni.
type Client struct {
	state.State
	Management *management.Client
}

// Connect dials an https endpoint for the length of the test. Without a CA it trusts the system's roots.
func Connect(t testing.TB, endpoint, key string, caPEM []byte) *Client {
	t.Helper()
	target, err := url.Parse(endpoint)
	Must(t, err)
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if len(caPEM) > 0 {
		config.RootCAs = x509.NewCertPool()
		config.RootCAs.AppendCertsFromPEM(caPEM)
	}
	signer := interceptor.New(interceptor.Options{ServiceAccountBase64: key})
	conn, err := grpc.NewClient(net.JoinHostPort(target.Hostname(), cmp.Or(target.Port(), "443")),
		grpc.WithTransportCredentials(credentials.NewTLS(config)),
		grpc.WithUnaryInterceptor(signer.Unary()),
		grpc.WithStreamInterceptor(signer.Stream()),
		grpc.WithDefaultCallOptions(grpc.UseCompressor(gzip.Name)),
	)
	Must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return &Client{State: omniclient.NewClient(conn).State(), Management: management.NewClient(conn)}
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually waits until check returns nil, and ends the test with its last error if it never does.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting: %v", err)
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// Await waits until a resource exists and meets all the conditions, and returns it.
func Await[T generic.ResourceWithRD](t testing.TB, st state.State, id string, conditions ...func(T) bool) (res T) {
	t.Helper()
	Eventually(t, func() (err error) {
		if res, err = safe.StateGetByID[T](t.Context(), st, id); err != nil {
			return err
		}
		for _, holds := range conditions {
			if !holds(res) {
				return fmt.Errorf("%s has labels %v and spec %+v", res.Metadata(), res.Metadata().Labels().Raw(), res.Spec())
			}
		}
		return nil
	})
	return res
}

// AwaitGone waits until a resource does not exist.
func AwaitGone[T generic.ResourceWithRD](t testing.TB, st state.State, id string) {
	t.Helper()
	Eventually(t, func() error {
		res, err := safe.StateGetByID[T](t.Context(), st, id)
		switch {
		case err == nil:
			return fmt.Errorf("%s still exists", res.Metadata())
		case state.IsNotFoundError(err):
			return nil
		}
		return err
	})
}

// Edit changes a resource, reading it again if someone else wrote in between.
func Edit[T resource.Resource](t testing.TB, st state.State, res T, change func(T)) error {
	t.Helper()
	_, err := safe.StateUpdateWithConflicts(t.Context(), st, res.Metadata(), func(current T) error {
		change(current)
		return nil
	})
	return err
}

// NewCluster describes a cluster.
func NewCluster(name string) *omnires.Cluster {
	cluster := omnires.NewCluster(name)
	cluster.TypedSpec().Value.TalosVersion, cluster.TypedSpec().Value.KubernetesVersion = TalosVersion, KubernetesVersion
	return cluster
}

// NewControlPlane describes a cluster's control-plane set.
func NewControlPlane(cluster string) *omnires.MachineSet {
	return newSet(cluster, omnires.ControlPlanesResourceID(cluster), omnires.LabelControlPlaneRole)
}

// NewWorkers describes a cluster's default set of workers.
func NewWorkers(cluster string) *omnires.MachineSet {
	return newSet(cluster, omnires.WorkersResourceID(cluster), omnires.LabelWorkerRole)
}

func newSet(cluster, id, role string) *omnires.MachineSet {
	set := omnires.NewMachineSet(id)
	set.Metadata().Labels().Set(omnires.LabelCluster, cluster)
	set.Metadata().Labels().Set(role, "")
	return set
}

// NewPatch describes a patch for all machines of a cluster.
func NewPatch(cluster, id, data string) *omnires.ConfigPatch {
	patch := omnires.NewConfigPatch(id)
	patch.Metadata().Labels().Set(omnires.LabelCluster, cluster)
	patch.TypedSpec().Value.Data = data
	return patch
}
