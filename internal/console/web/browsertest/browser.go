// Package browsertest drives the console in headless Chromium as a user would: by the names of what is on the page.
package browsertest

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/onsi/gomega"
)

// ProgramVariable names the environment variable that says where Chromium is, if it is not on PATH.
const ProgramVariable = "CHROMIUM"

// The window's size at the start.
const (
	Width  = 1360
	Height = 860
)

// patience bounds every wait. It is there to end a test that hangs, and says nothing about speed.
const patience = 3 * time.Minute

// T is what testing.TB and Ginkgo's GinkgoT have in common.
type T interface {
	Helper()
	Cleanup(func())
	Fatalf(format string, args ...any)
	Skipf(format string, args ...any)
}

// Browser is one tab of a browser of its own, which reaches only loopback.
type Browser struct {
	t         T
	g         *gomega.WithT
	tab       context.Context
	downloads string

	mu       sync.Mutex
	problems []string
	origins  map[string]bool
}

// Find returns Chromium's path. Without one it skips the test, except in CI, where a skip would go unseen.
func Find(t T) string {
	t.Helper()
	if program := os.Getenv(ProgramVariable); program != "" {
		return program
	}
	names := []string{"chromium", "chromium-browser", "google-chrome"}
	for _, name := range names {
		if program, err := exec.LookPath(name); err == nil {
			return program
		}
	}
	missing := fmt.Sprintf("this test needs a browser: put one of %s on PATH, or set %s", strings.Join(names, ", "), ProgramVariable)
	if os.Getenv("CI") != "" {
		t.Fatalf("%s", missing)
	}
	t.Skipf("%s", missing)
	return ""
}

// Start starts a browser that ends with the test. The test then fails if any page had a script error, broke its
// Content-Security-Policy or missed an asset.
func Start(t T) *Browser {
	t.Helper()
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(Find(t)),
		chromedp.DisableGPU,
		// The test issuer signs its own certificate.
		chromedp.IgnoreCertErrors,
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("force-prefers-reduced-motion", true),
		chromedp.Flag("disable-lcd-text", true),
		chromedp.Flag("font-render-hinting", "none"),
		chromedp.WSURLReadTimeout(patience),
	})
	b := &Browser{t: t, g: gomega.NewWithT(t), origins: map[string]bool{}}
	b.g.SetDefaultEventuallyTimeout(patience)
	b.g.SetDefaultEventuallyPollingInterval(50 * time.Millisecond)

	var err error
	b.downloads, err = os.MkdirTemp("", "omnebula-downloads-")
	b.g.Expect(err).NotTo(gomega.HaveOccurred())
	process, stop := chromedp.NewExecAllocator(context.Background(), options...)
	tab, closeTab := chromedp.NewContext(process, chromedp.WithListener(b.observe))
	b.tab = tab
	t.Cleanup(func() {
		closeTab()
		stop()
		b.g.Expect(os.RemoveAll(b.downloads)).To(gomega.Succeed())
		b.g.Expect(b.Problems()).To(gomega.BeEmpty(), "errors in the browser")
	})

	// The browser lives as long as the context of its first call, so this one has no deadline.
	b.g.Expect(chromedp.Do(tab)).To(gomega.Succeed())
	b.g.Expect(chromedp.CallBrowser(tab, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{
		Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: b.downloads,
	})).Error().NotTo(gomega.HaveOccurred())
	b.Resize(Width, Height)
	return b
}

func (b *Browser) observe(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch e := event.(type) {
	case *runtime.EventExceptionThrown:
		b.problems = append(b.problems, (&chromedp.ExceptionError{ExceptionDetails: e.ExceptionDetails}).Error())
	case *log.EventEntryAdded:
		// Of failed requests only assets count: the API's refusals are for the page to show.
		if e.Entry.Level == log.EntryLevelError && (e.Entry.Source != log.EntrySourceNetwork || strings.Contains(e.Entry.URL, "/assets/")) {
			b.problems = append(b.problems, e.Entry.URL+": "+e.Entry.Text)
		}
	case *network.EventRequestWillBeSent:
		if address, err := url.Parse(e.Request.URL); err == nil && address.Host != "" {
			b.origins[address.Scheme+"://"+address.Host] = true
		}
	}
}

// Problems returns the script errors, violations of the policy and missing assets so far.
func (b *Browser) Problems() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.problems)
}

// Origins returns where requests have gone.
func (b *Browser) Origins() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Sorted(maps.Keys(b.origins))
}

func (b *Browser) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.tab, patience)
	defer cancel()
	b.g.Expect(chromedp.Do(ctx, actions...)).To(gomega.Succeed())
}
