package localcluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

const (
	loopback    = "127.0.0.1"
	logTailSize = 2 << 10
)

// command describes a child process.
type command struct {
	name string // Names its log.
	path string
	args []string
	env  []string // Its whole environment.
	dir  string
}

// process is a child in a process group of its own, or a goroutine that stands for one.
type process struct {
	name     string
	pid      int
	cancel   context.CancelFunc // Ends the goroutine.
	logPath  string
	logStart int64
	done     chan struct{}
	err      error // Valid once done is closed.
}

// start runs a command with its output in the log, and records it for Cleanup.
func (s *state) start(c command) (*process, error) {
	log, err := s.openLog(c.name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	p := &process{name: c.name, logPath: log.Name(), done: make(chan struct{})}
	if p.logStart, err = log.Seek(0, io.SeekEnd); err != nil {
		return nil, err
	}

	cmd := exec.Command(c.path, c.args...)
	cmd.Env = append([]string{}, c.env...) // Never nil, which would inherit ours.
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = c.dir, log, log, childAttributes()
	started := make(chan error)
	go p.run(cmd, s.path("pids"), started)
	if err := <-started; err != nil {
		return nil, fmt.Errorf("starting %s: %w", c.name, err)
	}
	return p, nil
}

// startGoroutine runs a function as start runs a command.
func (s *state) startGoroutine(name string, run func(ctx context.Context, log io.Writer) error) (*process, error) {
	log, err := s.openLog(name)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	p := &process{name: name, cancel: cancel, logPath: log.Name(), done: make(chan struct{})}
	go func() {
		defer close(p.done)
		defer cancel()
		p.err = errors.Join(run(ctx, log), log.Close())
	}()
	return p, nil
}

func (p *process) run(cmd *exec.Cmd, pidDir string, started chan<- error) {
	// Linux sends the parent-death signal when the forking thread ends, so that thread is held until the child exits.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer close(p.done)

	if err := cmd.Start(); err != nil {
		started <- err
		return
	}
	p.pid = cmd.Process.Pid
	forget, err := record(pidDir, p.pid)
	if err != nil {
		signalGroup(p.pid, syscall.SIGKILL)
	}
	started <- err
	p.err = cmd.Wait()
	signalGroup(p.pid, syscall.SIGKILL) // Whatever it started goes with it.
	forget()
}

func (p *process) exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// stop asks the process to end, kills it after the grace period, and returns once it has gone.
func (p *process) stop(grace time.Duration) {
	if p.exited() {
		return
	}
	if p.cancel != nil {
		p.cancel()
		<-p.done
		return
	}
	if grace > 0 {
		signalGroup(p.pid, syscall.SIGTERM)
		select {
		case <-p.done:
			return
		case <-time.After(grace):
		}
	}
	signalGroup(p.pid, syscall.SIGKILL)
	<-p.done
}

// exitError describes how an exited process ended, with its last words.
func (p *process) exitError() error {
	cause := p.err
	if cause == nil {
		cause = errors.New("exit status 0")
	}
	return fmt.Errorf("%s ended (%w); %s ends with:\n%s", p.name, cause, p.logPath, p.logTail())
}

// lostPort reports whether an exited process found its port taken.
func (p *process) lostPort() bool {
	return bytes.Contains(p.logTail(), []byte(syscall.EADDRINUSE.Error()))
}

func (p *process) logTail() []byte {
	log, err := os.Open(p.logPath)
	if err != nil {
		return nil
	}
	defer func() { _ = log.Close() }()
	end, _ := log.Seek(0, io.SeekEnd)
	tail, _ := io.ReadAll(io.NewSectionReader(log, max(p.logStart, end-logTailSize), logTailSize))
	return bytes.TrimSpace(tail)
}

// signalGroup ignores errors: the only likely one is that the group has already gone.
func signalGroup(pid int, signal syscall.Signal) { _ = syscall.Kill(-pid, signal) }

// freePorts returns distinct loopback ports that were free a moment ago. Whoever uses one must be ready to lose it.
func freePorts(count int) ([]int, error) {
	var listeners []net.Listener
	defer func() {
		for _, listener := range listeners {
			_ = listener.Close()
		}
	}()
	ports := make([]int, count)
	for i := range ports {
		listener, err := net.Listen("tcp", address(0))
		if err != nil {
			return nil, err
		}
		listeners = append(listeners, listener)
		ports[i] = listener.Addr().(*net.TCPAddr).Port
	}
	return ports, nil
}

func address(port int) string { return fmt.Sprintf("%s:%d", loopback, port) }
