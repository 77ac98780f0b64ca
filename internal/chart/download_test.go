package chart

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/chart/charttest"
	"github.com/omnebula/omnebula/internal/progress"
)

var (
	demo  = charttest.ConfigMapChart("demo", "1.0.0")
	alice = Credentials{"alice", "hunter2-password"}
)

type newRepository func(charttest.T, charttest.Options) *charttest.Repository

func forBothKinds(t *testing.T, test func(*testing.T, *WithT, newRepository)) {
	t.Parallel()
	for name, start := range map[string]newRepository{"http": charttest.NewHTTP, "oci": charttest.NewOCI} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, NewWithT(t), start)
		})
	}
}

func refTo(spec addonsv1.HelmChart, credentials Credentials) Ref {
	return Ref{Repository: spec.Repository, Name: spec.Name, Version: spec.Version, CA: spec.CA, PlainHTTP: spec.PlainHTTP, Credentials: credentials}
}

func waitsWith(reason, text string) OmegaMatcher {
	return WithTransform(progress.AsWait, And(HaveField("Reason", reason), HaveField("Message", ContainSubstring(text))))
}

func failureOf(t *testing.T, cache *Cache, ref Ref) error {
	_, err := cache.Get(t.Context(), ref)
	return err
}

// before returns a wrapper that lets handle answer a request in the repository's place.
func before(handle func(http.ResponseWriter, *http.Request) (answered bool)) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !handle(w, r) {
				next.ServeHTTP(w, r)
			}
		})
	}
}

func isForArchive(r *http.Request) bool {
	return strings.HasSuffix(r.URL.Path, ".tgz") || strings.Contains(r.URL.Path, "/blobs/")
}

func TestAPrivateChartIsOnlyForThoseWithCredentials(t *testing.T) {
	forBothKinds(t, func(t *testing.T, g *WithT, start newRepository) {
		spec := start(t, charttest.Options{Username: alice.Username, Password: alice.Password, TLS: true}).
			Publish(t, charttest.ConfigMapChart("demo", "1.0.0+build.1"))
		cache := NewCache()
		archive, err := cache.Get(t.Context(), refTo(spec, alice))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(archive.Load()).To(HaveField("Metadata.Version", "1.0.0+build.1"))

		for _, other := range []Credentials{{}, {"alice", "wrong-password"}} {
			err := failureOf(t, cache, refTo(spec, other))
			g.Expect(err).To(waitsWith(addonsv1.ChartUnavailableReason, "401 Unauthorized; check chart.credentialsSecretRef"))
			g.Expect(err.Error()).NotTo(ContainSubstring("-password"))
		}
		spec.CA = ""
		g.Expect(failureOf(t, cache, refTo(spec, alice))).To(waitsWith(addonsv1.ChartUnavailableReason, "chart.ca"))
	})
}

func TestUsersShareADownloadThatOutlivesTheFirst(t *testing.T) {
	forBothKinds(t, func(t *testing.T, g *WithT, start newRepository) {
		held := make(chan struct{})
		repository := start(t, charttest.Options{Wrap: before(func(http.ResponseWriter, *http.Request) bool { <-held; return false })})
		ref, cache := refTo(repository.Publish(t, demo), Credentials{}), NewCache()

		impatient, cancel := context.WithCancel(t.Context())
		cancel()
		_, early := cache.Get(impatient, ref)
		failures := make([]error, 20)
		var users sync.WaitGroup
		for i := range failures {
			users.Go(func() { failures[i] = failureOf(t, cache, ref) })
		}
		close(held)
		users.Wait()
		g.Expect(early).To(waitsWith(addonsv1.DownloadingReason, "demo 1.0.0"))
		g.Expect(failures).To(HaveEach(Succeed()))
		g.Expect(repository.Downloads()).To(Equal(1))
	})
}

func TestAFailureIsRememberedForAWhile(t *testing.T) {
	forBothKinds(t, func(t *testing.T, g *WithT, start newRepository) {
		repository, cache, now := start(t, charttest.Options{}), NewCache(), time.Now()
		cache.now = func() time.Time { return now }
		ref := refTo(repository.Publish(t, demo), Credentials{})
		ref.Version = "2.0.0"
		g.Expect(failureOf(t, cache, ref)).To(waitsWith(addonsv1.ChartUnavailableReason, "check the name and the version"))

		requests := repository.Requests()
		repository.Publish(t, charttest.ConfigMapChart("demo", "2.0.0"))
		g.Expect(failureOf(t, cache, ref)).To(HaveOccurred())
		g.Expect(repository.Requests()).To(Equal(requests))
		now = now.Add(unavailableRetry)
		g.Expect(failureOf(t, cache, ref)).To(Succeed())
	})
}

