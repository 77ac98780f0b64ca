package bundle

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
)

const progressInterval = 2 * time.Second

// Size is a number of bytes.
type Size int64

func (s Size) String() string { return humanize.IBytes(uint64(s)) }

// progress counts what is written to it, and reports in whole lines, which suit a terminal and a CI log alike.
type progress struct {
	log   io.Writer
	total int64

	mu       sync.Mutex
	done     int64
	reported time.Time
}

// startProgress announces a step. A total that is not positive is unknown.
func startProgress(log io.Writer, step string, total int64) *progress {
	if total > 0 {
		step += fmt.Sprintf(" (%s)", Size(total))
	}
	say(log, "%s", step)
	return &progress{log: log, total: total, reported: time.Now()}
}

func (p *progress) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done += int64(len(data))
	if time.Since(p.reported) >= progressInterval {
		p.reported = time.Now()
		if p.total > 0 {
			say(p.log, "  %s of %s", Size(min(p.done, p.total)), Size(p.total))
		} else {
			say(p.log, "  %s", Size(p.done))
		}
	}
	return len(data), nil
}

func say(log io.Writer, format string, args ...any) { _, _ = fmt.Fprintf(log, format+"\n", args...) }
