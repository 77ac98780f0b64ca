// Package schema_test holds the generated CRDs to their word, on a real kube-apiserver: every CEL rule accepts one
// case and refuses another, and every field of a spec, when set, changed and unset, is refused or has an effect.
//
// The tests walk the CRDs, so a new rule or field fails them until testdata has a case for it.
package schema_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/omnebula/omnebula/addons"
	"github.com/omnebula/omnebula/controlplane"
	"github.com/omnebula/omnebula/infrastructure"
	"github.com/omnebula/omnebula/internal/testenv"
)

var (
	env         *testenv.Environment
	patience    = flag.Duration("schema.patience", 2*time.Minute, "how long a controller may take to act on an edit")
	showEffects = flag.Bool("schema.effects", false, "log what is seen after each edit")
)

func TestMain(m *testing.M) {
	// The tests mostly wait, so the number of processors is too low a default.
	_ = flag.Set("test.parallel", "16")
	os.Exit(testenv.Run(m, &env, infrastructure.AddToScheme, controlplane.AddToScheme, addons.AddToScheme))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// readLists joins the lists in the files of a folder of testdata.
func readLists[T any](t *testing.T, folder string) (all []T) {
	t.Helper()
	names, err := filepath.Glob(filepath.Join("testdata", folder, "*.yaml"))
	must(t, err)
	for _, name := range names {
		all = append(all, readYAML[[]T](t, name)...)
	}
	return all
}

func readYAML[T any](t *testing.T, name string) (value T) {
	t.Helper()
	data, err := os.ReadFile(name)
	must(t, err)
	// Strict decoding of the YAML itself would not let a key override one that << has merged in.
	if data, err = yaml.YAMLToJSON(data); err == nil {
		err = yaml.UnmarshalStrict(data, &value)
	}
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return value
}

// tally counts distinct things under headings, and logs the counts when the test and its subtests have ended.
type tally struct {
	mu     sync.Mutex
	things map[string]map[string]bool
}

func newTally(t *testing.T) *tally {
	counts := &tally{things: map[string]map[string]bool{}}
	t.Cleanup(func() {
		text := ""
		for _, heading := range slices.Sorted(maps.Keys(counts.things)) {
			text += fmt.Sprintf("\n%5d %s", len(counts.things[heading]), heading)
		}
		t.Log(text)
	})
	return counts
}

func (c *tally) add(heading, thing string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.things[heading] == nil {
		c.things[heading] = map[string]bool{}
	}
	c.things[heading][thing] = true
}