func TestTheCacheDropsWhatWasUsedLongestAgo(t *testing.T) {
	t.Parallel()
	g, repository, cache := NewWithT(t), charttest.NewHTTP(t, charttest.Options{}), NewCache()
	cache.maxBytes = 3*entryBytes - 1
	refs := map[rune]Ref{}
	for _, name := range "abc" {
		refs[name] = refTo(repository.Publish(t, charttest.ConfigMapChart(string(name), "1.0.0")), Credentials{})
	}
	var downloads []int
	for _, name := range "abacab" {
		g.Expect(failureOf(t, cache, refs[name])).To(Succeed())
		downloads = append(downloads, repository.Downloads())
	}
	g.Expect(downloads).To(Equal([]int{1, 2, 2, 3, 3, 4}))
}

func TestASilentRepositoryHoldsUpOnlyItsOwnCharts(t *testing.T) {
	t.Parallel()
	g, cache := NewWithT(t), NewCache()
	silent := charttest.NewHTTP(t, charttest.Options{Wrap: before(func(http.ResponseWriter, *http.Request) bool { <-t.Context().Done(); return true })})
	for i := range 2 * maxDownloads {
		cache.request(t.Context(), Ref{Repository: silent.URL, Name: fmt.Sprint("chart", i), Version: "1.0.0"})
	}
	g.Eventually(silent.Requests).WithTimeout(time.Minute).Should(Equal(maxDownloads / 2))
	g.Expect(failureOf(t, cache, refTo(charttest.NewHTTP(t, charttest.Options{}).Publish(t, demo), Credentials{}))).To(Succeed())
}

// otherHost serves content, and counts the requests that carry credentials.
func otherHost(t *testing.T, content []byte) (address string, signed *atomic.Int32) {
	signed = &atomic.Int32{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			signed.Add(1)
		}
		if content == nil {
			w.WriteHeader(http.StatusForbidden)
		}
		_, _ = w.Write(content)
	}))
	t.Cleanup(server.Close)
	return server.URL, signed
}

func redirectArchives(to string) func(http.Handler) http.Handler {
	return before(func(w http.ResponseWriter, r *http.Request) bool {
		if isForArchive(r) {
			http.Redirect(w, r, to, http.StatusTemporaryRedirect)
		}
		return isForArchive(r)
	})
}

func TestRedirects(t *testing.T) {
	forBothKinds(t, func(t *testing.T, g *WithT, start newRepository) {
		get := func(to string, tls bool) error {
			options := charttest.Options{Username: alice.Username, Password: alice.Password, TLS: tls, Wrap: redirectArchives(to)}
			return failureOf(t, NewCache(), refTo(start(t, options).Publish(t, demo), alice))
		}
		mirror, signed := otherHost(t, demo.Package(t))
		g.Expect(get(mirror, false)).To(Succeed())
		g.Expect(signed.Load()).To(BeZero())

		g.Expect(get(mirror+"/?signature=private", true)).To(And(
			waitsWith(addonsv1.ChartUnavailableReason, "from https to http"), Not(MatchError(ContainSubstring("signature")))))
		closed, _ := otherHost(t, nil)
		g.Expect(get(closed, false)).To(waitsWith(addonsv1.ChartUnavailableReason, "credentials go to the repository's own host only"))
		tampered, _ := otherHost(t, demo.With("extra", "x").Package(t))
		g.Expect(get(tampered, false)).To(MatchError(Or(ContainSubstring("digest"), ContainSubstring("mismatch"))))
	})
}

func TestAddressesInAnIndex(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	get := func(address string) error {
		index, _ := otherHost(t, fmt.Appendf(nil, "entries: {demo: [{version: 1.0.0, urls: [%q]}]}", address))
		return failureOf(t, NewCache(), Ref{Repository: index, Name: "demo", Version: "1.0.0", PlainHTTP: true, Credentials: alice})
	}
	mirror, signed := otherHost(t, demo.Package(t))
	g.Expect(get(mirror + "/demo.tgz")).To(Succeed())
	g.Expect(signed.Load()).To(BeZero())

	open := charttest.NewOCI(t, charttest.Options{}).Publish(t, demo)
	g.Expect(get(open.Repository + "/demo:1.0.0")).To(Succeed())
	private := charttest.NewOCI(t, charttest.Options{Username: alice.Username, Password: alice.Password}).Publish(t, demo)
	g.Expect(get(private.Repository + "/demo:1.0.0")).To(waitsWith(addonsv1.ChartUnavailableReason, "401"))

	file := filepath.Join(t.TempDir(), "demo.tgz")
	g.Expect(os.WriteFile(file, demo.Package(t), 0o600)).To(Succeed())
	g.Expect(get("file://" + file)).To(waitsWith(addonsv1.ChartRefusedReason, `the scheme "file"`))
}

