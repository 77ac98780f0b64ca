package faults_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/transport"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

const (
	pollInterval = 500 * time.Millisecond
	// restlessPatience is how many times the patience providers get who keep writing and never arrive.
	restlessPatience = 4
)

var runsStarted atomic.Int32

type runOptions struct {
	// Concurrency is the number of workers of each controller. The default is a released manager's.
	Concurrency int
	// Addons starts the add-on provider too, and gives each cluster an API server of its own.
	Addons bool
	// Shard is the managers' watch filter. Audit, if set, sees each shard's requests to the management cluster.
	Shard string
	Audit func(shard string) transport.WrapperFunc
}

// run is a namespace with managers of its own. A broken invariant ends its context and fails its test.
type run struct {
	*WithT
	t         *testing.T
	ctx       context.Context
	end       context.CancelCauseFunc
	options   runOptions
	namespace string
	providers map[providerName]*deployment
	// processes holds every process so far, by its ID.
	processes  sync.Map
	background sync.WaitGroup

	mu                   sync.Mutex
	clusters             []*cluster
	injector             injector
	faults               int
	lastFault, lastWrite time.Time
	// paused is set while every provider is known to have seen a pause.
	paused bool
	// journal holds the managers' logs, writes and faults. published holds what they wrote to other kinds than Secrets.
	journal, published bytes.Buffer
	// credentials are all that the Secrets have held, whose versions are in secretsRead. patternsMet have found them.
	credentials, secretsRead, patternsMet sets.Set[string]
}

var errRunOver = errors.New("the run is over")

func newRun(t *testing.T, options runOptions) *run {
	t.Helper()
	options.Concurrency = cmp.Or(options.Concurrency, 10)
	r := &run{
		WithT: NewWithT(t), t: t, options: options, namespace: fmt.Sprintf("run%04d", runsStarted.Add(1)),
		providers: map[providerName]*deployment{}, credentials: sets.New[string](), secretsRead: sets.New[string](), patternsMet: sets.New[string](),
	}
	r.ctx, r.end = context.WithCancelCause(context.Background())
	r.setFaults(func(write) fault { return noFault })
	r.SetDefaultEventuallyTimeout(*patience)
	r.SetDefaultEventuallyPollingInterval(pollInterval)
	r.must(management.Client.Create(r.ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: r.namespace}}))
	t.Cleanup(r.finish)
	for name := range providerPrograms {
		if name != addonProvider || options.Addons {
			r.providers[name] = r.deploy(name, options.Shard)
		}
	}
	r.background.Go(func() {
		for ; r.ctx.Err() == nil; sleep(r.ctx, time.Second) {
			r.checkInvariants()
		}
	})
	return r
}

func (r *run) finish() {
	r.checkInvariants()
	r.end(errRunOver)
	if cause := context.Cause(r.ctx); !errors.Is(cause, errRunOver) {
		r.t.Errorf("broken invariant: %v", cause)
	}
	r.background.Wait()
	if err := r.shownCredential(); err != nil {
		r.t.Errorf("broken invariant: %v", err)
	}
	if r.t.Failed() || *keepLogs != "" {
		for _, object := range r.objects() {
			if text, err := yaml.Marshal(object.Object); err == nil && object.GetKind() != "Secret" {
				r.log("LEFT\n%s", text)
			}
		}
		r.t.Logf("the run's writes, faults and logs are in %s", r.saveJournal())
	}
	// Core would go on working at what is left, at the other runs' cost.
	for _, object := range r.objects() {
		if err := discard(context.Background(), &object); err != nil {
			r.t.Logf("discarding %s: %v", nameOf(&object), err)
		}
	}
	for _, c := range r.clusters {
		c.stopBackEnds()
	}
}

// discard deletes an object whatever its finalizers.
func discard(ctx context.Context, object client.Object) error {
	if err := deleteIfThere(ctx, object); err != nil {
		return err
	}
	strip := client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":[]}}`))
	return client.IgnoreNotFound(insist(func() error { return management.Client.Patch(ctx, object, strip) }))
}

func deleteIfThere(ctx context.Context, object client.Object) error {
	return client.IgnoreNotFound(insist(func() error { return management.Client.Delete(ctx, object) }))
}

func (r *run) saveJournal() string {
	file := filepath.Join(cmp.Or(*keepLogs, os.TempDir()), fmt.Sprintf("omnebula-faults-%d-%s.log", os.Getpid(), r.namespace))
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := os.WriteFile(file, r.journal.Bytes(), 0o600); err != nil {
		r.t.Error(err)
	}
	return file
}

func (r *run) log(format string, args ...any) {
	line := fmt.Sprintf(format, args...)
	r.mu.Lock()
	defer r.mu.Unlock()
	fmt.Fprintln(&r.journal, time.Now().Format("15:04:05.000"), line)
}

func (r *run) publish(body []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.published.Write(body)
}

// violate may be called from any goroutine. The first violation is the one reported.
func (r *run) violate(format string, args ...any) {
	if r.ctx.Err() == nil {
		r.log("VIOLATION "+format, args...)
		r.end(fmt.Errorf(format, args...))
	}
}

func (r *run) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// await polls until check returns nil. Its patience counts from the last write, so a slow machine is no failure.
func (r *run) await(what string, check func() error) {
	r.t.Helper()
	for began := time.Now(); ; sleep(r.ctx, pollInterval) {
		if r.ctx.Err() != nil {
			r.t.Fatalf("gave up waiting for %s", what)
		}
		err := check()
		if err == nil {
			r.log("REACHED %s", what)
			r.must(r.shownCredential())
			if *keepLogs != "" {
				r.saveJournal()
			}
			return
		}
		r.mu.Lock()
		idle, busy := min(time.Since(began), time.Since(r.lastWrite), time.Since(r.lastFault)), min(time.Since(began), time.Since(r.lastFault))
		r.mu.Unlock()
		if idle > *patience || busy > restlessPatience**patience {
			r.t.Fatalf("waited in vain for %s: %v", what, err)
		}
	}
}

// quiet fails while a provider is dead, has a stale cache, or has just written.
func (r *run) quiet() error {
	const calm = 2 * time.Second
	for name, d := range r.providers {
		if p := d.process(); p.dead() || p.heldFor() > 0 {
			return fmt.Errorf("the %s provider has not recovered", name)
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.lastWrite) < calm {
		return errors.New("the providers keep writing")
	}
	return nil
}

// objects returns the namespace's Secrets and its objects of Cluster API's groups, from the cache.
func (r *run) objects() []unstructured.Unstructured { return r.list(management.cache) }

func (r *run) list(reader client.Reader) (objects []unstructured.Unstructured) {
	for _, kind := range management.kinds {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(kind)
		if err := reader.List(context.Background(), list, client.InNamespace(r.namespace)); err != nil {
			r.violate("listing %s: %v", kind.Kind, err)
		}
		objects = append(objects, list.Items...)
	}
	slices.SortFunc(objects, func(a, b unstructured.Unstructured) int { return cmp.Compare(nameOf(&a), nameOf(&b)) })
	return objects
}

func nameOf(object *unstructured.Unstructured) string {
	return object.GetKind() + "/" + object.GetName()
}

// patch applies a merge patch, written as YAML.
func (r *run) patch(object client.Object, format string, args ...any) {
	r.t.Helper()
	data, err := yaml.YAMLToJSON(fmt.Appendf(nil, format, args...))
	r.must(err)
	r.must(insist(func() error {
		return management.Client.Patch(r.ctx, object, client.RawPatch(types.MergePatchType, data))
	}))
}
