package browsertest

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
)

//go:embed page.js
var pageScript string

// Keys for Press.
const (
	Enter  = kb.Enter
	Escape = kb.Escape
	Tab    = kb.Tab
	Up     = kb.ArrowUp
)

const mostTabStops = 200

// Open loads a page.
func (b *Browser) Open(address string) {
	b.t.Helper()
	b.do(chromedp.Navigate(address))
}

// Resize sets the window's size.
func (b *Browser) Resize(width, height int64) {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(width, height))
}

// PreferTheme plays a system that is set to light or dark.
func (b *Browser) PreferTheme(theme string) {
	b.t.Helper()
	b.g.Expect(chromedp.Call(b.tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}},
	})).Error().NotTo(gomega.HaveOccurred())
}

// Click presses the first control of that name, once it is there, enabled and not covered. An open dialog hides the rest.
func (b *Browser) Click(name string) {
	b.t.Helper()
	b.g.Eventually(inPage[string](b, "click", name)).Should(gomega.BeEmpty())
}

// Fill types over the text of the field with that label or name.
func (b *Browser) Fill(name, text string) {
	b.t.Helper()
	b.g.Eventually(inPage[string](b, "select", name)).Should(gomega.BeEmpty())
	b.Press(text)
}

// Choose picks a value in a drop-down list.
func (b *Browser) Choose(name, value string) {
	b.t.Helper()
	b.g.Eventually(inPage[string](b, "choose", name, value)).Should(gomega.BeEmpty())
}

// Press types on the keyboard.
func (b *Browser) Press(keys string) {
	b.t.Helper()
	for _, key := range keys {
		events := kb.Encode(key)
		// A real key's text comes with its press, so that a page can hold it back. chromedp sends it afterwards.
		if len(events) == 3 {
			events[0].Text = events[1].Text
			events = slices.Delete(events, 1, 2)
		}
		for _, event := range events {
			b.g.Expect(chromedp.Call(b.tab, input.DispatchKeyEvent, *event)).Error().NotTo(gomega.HaveOccurred())
		}
	}
}

// TabTo presses Tab until the named control has the focus.
func (b *Browser) TabTo(name string) {
	b.t.Helper()
	var passed []string
	for range mostTabStops {
		b.Press(Tab)
		focused := b.Focused()
		if focused == name {
			return
		}
		passed = append(passed, focused)
	}
	b.t.Fatalf("Tab never reaches %q, only %q", name, passed)
}

// Focused returns the name of what has the focus.
func (b *Browser) Focused() string {
	b.t.Helper()
	return must(b, inPage[string](b, "focused"))
}

// Unnamed returns the controls that a screen reader could not name.
func (b *Browser) Unnamed() []string {
	b.t.Helper()
	return must(b, inPage[[]string](b, "unnamed"))
}

// Texts returns the visible text of each element that matches a CSS selector.
func (b *Browser) Texts(selector string) []string {
	b.t.Helper()
	return must(b, inPage[[]string](b, "texts", selector))
}

// Await waits until Texts satisfies the matcher.
func (b *Browser) Await(selector string, matcher types.GomegaMatcher) {
	b.t.Helper()
	b.g.Eventually(inPage[[]string](b, "texts", selector)).Should(matcher, func() string {
		page, _ := inPage[[]string](b, "texts", "body")()
		return fmt.Sprintf("%s on the page %.3000q, with the errors %q", selector, page, b.Problems())
	})
}

// See waits until an element that matches the selector shows the text.
func (b *Browser) See(selector, text string) {
	b.t.Helper()
	b.Await(selector, gomega.ContainElement(gomega.ContainSubstring(text)))
}

// Downloaded waits for a file that the page has saved, and returns its content.
func (b *Browser) Downloaded(pattern string) (content []byte) {
	b.t.Helper()
	b.g.Eventually(func(g gomega.Gomega) {
		files, err := filepath.Glob(filepath.Join(b.downloads, pattern))
		g.Expect(files, err).To(gomega.HaveLen(1))
		content, err = os.ReadFile(files[0])
		g.Expect(content, err).NotTo(gomega.BeEmpty())
	}).Should(gomega.Succeed())
	return content
}

// Screenshot returns the window as a PNG.
func (b *Browser) Screenshot() []byte {
	b.t.Helper()
	return must(b, func() ([]byte, error) { return run(b, chromedp.CaptureScreenshot()) })
}

// Evaluate returns the value of a JavaScript expression, or of the promise that it gives.
func Evaluate[V any](b *Browser, expression string) V {
	b.t.Helper()
	return must(b, func() (V, error) { return run(b, chromedp.Evaluate[V](expression, chromedp.EvalAwaitPromise)) })
}

// inPage returns a function that calls one of page.js.
func inPage[V any](b *Browser, function string, args ...string) func() (V, error) {
	encoded, _ := json.Marshal(append([]string{}, args...))
	asUser := func(p *runtime.EvaluateParams) { p.UserGesture = new(true) }
	return func() (V, error) {
		return run(b, chromedp.Evaluate[V](fmt.Sprintf("%s.%s(...%s)", pageScript, function, encoded), asUser))
	}
}

func run[V any](b *Browser, action chromedp.Action[V]) (V, error) {
	ctx, cancel := context.WithTimeout(b.tab, patience)
	defer cancel()
	return chromedp.Run(ctx, action)
}

func must[V any](b *Browser, get func() (V, error)) V {
	b.t.Helper()
	value, err := get()
	b.g.Expect(err).NotTo(gomega.HaveOccurred())
	return value
}