func TestATokenServiceOnAnotherHostGetsNoCredentials(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	service, signed := otherHost(t, []byte(`{"token": "t"}`))
	spec := charttest.NewOCI(t, charttest.Options{Wrap: before(func(w http.ResponseWriter, _ *http.Request) bool {
		w.Header().Set("WWW-Authenticate", fmt.Sprintf("Bearer realm=%q", service))
		w.WriteHeader(http.StatusUnauthorized)
		return true
	})}).Publish(t, demo)
	g.Expect(failureOf(t, NewCache(), refTo(spec, alice))).To(waitsWith(addonsv1.ChartUnavailableReason, "not in its domain"))
	g.Expect(signed.Load()).To(BeZero())
}

func TestSpeaksFor(t *testing.T) {
	for _, c := range []struct {
		server, registry string
		want             bool
	}{
		{"https://registry.example.com:443", "https://Registry.example.com", true},
		{"https://auth.example.com", "https://registry.example.com", true},
		{"https://example.com", "https://registry.example.com", true},
		{"http://auth.example.com", "http://registry.example.com", false},
		{"https://example.org", "https://registry.example.com", false},
		{"https://a.co.uk", "https://b.co.uk", false},
		{"https://192.0.2.1", "https://198.51.2.1", false},
		{"https://auth", "https://registry", false},
	} {
		server, _ := url.Parse(c.server)
		registry, _ := url.Parse(c.registry)
		NewWithT(t).Expect(speaksFor(server, registry)).To(Equal(c.want), "%s for %s", c.server, c.registry)
	}
}

func TestDownloadsStopAtTheLimit(t *testing.T) {
	forBothKinds(t, func(t *testing.T, g *WithT, start newRepository) {
		huge := start(t, charttest.Options{}).PublishArchive(t, "demo", "1.0.0", make([]byte, maxArchiveBytes+1))
		g.Expect(failureOf(t, NewCache(), refTo(huge, Credentials{}))).To(waitsWith(addonsv1.ChartRefusedReason, "the archive is larger than the limit of 16 MiB"))

		endless := start(t, charttest.Options{Wrap: before(func(w http.ResponseWriter, r *http.Request) bool {
			for block := []byte(strings.Repeat(" ", 1<<16)); r.Method == http.MethodGet; {
				if _, err := w.Write(block); err != nil {
					return true
				}
			}
			return false
		})}).Publish(t, demo)
		g.Expect(failureOf(t, NewCache(), refTo(endless, Credentials{}))).To(And(waitsWith(addonsv1.ChartRefusedReason, "is larger than the limit"),
			MatchError(MatchRegexp(`index.yaml .* 64 MiB|OCI manifest .* 1 MiB`))))
	})
}

func TestReadCredentials(t *testing.T) {
	const config = ".dockerconfigjson"
	for _, c := range []struct {
		why, repository string
		data            map[string]string
		problem         string
	}{
		{"a line end is dropped", "https://example.com", map[string]string{"username": "alice\n", "password": "\ufeffhunter2-password\r\n"}, ""},
		{"a key is missing", "https://example.com", map[string]string{"password": alice.Password}, `"username"`},
		{"auth is decoded", "oci://example.com:5000/a", map[string]string{config: `{"auths": {"example.com:5000": {"auth": "YWxpY2U6aHVudGVyMi1wYXNzd29yZA=="}}}`}, ""},
		{"Docker Hub's old name", "oci://docker.io/a", map[string]string{config: `{"auths": {"https://index.docker.io/v1/": {"username": "alice", "password": "hunter2-password"}}}`}, ""},
		{"another host's entry is not used", "oci://example.com/a", map[string]string{config: `{"auths": {"example.org": {"username": "a", "password": "b"}}}`}, "for example.com"},
		{"a helper is not run", "oci://example.com/a", map[string]string{config: `{"credsStore": "helper"}`}, "for example.com"},
		{"it is no JSON", "oci://example.com/a", map[string]string{config: alice.Password}, "not a Docker configuration"},
	} {
		g, data := NewWithT(t), map[string][]byte{}
		for key, value := range c.data {
			data[key] = []byte(value)
		}
		if got, err := ReadCredentials(data, c.repository); c.problem == "" {
			g.Expect(got, err).To(Equal(alice), c.why)
		} else {
			g.Expect(err).To(MatchError(ContainSubstring(c.problem)), c.why)
		}
	}
}
