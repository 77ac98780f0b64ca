package sandbox

import (
	"context"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/omnebula/omnebula/internal/background"
)

const maxRequestBytes = 1 << 20

// RunFunc is the content of a sandbox. It starts everything, calls ready with the control API's
// handlers, and returns once ctx has ended and everything has stopped.
type RunFunc func(ctx context.Context, f Folder, o Options, ready func(*Mux)) error

// Serve is the daemon's side of Up: it serves the control API while run runs.
func Serve(ctx context.Context, f Folder, run RunFunc) error {
	s, listener, err := takeOver(f)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		awaitDisowned(ctx, f, s)
		cancel()
	}()

	g := &gate{token: s.Token, open: make(chan struct{})}
	server := &http.Server{Handler: g, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // Ends with the Close below.
	err = run(ctx, f, s.Options, func(mux *Mux) {
		Handle(mux, ReadyCall, func(context.Context, None) (None, error) { return None{}, nil })
		g.next = &mux.routes
		close(g.open)
	})
	if err != nil {
		err = errors.Join(err, os.WriteFile(f.failureFile(), []byte(err.Error()), 0o600))
	}
	return errors.Join(err, server.Close())
}

func takeOver(f Folder) (state, net.Listener, error) {
	notByUp := errors.New("the daemon is started by `omnebula sandbox up`")
	if f.daemon().Attach() != nil {
		return state{}, nil, notByUp
	}
	s, err := f.readState()
	if err != nil {
		return s, nil, err
	}
	if s.PID != os.Getpid() {
		return s, nil, notByUp
	}
	socket := os.NewFile(background.FirstExtraFD, "control")
	listener, err := net.FileListener(socket)
	return s, listener, errors.Join(err, socket.Close())
}

// awaitDisowned returns when the folder has been deleted or reused, after which Down could not find this daemon.
func awaitDisowned(ctx context.Context, f Folder, own state) {
	ticker := time.NewTicker(2 * time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if s, err := f.readState(); errors.Is(err, ErrNotRunning) || (err == nil && s.Token != own.Token) {
			slog.Info("Stopping: the folder no longer holds this sandbox")
			return
		}
	}
}

// gate admits the bearer of the token, once the sandbox is ready.
type gate struct {
	token string
	open  chan struct{}
	next  http.Handler
}

func (g *gate) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+g.token)) != 1 {
		http.Error(w, "the token in sandbox.json is needed", http.StatusUnauthorized)
		return
	}
	select {
	case <-g.open:
		g.next.ServeHTTP(w, r)
	case <-r.Context().Done():
	}
}

// Mux holds the handlers of the control API.
type Mux struct{ routes http.ServeMux }

// Handle makes handler answer a call.
func Handle[In, Out any](mux *Mux, c Call[In, Out], handler func(context.Context, In) (Out, error)) {
	mux.routes.HandleFunc("POST "+c.path(), func(w http.ResponseWriter, r *http.Request) {
		var in In
		if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxRequestBytes)).Decode(&in); err != nil {
			http.Error(w, "reading the request: "+err.Error(), http.StatusBadRequest)
			return
		}
		out, err := handler(r.Context(), in)
		if err != nil {
			http.Error(w, err.Error(), http.StatusUnprocessableEntity)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		if err := json.NewEncoder(w).Encode(out); err != nil {
			slog.Error("Answering a call", "call", string(c), "err", err)
		}
	})
}
