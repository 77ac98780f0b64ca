package localcluster_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/omnebula/omnebula/internal/localcluster"
)

const (
	patience = 3 * time.Minute
	// roleVariable makes the test binary play another program.
	roleVariable = "LOCALCLUSTER_TEST_ROLE"
)

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	switch os.Getenv(roleVariable) {
	case "manager":
		fmt.Println(playManager())
	case "owner":
		fmt.Println(playOwner())
	default:
		os.Exit(m.Run())
	}
	os.Exit(1)
}

// selfReport is what the played manager tells about itself.
type selfReport struct {
	PID  int
	Args []string
	Env  map[string]string
}

// playManager is a manager that describes itself at /self, and whose readiness /toggle turns off and on.
func playManager() error {
	flags := pflag.NewFlagSet("manager", pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	address := flags.String("health-addr", "", "")
	crash := flags.String("crash", "", "")
	if err := flags.Parse(os.Args[1:]); err != nil {
		return err
	}
	if *crash != "" {
		return fmt.Errorf("crashing: %s", *crash)
	}
	self := selfReport{PID: os.Getpid(), Args: os.Args[1:], Env: map[string]string{}}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		self.Env[name] = value
	}
	var unready atomic.Bool
	http.HandleFunc("/self", func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(self) })
	http.HandleFunc("/toggle", func(http.ResponseWriter, *http.Request) { unready.Store(!unready.Load()) })
	http.HandleFunc("/readyz", func(w http.ResponseWriter, _ *http.Request) {
		if unready.Load() {
			w.WriteHeader(http.StatusInternalServerError)
		}
	})
	return http.ListenAndServe(*address, nil)
}

// playOwner runs a cluster until it is killed.
func playOwner() error {
	cluster, err := localcluster.Start(context.Background(), localcluster.Options{Dir: os.Args[1], Bare: true})
	if err != nil {
		return err
	}
	fmt.Println(cluster.RESTConfig().Host)
	return <-cluster.Failed()
}

func newG(t *testing.T) *WithT {
	g := NewWithT(t)
	g.SetDefaultEventuallyTimeout(patience / 2)
	g.SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	return g
}

func start(t *testing.T, options localcluster.Options) *localcluster.Cluster {
	t.Helper()
	cluster, err := localcluster.Start(t.Context(), options)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { NewWithT(t).Expect(cluster.Stop()).To(Succeed()) })
	return cluster
}

func clientOf(t *testing.T, server *localcluster.APIServer) client.Client {
	t.Helper()
	g := NewWithT(t)
	scheme := runtime.NewScheme()
	g.Expect(clientgoscheme.AddToScheme(scheme)).To(Succeed())
	g.Expect(clusterv1.AddToScheme(scheme)).To(Succeed())
	c, err := client.New(server.RESTConfig(), client.Options{Scheme: scheme})
	g.Expect(err).NotTo(HaveOccurred())
	return c
}

func parse(t *testing.T, manifest string) *unstructured.Unstructured {
	t.Helper()
	objects, err := localcluster.ParseManifest([]byte(manifest))
	NewWithT(t).Expect(objects, err).To(HaveLen(1))
	return objects[0]
}
