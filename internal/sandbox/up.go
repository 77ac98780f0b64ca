package sandbox

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/omnebula/omnebula/internal/background"
)

const startLimit = 10 * time.Minute

// Options says what a sandbox holds.
type Options struct {
	// Empty installs neither Cluster API nor any provider.
	Empty bool `json:"empty,omitempty"`
	// OpenNebulaURL is the XML-RPC endpoint of a real OpenNebula, used in place of the simulator
	// with the credentials in ONE_AUTH.
	OpenNebulaURL string `json:"openNebulaURL,omitempty"`
}

// String gives the options as the command line would.
func (o Options) String() string {
	var flags []string
	if o.Empty {
		flags = append(flags, "--empty")
	}
	if o.OpenNebulaURL != "" {
		flags = append(flags, "--opennebula-url "+o.OpenNebulaURL)
	}
	if len(flags) == 0 {
		return "no flags"
	}
	return strings.Join(flags, " ")
}

func (o Options) validate() error {
	if o.OpenNebulaURL == "" {
		return nil
	}
	u, err := url.Parse(o.OpenNebulaURL)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" || u.User != nil {
		return errors.New("--opennebula-url must look like http://host:2633/RPC2, with the credentials in ONE_AUTH")
	}
	return nil
}

// Up returns once a sandbox with these options is ready in the folder, and tells whether it had to start one.
// program is the path of the omnebula CLI, which becomes the daemon. What a killed sandbox left is cleared first.
func Up(ctx context.Context, program string, f Folder, o Options) (client *Client, started bool, err error) {
	if err := o.validate(); err != nil {
		return nil, false, err
	}
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return nil, false, err
	}
	turn, err := background.Lock(ctx, string(f))
	if err != nil {
		return nil, false, err
	}
	defer func() { err = errors.Join(err, turn.Close()) }()

	client, err = Connect(f)
	switch {
	case errors.Is(err, ErrNotRunning):
		client, err = start(ctx, program, f, o)
		return client, err == nil, err
	case err != nil:
		return nil, false, err
	case client.Options() != o:
		return nil, false, fmt.Errorf("the sandbox in %s was started with %s: run `omnebula sandbox down` first, or choose another folder with --dir", f, client.Options())
	}
	return client, false, client.awaitReady(ctx)
}

func start(ctx context.Context, program string, f Folder, o Options) (*Client, error) {
	if _, err := remove(ctx, f); err != nil {
		return nil, err
	}
	if err := f.checkVacant(); err != nil {
		return nil, err
	}
	s, err := launch(ctx, program, f, o)
	if err != nil {
		return nil, fmt.Errorf("starting the sandbox's daemon: %w", err)
	}
	client := newClient(f, s)
	if err := client.awaitReady(ctx); err != nil {
		// The files stay for their logs, until the next up or down.
		return nil, errors.Join(err, f.daemon().Stop(context.WithoutCancel(ctx), s.PID))
	}
	return client, nil
}

// launch hands the daemon its listener, so that a call can wait for it from the start.
func launch(ctx context.Context, program string, f Folder, o Options) (s state, err error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return s, err
	}
	defer func() { err = errors.Join(err, listener.Close()) }()
	s = state{Kind: stateKind, Version: stateVersion, Options: o, Address: listener.Addr().String(), Token: rand.Text()}
	if err := f.writeState(s); err != nil {
		return s, err
	}
	if err := os.Mkdir(f.Data(), 0o700); err != nil {
		return s, err
	}

	socket, err := listener.File()
	if err != nil {
		return s, err
	}
	defer func() { err = errors.Join(err, socket.Close()) }()

	cmd := exec.Command(program, "sandbox", "daemon", "--dir", string(f))
	cmd.ExtraFiles = []*os.File{socket}
	err = f.daemon().Launch(ctx, cmd, func(pid int) error {
		s.PID = pid
		return f.writeState(s)
	})
	return s, err
}

// awaitReady waits for the daemon to finish starting, and explains a failure.
func (c *Client) awaitReady(ctx context.Context) error {
	limited, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	_, err := call(limited, c, ReadyCall, None{})
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case limited.Err() != nil:
		return fmt.Errorf("the sandbox was not ready after %s\nlog: %s", startLimit, c.folder.Log())
	}
	if cause, readErr := os.ReadFile(c.folder.failureFile()); readErr == nil {
		err = errors.New(string(cause))
	}
	return fmt.Errorf("the sandbox did not start: %w\nlog: %s", err, c.folder.Log())
}
