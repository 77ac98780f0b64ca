// Package tap is a reverse proxy for OpenNebula's XML-RPC API that counts calls and injects faults of the wire.
// It works in front of the simulator and of a real server alike.
package tap

import (
	"bytes"
	"context"
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync"
	"time"
)

const maxRequestBytes = 64 << 20

// Tap forwards calls on every path to one endpoint. It is safe for concurrent use.
type Tap struct {
	proxy *httputil.ReverseProxy

	mu     sync.Mutex
	counts Counts
	faults faults
}

// New returns a tap in front of an XML-RPC endpoint, such as http://127.0.0.1:2633/RPC2.
func New(endpoint string) (*Tap, error) {
	target, err := url.Parse(endpoint)
	if err != nil || target.Host == "" || target.Scheme != "http" && target.Scheme != "https" {
		return nil, fmt.Errorf("the OpenNebula endpoint %q is not an http or https URL", endpoint)
	}
	return &Tap{
		counts: Counts{},
		proxy: &httputil.ReverseProxy{
			Rewrite: func(r *httputil.ProxyRequest) {
				*r.Out.URL, r.Out.Host = *target, ""
			},
			// An endpoint that cannot be reached looks the same through the tap.
			ErrorHandler: func(http.ResponseWriter, *http.Request, error) { dropConnection() },
		},
	}, nil
}

// ServeHTTP forwards one call, unless a fault is in the way.
func (t *Tap) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	w.Header().Set("Connection", "close")

	switch f := t.admit(methodName(body)); {
	case f.down:
		dropConnection()
	case f.hang != nil:
		select {
		case <-f.hang:
		case <-r.Context().Done():
		}
		dropConnection()
	case f.lose:
		t.proxy.ServeHTTP(discard{}, r.WithContext(context.WithoutCancel(r.Context())))
		dropConnection()
	default:
		select {
		case <-time.After(f.delay):
			t.proxy.ServeHTTP(w, r)
		case <-r.Context().Done():
		}
	}
}

// dropConnection ends the request without a reply. It does not return.
func dropConnection() {
	panic(http.ErrAbortHandler)
}

// methodName reads no further than the name. It is empty for what is not a call.
func methodName(body []byte) string {
	decoder := xml.NewDecoder(bytes.NewReader(body))
	for {
		token, err := decoder.Token()
		if err != nil {
			return ""
		}
		if start, ok := token.(xml.StartElement); ok && start.Name.Local == "methodName" {
			var name string
			if err := decoder.DecodeElement(&name, &start); err != nil {
				return ""
			}
			return name
		}
	}
}

// discard is a reply that reaches nobody.
type discard struct{}

func (discard) Header() http.Header         { return http.Header{} }
func (discard) Write(b []byte) (int, error) { return len(b), nil }
func (discard) WriteHeader(int)             {}
