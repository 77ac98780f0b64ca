package pivot

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/internal/addonuse"
	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/kube"
	"github.com/omnebula/omnebula/internal/localcluster"
	"github.com/omnebula/omnebula/internal/testenv"
)

var sourceEnv, targetEnv *testenv.Environment

func TestMain(m *testing.M) {
	var err error
	if targetEnv, err = testenv.Start(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	code := testenv.Run(m, &sourceEnv)
	if err := targetEnv.Stop(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

var (
	errKilled = errors.New("killed")

	fixtureKinds = kinds{
		secretKind: {version: "v1"}, clusterKind: {version: "v1beta2"}, machineKind: {version: "v1beta2"}, imageKind: {version: "v1alpha1"},
		{Group: imageKind.Group, Kind: "OpenNebulaMachine"}: {version: "v1alpha1"}, {Group: imageKind.Group, Kind: "OpenNebulaConnection"}: {version: "v1alpha1"},
		addonuse.HelmRelease: {version: "v1alpha1"},
	}
)

// dropOtherKinds makes each of the hundreds of runs cheap, as a move reads every kind that there is.
var dropOtherKinds = sync.OnceValue(func() error {
	ctx := context.Background()
	for _, env := range []*testenv.Environment{sourceEnv, targetEnv} {
		crds := &apiextensionsv1.CustomResourceDefinitionList{}
		if err := env.Client.List(ctx, crds); err != nil {
			return err
		}
		for _, crd := range crds.Items {
			if _, used := fixtureKinds[schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}]; used {
				continue
			}
			if err := env.Client.Delete(ctx, &crd); err != nil {
				return err
			}
		}
	}
	return nil
})

// rig is one namespace in two real API servers. The move reaches them through proxies, which after each of its
// writes check what must always hold, play the controllers, and may kill it before it hears the answer.
type rig struct {
	*WithT
	t              *testing.T
	options        Options
	source, target *side

	mu sync.Mutex
	// made is what the source had at the start.
	made objects
	// writesLeft is how many more writes the run may make, if positive.
	writesLeft, writes int
	dead               bool
	kill               context.CancelCauseFunc
	// idle sides have no controllers.
	idle map[*side]bool
}

func newRig(t *testing.T, clusters ...string) *rig {
	NewWithT(t).Expect(dropOtherKinds()).To(Succeed())
	r := &rig{WithT: NewWithT(t), t: t, idle: map[*side]bool{}}
	r.source, r.target = &side{Client: sourceEnv.Client, role: "source"}, &side{Client: targetEnv.Client, role: "target"}
	r.options = Options{
		From: r.proxy(sourceEnv.Config), To: r.proxy(targetEnv.Config), Namespace: sourceEnv.Namespace(t), Dir: filepath.Join(t.TempDir(), "move"),
	}
	image := r.apply(r.source, "shared.yaml", "")[2]
	for _, name := range clusters {
		made := r.apply(r.source, "cluster.yaml", name)
		r.own(made[0], made[1])
		r.own(made[1], made[2])
		r.own(made[0], image)
	}
	r.reconcile(r.source, r.read(r.source))
	r.made = r.read(r.source)
	return r
}

func (r *rig) apply(s *side, file, name string) []object {
	manifest, err := os.ReadFile(filepath.Join("testdata", file))
	r.Expect(err).NotTo(HaveOccurred())
	parsed, err := localcluster.ParseManifest([]byte(strings.ReplaceAll(string(manifest), "NAME", name)))
	r.Expect(err).NotTo(HaveOccurred())
	r.Expect(client.IgnoreAlreadyExists(s.Create(r.t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: r.options.Namespace}}))).To(Succeed())
	for _, o := range parsed {
		o.SetNamespace(r.options.Namespace)
		r.Expect(s.Create(r.t.Context(), o, client.FieldOwner("author"))).To(Succeed())
	}
	return parsed
}

func (r *rig) own(owner, o object) {
	r.Expect(r.source.amend(r.t.Context(), o, func(o object) {
		o.SetOwnerReferences(append(o.GetOwnerReferences(), metav1.OwnerReference{
			APIVersion: owner.GetAPIVersion(), Kind: owner.GetKind(), Name: owner.GetName(), UID: owner.GetUID(),
		}))
	})).To(Succeed())
}

func (r *rig) read(s *side) objects {
	found := objects{}
	if err := s.read(context.Background(), found, fixtureKinds, r.options.Namespace); err != nil {
		r.t.Error(err)
	}
	return found
}

// get takes a name such as "Cluster a".
func (r *rig) get(s *side, name string) object {
	for k, o := range r.read(s) {
		if k.String() == name {
			return o
		}
	}
	return nil
}

func (r *rig) patch(s *side, name, patch string) {
	r.Expect(s.Patch(r.t.Context(), r.get(s, name), client.RawPatch(types.MergePatchType, []byte(patch)))).To(Succeed())
}

// reconcile plays core: it confirms a pause, and builds the status of what is not paused.
func (r *rig) reconcile(s *side, all objects) {
	const condition = `{"type":%q,"status":%q,"reason":"Seen","message":"","lastTransitionTime":"2026-01-01T00:00:00Z"}`
	for _, o := range all {
		var status string
		seen, _ := conditionOf(o, "Paused")
		cluster := all[key{clusterKind, o.GetNamespace(), o.GetName()}]
		switch paused := cluster == nil || flag(cluster, "spec", "paused"); {
		case r.idle[s]:
		case isCluster(o) && paused && seen == metav1.ConditionFalse:
			status = fmt.Sprintf(`"conditions":[`+condition+`,`+condition+`]`, "Paused", "True", "ControlPlaneInitialized", "True")
		case isCluster(o) && !paused && seen != metav1.ConditionFalse:
			status = fmt.Sprintf(`"initialization":{"infrastructureProvisioned":true},"conditions":[`+condition+`,`+condition+`]`,
				"Paused", "False", "ControlPlaneInitialized", "True")
		case kindOf(o) == machineKind && !paused && unready(o) != "":
			status = fmt.Sprintf(`"nodeRef":{"name":%q}`, o.GetName())
		}
		if status == "" {
			continue
		}
		if err := s.Status().Patch(context.Background(), o, client.RawPatch(types.MergePatchType, []byte(`{"status":{`+status+`}}`))); err != nil {
			r.t.Error(err)
		}
	}
}

