package cli

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/omnebula/omnebula/internal/phrase"
	"github.com/omnebula/omnebula/internal/up"
)

// heartbeat is how long a log may stay silent, since CI systems end a job that prints nothing.
const heartbeat = 30 * time.Second

// phasePrinter shows phases: on a terminal as one line each, which is redrawn; elsewhere as a line for each event.
type phasePrinter struct {
	out io.Writer
	// width returns 0 for a log.
	width func() int
	now   func() time.Time
	// waitLabel precedes a wait that has a line of its own.
	waitLabel string
	// waitLines, if set, is how many lines below the phase a terminal gives the wait.
	waitLines int

	mu                    sync.Mutex
	phase                 up.Phase
	awaited, shown        string
	start, began, printed time.Time
	ended                 chan struct{}
}

func newPhasePrinter(out io.Writer) *phasePrinter {
	return &phasePrinter{out: out, now: time.Now, start: time.Now(), waitLabel: "waiting for: ", width: func() int { return terminalWidth(out) }}
}

func (p *phasePrinter) Begin(phase up.Phase) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.phase, p.awaited, p.shown, p.began, p.ended = phase, "", "", p.now(), make(chan struct{})
	if p.width() == 0 {
		p.line(string(phase))
	}
	p.redraw()
	go p.tickUntil(p.ended)
}

func (p *phasePrinter) tickUntil(ended <-chan struct{}) {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-ended:
			return
		case <-ticker.C:
			p.tick()
		}
	}
}

// tick shows a wait only if it is there at a tick, so that one that flickers does not flood a log.
func (p *phasePrinter) tick() {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.phase == "":
	case p.width() > 0:
		// What does not fit the line is often the cause, so a wait that lasts is printed whole.
		if p.awaited != p.shown && p.now().Sub(p.printed) >= heartbeat {
			p.shown = p.awaited
			p.line("  " + p.waitLabel + p.awaited)
		}
		p.redraw()
	case p.awaited != p.shown || p.now().Sub(p.printed) >= heartbeat:
		if p.shown = p.awaited; p.awaited == "" {
			p.line("  working")
		} else {
			p.line("  " + p.waitLabel + p.awaited)
		}
	}
}

func (p *phasePrinter) Waiting(what string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if what = shorten(strings.Join(strings.Fields(phrase.Printable(what)), " ")); what != p.awaited && p.width() > 0 {
		p.printed = p.now()
	}
	p.awaited = what
}

func (p *phasePrinter) Note(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for line := range strings.SplitSeq(text, "\n") {
		p.line("  " + phrase.Printable(line))
	}
	p.redraw()
}

func (p *phasePrinter) End(err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.phase == "" {
		return
	}
	outcome := "done in"
	if err != nil {
		outcome = "stopped after"
	}
	p.line(fmt.Sprintf("%s: %s %s", p.phase, outcome, p.now().Sub(p.began).Round(100*time.Millisecond)))
	p.phase = ""
	close(p.ended)
}

// clearLine also clears the lines below.
const clearLine = "\r\x1b[J"

const cursorUp = "\x1b[A"

func (p *phasePrinter) stamp() string {
	seconds := int(p.now().Sub(p.start).Seconds())
	return fmt.Sprintf("[%02d:%02d] ", seconds/60, seconds%60)
}

// line ignores a write that fails, which is no reason to stop the work.
func (p *phasePrinter) line(text string) {
	if text = p.stamp() + text; p.width() > 0 {
		text = clearLine + text
	}
	p.printed = p.now()
	_, _ = fmt.Fprintln(p.out, text)
}

func (p *phasePrinter) redraw() {
	width := p.width()
	if width == 0 || p.phase == "" {
		return
	}
	text := fmt.Sprintf("%s%s (%s)", p.stamp(), p.phase, p.now().Sub(p.began).Round(time.Second))
	lines := []string{joinPresent(": ", text, p.awaited)}
	if p.waitLines > 0 && p.awaited != "" {
		const indent = "        "
		below := wrap(p.awaited, width-len(indent)-1)
		lines[0] = text
		for _, line := range below[:min(len(below), p.waitLines)] {
			lines = append(lines, indent+line)
		}
	}
	for i, line := range lines {
		// A line that wraps could not be erased.
		runes := []rune(line)
		lines[i] = string(runes[:min(len(runes), width-1)])
	}
	_, _ = fmt.Fprint(p.out, clearLine, strings.Join(lines, "\n"), strings.Repeat(cursorUp, len(lines)-1))
}

// shorten cuts the middle out of a wait that quotes a log, whose cause is at its end.
func shorten(text string) string {
	const half = 250
	if runes := []rune(text); len(runes) > 2*half {
		return string(runes[:half]) + " ... " + string(runes[len(runes)-half:])
	}
	return text
}
