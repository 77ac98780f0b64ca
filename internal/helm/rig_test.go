package helm

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"helm.sh/helm/v4/pkg/action"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/chart"
	"github.com/omnebula/omnebula/internal/chart/charttest"
	"github.com/omnebula/omnebula/internal/progress"
	"github.com/omnebula/omnebula/internal/testenv"
	"github.com/omnebula/omnebula/internal/workload"
)

var env *testenv.Environment

func TestMain(m *testing.M) { os.Exit(testenv.Run(m, &env)) }

// demo makes the ConfigMap "app", one more for each entry of .Values.extra, and with .Values.invalid one that is refused.
var demo = charttest.ConfigMapChart("demo", "1.0.0").With("templates/extra.yaml", `
{{- range .Values.extra }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ . }}}}
{{- end }}
{{- with .Values.invalid }}
---
{apiVersion: v1, kind: Service, metadata: {name: invalid}, spec: {type: {{ . }}}}
{{- end }}`)

func hook(event string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, annotations: {helm.sh/hook: %[1]s}}}", event)
}

// rig is the release "app" in a namespace of its own.
type rig struct {
	*WithT
	*Release
	t       *testing.T
	content Content
	status  addonsv1.ReleaseStatus

	announced []string
	fetches   int
	// later is added to the clock. Each operation puts it back, so that no retry is due until a test says so.
	later  time.Duration
	writes atomic.Int32
	// afterWrite, if set, is called when the server has answered a write.
	afterWrite func(*http.Request)
}

func newRig(t *testing.T, source charttest.Chart) *rig {
	r := &rig{WithT: NewWithT(t), t: t}
	config := rest.CopyConfig(env.Config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return observer{r, next} })
	cluster, err := workload.NewCluster("test", config, env.Scheme)
	r.Expect(err).NotTo(HaveOccurred())
	r.Release = &Release{
		Cluster: cluster, Namespace: env.Namespace(t), Name: "app", Mark: "v1-ours", Options: OptionsFrom(addonsv1.HelmOptions{}),
		Now: func() time.Time { return time.Now().Add(r.later) },
		Announce: func(_ context.Context, doing *progress.Wait) error {
			r.announced, r.later = append(r.announced, doing.Reason), -time.Hour
			return nil
		},
	}
	r.use(source)
	r.values("")
	return r
}

type observer struct {
	rig  *rig
	next http.RoundTripper
}

func (o observer) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := o.next.RoundTrip(request)
	if request.Method != http.MethodGet && !request.URL.Query().Has("dryRun") {
		if o.rig.writes.Add(1); o.rig.afterWrite != nil {
			o.rig.afterWrite(request)
		}
	}
	return response, err
}

func (r *rig) use(source charttest.Chart) {
	r.content.Chart = chart.Ref{Name: source.Name, Version: source.Version}
	r.content.Fetch = func(context.Context, chart.Ref) (*chart.Archive, error) {
		r.fetches++
		return chart.Open(source.Package(r.t))
	}
}

func (r *rig) values(text string) {
	var err error
	r.content.Values, err = chart.MergeValues(chart.Layer{Data: []byte(text), Secret: strings.Contains(text, "hunter2")})
	r.Expect(err).NotTo(HaveOccurred())
}

func (r *rig) syncIn(ctx context.Context) error { return r.Sync(ctx, r.content, &r.status) }

func (r *rig) sync() error { return r.syncIn(r.t.Context()) }

// expectIdle checks that a sync has the outcome, with no write, no download and no operation.
func (r *rig) expectIdle(outcome OmegaMatcher) {
	r.t.Helper()
	effects := func() []int { return []int{int(r.writes.Load()), r.fetches, len(r.announced)} }
	before := effects()
	r.Expect(r.sync()).To(outcome)
	r.Expect(effects()).To(Equal(before), "writes, downloads and operations")
}

// revisions returns entries such as "2 deployed".
func (r *rig) revisions() []string {
	h, err := r.history(r.t.Context())
	r.Expect(err).NotTo(HaveOccurred())
	entries := []string{}
	for _, one := range h {
		entries = append(entries, fmt.Sprint(one.number, " ", one.status))
	}
	return entries
}

func (r *rig) configMaps() map[string]map[string]string {
	list := &corev1.ConfigMapList{}
	r.Expect(env.Client.List(r.t.Context(), list, client.InNamespace(r.Namespace))).To(Succeed())
	found := map[string]map[string]string{}
	for _, item := range list.Items {
		found[item.Name] = item.Data
	}
	return found
}

func (r *rig) names() []string {
	var names []string
	for name := range r.configMaps() {
		names = append(names, name)
	}
	return names
}

func (r *rig) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: r.Namespace, Name: name}
}

func (r *rig) configMap(name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: r.meta(name)}
}

func (r *rig) patch(obj client.Object, patch string) {
	r.t.Helper()
	r.Expect(env.Client.Patch(r.t.Context(), obj, client.RawPatch(types.MergePatchType, []byte(patch)))).To(Succeed())
}

// byHand installs or upgrades the release as the helm command of version 3 does.
func (r *rig) byHand(values map[string]any) {
	r.t.Helper()
	s, err := r.open(r.t.Context())
	r.Expect(err).NotTo(HaveOccurred())
	archive, err := chart.Open(demo.Package(r.t))
	r.Expect(err).NotTo(HaveOccurred())
	loaded, err := archive.Load()
	r.Expect(err).NotTo(HaveOccurred())
	if len(r.revisions()) == 0 {
		a := action.NewInstall(s.configuration(s.secrets))
		a.ReleaseName, a.Namespace, a.ServerSideApply, a.WaitStrategy, a.DisableOpenAPIValidation = r.Name, r.Namespace, false, s.waitStrategy(), true
		r.Expect(a.Run(loaded, values)).NotTo(BeNil())
		return
	}
	a := action.NewUpgrade(s.configuration(s.secrets))
	a.ServerSideApply, a.WaitStrategy, a.DisableOpenAPIValidation = "false", s.waitStrategy(), true
	r.Expect(a.Run(r.Name, loaded, values)).NotTo(BeNil())
}

func waitsWith(reason string, texts ...string) OmegaMatcher {
	all := []OmegaMatcher{Not(BeNil()), HaveField("Reason", reason)}
	for _, text := range texts {
		all = append(all, HaveField("Message", ContainSubstring(text)))
	}
	return And(HaveOccurred(), WithTransform(progress.AsWait, And(all...)))
}
