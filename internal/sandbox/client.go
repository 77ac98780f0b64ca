package sandbox

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// Call names a call of the control API, and ties its request to its answer for both sides.
type Call[In, Out any] string

func (c Call[In, Out]) path() string { return "/v1/" + string(c) }

// None is the request or answer of a call that has none.
type None struct{}

// The calls that only read.
const (
	ReadyCall  Call[None, None]   = "ready"
	EnvCall    Call[None, Env]    = "env"
	StatusCall Call[None, Status] = "status"
)

// Client talks to a running sandbox. Its calls wait for one that is still starting.
type Client struct {
	folder Folder
	state  state
	http   *http.Client
}

// Connect finds the folder's sandbox, or returns ErrNotRunning.
func Connect(f Folder) (*Client, error) {
	s, err := f.readState()
	if err != nil {
		return nil, err
	}
	running, err := f.daemon().Running()
	if err != nil {
		return nil, err
	}
	if !running {
		return nil, fmt.Errorf("%w (the last one ended; its log is %s)", f.notRunning(), f.Log())
	}
	return newClient(f, s), nil
}

func newClient(f Folder, s state) *Client {
	return &Client{folder: f, state: s, http: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}}
}

// Folder is where the sandbox lives.
func (c *Client) Folder() Folder { return c.folder }

// Options are those that the sandbox was started with.
func (c *Client) Options() Options { return c.state.Options }

// PID is the daemon's process ID.
func (c *Client) PID() int { return c.state.PID }

// Env returns the variables that lead programs to the sandbox.
func (c *Client) Env(ctx context.Context) (Env, error) {
	return call(ctx, c, EnvCall, None{})
}

// Status returns what the back ends hold, and what was asked of them.
func (c *Client) Status(ctx context.Context) (Status, error) {
	return call(ctx, c, StatusCall, None{})
}

func call[In, Out any](ctx context.Context, c *Client, name Call[In, Out], in In) (out Out, err error) {
	body, err := json.Marshal(in)
	if err != nil {
		return out, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+c.state.Address+name.path(), bytes.NewReader(body))
	if err != nil {
		return out, err
	}
	req.Header.Set("Authorization", "Bearer "+c.state.Token)
	resp, err := c.http.Do(req)
	if err != nil {
		return out, fmt.Errorf("the sandbox's daemon does not answer: %w", err)
	}
	answer, err := io.ReadAll(resp.Body)
	if err := errors.Join(err, resp.Body.Close()); err != nil {
		return out, err
	}
	if resp.StatusCode != http.StatusOK {
		return out, errors.New(strings.TrimSpace(string(answer)))
	}
	err = json.Unmarshal(answer, &out)
	return out, err
}
