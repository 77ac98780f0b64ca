package charttest

import (
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
)

// Options configure a repository. The zero value is an open one without TLS.
type Options struct {
	// Username and Password, if set, are asked of every request.
	Username, Password string
	// TLS serves with a certificate of a private authority.
	TLS bool
	// Listener, if set, is served in place of one on loopback. The certificate of TLS is valid only on loopback.
	Listener net.Listener
	// Wrap, if set, sees each request first, and can delay, redirect or fail it.
	Wrap func(next http.Handler) http.Handler
}

// Repository is a running chart repository. It stops with the test.
type Repository struct {
	// URL is the value for chart.repository.
	URL string
	// CA is the PEM certificate to trust, if the repository has TLS.
	CA string

	plainHTTP           bool
	store               func(t T, name, version string, archive []byte)
	requests, downloads atomic.Int64
}

// Publish adds a chart, and returns a reference to it that lacks only the credentials.
func (r *Repository) Publish(t T, chart Chart) addonsv1.HelmChart {
	t.Helper()
	return r.PublishArchive(t, chart.Name, chart.Version, chart.Package(t))
}

// PublishArchive is Publish for any bytes.
func (r *Repository) PublishArchive(t T, name, version string, archive []byte) addonsv1.HelmChart {
	t.Helper()
	r.store(t, name, version, archive)
	return addonsv1.HelmChart{Repository: r.URL, Name: name, Version: version, CA: r.CA, PlainHTTP: r.plainHTTP}
}

// Requests counts all requests, whether or not they were granted.
func (r *Repository) Requests() int { return int(r.requests.Load()) }

// Downloads counts the granted requests for a chart's archive.
func (r *Repository) Downloads() int { return int(r.downloads.Load()) }

func (r *Repository) serve(t T, options Options, handler http.Handler) *httptest.Server {
	if options.Wrap != nil {
		handler = options.Wrap(handler)
	}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.requests.Add(1)
		handler.ServeHTTP(w, request)
	}))
	if options.Listener != nil {
		must(t, server.Listener.Close())
		server.Listener = options.Listener
	}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	t.Cleanup(server.Close)
	if !options.TLS {
		server.Start()
		return server
	}
	server.StartTLS()
	r.CA = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	return server
}

func (o Options) admits(request *http.Request) bool {
	username, password, _ := request.BasicAuth()
	return o.Username == "" || (username == o.Username && password == o.Password)
}