// check states what must hold wherever a move is killed.
func (r *rig) check(source, target objects) {
	whole := func(o object) bool { return o != nil && !apiobject.IsDeleting(o) && !isFenced(o) }
	active := func(o object) bool { return o != nil && !flag(o, "spec", "paused") }
	for k := range r.made {
		if !whole(source[k]) && !whole(target[k]) {
			r.t.Errorf("after write %d, neither side has %s", r.writes, k)
		}
		cluster := key{clusterKind, k.namespace, k.name}
		if active(source[cluster]) && !whole(source[k]) {
			r.t.Errorf("after write %d, the source acts without %s", r.writes, k)
		}
		if active(target[cluster]) && (!whole(target[k]) || whole(source[k]) || active(source[cluster])) {
			r.t.Errorf("after write %d, the target acts while it lacks %s, or the source has not given that up", r.writes, k)
		}
	}
	for _, all := range []objects{source, target} {
		for k, o := range all {
			if apiobject.IsDeleting(o) && !isFenced(o) {
				r.t.Errorf("after write %d, %s is being deleted for real", r.writes, k)
			}
			// The image is left to the garbage collector on purpose.
			if len(all.owners(o)) != len(o.GetOwnerReferences()) && !isFenced(o) && k.kind != imageKind {
				r.t.Errorf("after write %d, %s would be collected as garbage", r.writes, k)
			}
		}
	}
}

func (r *rig) proxy(config *rest.Config) kube.Target {
	address, err := url.Parse(config.Host)
	r.Expect(err).NotTo(HaveOccurred())
	forward := httputil.NewSingleHostReverseProxy(address)
	forward.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	forward.Transport, err = rest.TransportFor(config)
	r.Expect(err).NotTo(HaveOccurred())
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.Method == http.MethodGet {
			forward.ServeHTTP(w, request)
			return
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.dead {
			r.t.Errorf("a write after the kill: %s %s", request.Method, request.URL)
		}
		// The answer is held back, or it could outrun the kill and let the run go on to write in its folder.
		answer := httptest.NewRecorder()
		forward.ServeHTTP(answer, request)
		r.writes++
		source, target := r.read(r.source), r.read(r.target)
		r.check(source, target)
		r.reconcile(r.source, source)
		r.reconcile(r.target, target)
		if r.writesLeft--; r.writesLeft == 0 {
			r.dead = true
			r.kill(errKilled)
			panic(http.ErrAbortHandler)
		}
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(w) // The run hears of a failure.
	}))
	r.t.Cleanup(server.Close)
	path := filepath.Join(r.t.TempDir(), "kubeconfig")
	r.Expect(clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{"it": {Server: server.URL}},
		Contexts: map[string]*clientcmdapi.Context{"it": {Cluster: "it"}}, CurrentContext: "it",
	}, path)).To(Succeed())
	return kube.Target{Kubeconfig: path}
}

type action func(context.Context, Options, func(string)) error

// run kills the action after that many writes, if positive, or once it waits for something that contains until.
func (r *rig) run(do action, writes int, until string) error {
	ctx, cancel := context.WithTimeout(r.t.Context(), 3*time.Minute)
	defer cancel()
	ctx, kill := context.WithCancelCause(ctx)
	defer kill(nil)
	r.mu.Lock()
	r.writesLeft, r.dead, r.kill = writes, false, kill
	r.mu.Unlock()
	err := do(ctx, r.options, func(what string) {
		if until != "" && strings.Contains(what, until) {
			kill(errKilled)
		}
	})
	r.mu.Lock()
	defer r.mu.Unlock()
	return err
}

func (r *rig) finish(do action) error { return r.run(do, 0, "") }

// expectAsMade wants the named objects, or all, with the source's first content, owners and field managers.
func (r *rig) expectAsMade(s *side, names ...string) {
	r.t.Helper()
	describe := func(all objects, o object) map[string]any {
		var owners, managers []string
		for _, owner := range all.owners(o) {
			owners = append(owners, keyOf(owner).String())
		}
		for _, entry := range o.GetManagedFields() {
			if entry.Manager == "author" || entry.Manager == fieldManager {
				managers = append(managers, entry.Manager)
			}
		}
		return map[string]any{
			"content": content(o), "labels": o.GetLabels(), "annotations": o.GetAnnotations(), "finalizers": o.GetFinalizers(),
			"owners": sorted(owners), "managers": managers, "deleting": apiobject.IsDeleting(o),
		}
	}
	got, want, all := map[string]any{}, map[string]any{}, r.read(s)
	for k, o := range r.made {
		if len(names) == 0 || slices.Contains(names, k.String()) {
			want[k.String()], got[k.String()] = describe(r.made, o), nil
			if all[k] != nil {
				got[k.String()] = describe(all, all[k])
			}
		}
	}
	r.Expect(got).To(BeComparableTo(want))
}

func (r *rig) names(s *side) []string {
	var names []string
	for _, o := range r.read(s).sorted() {
		names = append(names, keyOf(o).String())
	}
	return names
}

func (r *rig) holder() Holder {
	status, err := Progress(r.options.Dir)
	r.Expect(err).NotTo(HaveOccurred())
	return status.Holder
}
