package openchami

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strings"
)

const maxBodyBytes = 16 << 20

// object is a JSON object that is only ever written.
type object = map[string]any

// reply is encoded while the lock is held, and sent after.
type reply struct {
	status int
	header http.Header
	body   []byte
}

type handler func(*http.Request) reply

func text(status int, contentType, body string) reply {
	return reply{status, http.Header{"Content-Type": {contentType}}, []byte(body)}
}

func empty(status int) reply { return text(status, "application/json", "") }

func plainError(status int, message string) reply {
	return text(status, "text/plain; charset=utf-8", message+"\n")
}

func answer[T any](status int, body T) reply {
	r := empty(status)
	r.body = encode(body)
	return r
}

func problem(status int, detail string) reply {
	return answer(status, object{"type": "about:blank", "title": http.StatusText(status), "detail": detail, "status": status}).
		with("Content-Type", "application/problem+json")
}

func (r reply) with(header, value string) reply {
	r.header.Set(header, value)
	return r
}

func encode[T any](value T) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // Only plain data is encoded.
	}
	return data
}

// taking decodes the body for a handler, or answers in the service's own shape of error.
func taking[T any](refuse func(int, string) reply, handle func(*http.Request, T) reply) handler {
	return func(r *http.Request) reply {
		var body T
		if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
			return refuse(http.StatusBadRequest, "error decoding JSON: "+err.Error())
		}
		return handle(r, body)
	}
}

// router adds the routes of one service to a listener.
type router struct {
	server  *Server
	mux     *http.ServeMux
	service Service
	prefix  string
}

// protected adds a route that needs a token.
func (rt router) protected(pattern string, handle handler) {
	rt.public(pattern, func(r *http.Request) reply {
		if refusal := rt.server.checkToken(r); refusal != "" {
			return plainError(http.StatusUnauthorized, refusal)
		}
		return handle(r)
	})
}

func (rt router) public(pattern string, handle handler) {
	verb, path, _ := strings.Cut(pattern, " ")
	s, method := rt.server, string(rt.service)+" "+strings.TrimSuffix(pattern, "{$}")
	s.traffic.methods[method] = true
	rt.mux.HandleFunc(verb+" "+rt.prefix+path, func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
		if err != nil {
			http.Error(w, err.Error(), http.StatusRequestEntityTooLarge)
			return
		}
		if hook := s.traffic.before.Load(); hook != nil && *hook != nil {
			r.Body = io.NopCloser(bytes.NewReader(body))
			(*hook)(method, r)
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		reply := dropped
		serve := func() int {
			reply = s.call(rt.service, method, r, handle)
			return reply.status
		}
		if s.options.Intercept == nil {
			serve()
		} else if !s.options.Intercept(method, r, body, serve) {
			reply = dropped
		}
		if reply.status == dropped.status {
			panic(http.ErrAbortHandler)
		}
		for name, values := range reply.header {
			w.Header()[name] = values
		}
		w.WriteHeader(reply.status)
		_, _ = w.Write(reply.body) // The client has gone.
	})
}

// dropped ends the connection without an answer.
var dropped reply

func (s *Server) call(service Service, method string, r *http.Request, handle handler) reply {
	defer s.lock()()
	s.traffic.calls[method]++
	if s.traffic.down[service] {
		if service == Redfish {
			return dropped
		}
		return text(http.StatusServiceUnavailable, "text/html", "<html><body><h1>503 Service Unavailable</h1></body></html>\n")
	}
	reply := handle(r)
	if s.traffic.toLose[method] > 0 {
		s.traffic.toLose[method]--
		return dropped
	}
	return reply
}
