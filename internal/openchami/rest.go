package openchami

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/omnebula/omnebula/internal/connection"
)

// service is the REST API of one of OpenCHAMI's services.
type service struct {
	peer
	base   string
	tokens tokenSource
	// slots is nil for the poller, which must not wait behind other calls.
	slots *connection.Slots
}

// call is one request. Its path is already escaped.
type call struct {
	method, path string
	// body is sent as JSON, unless it is nil.
	body any
	// list allows an answer as large as the inventory.
	list bool
	// public sends no token.
	public bool
	// confidential keeps the service's words out of errors, since they may repeat the body.
	confidential bool
}

// baseURL checks a URL of the spec and makes it end in suffix.
func baseURL(field, text, suffix string) (string, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil || strings.ContainsAny(text, "?#") {
		return "", fmt.Errorf("%s must be an http or https URL without credentials, a query or a fragment", field)
	}
	u.Host = strings.ToLower(u.Host)
	return strings.TrimSuffix(strings.TrimRight(u.String(), "/"), suffix) + suffix, nil
}

// pathOf names one object of a collection. A name that would select something else is refused.
func pathOf(collection, name string) (string, error) {
	if strings.Trim(name, ".") == "" || strings.Contains(name, "/") {
		return "", failure(Refused, "%q is not a name that OpenCHAMI can hold", name)
	}
	return collection + "/" + url.PathEscape(name), nil
}

// get reads a JSON answer.
func get[T any](ctx context.Context, s service, path string) (T, error) {
	return decoded[T](ctx, s, call{method: http.MethodGet, path: path})
}

// list reads a JSON answer that grows with the site.
func list[T any](ctx context.Context, s service, path string) (T, error) {
	return decoded[T](ctx, s, call{method: http.MethodGet, path: path, list: true})
}

// getNamed reads one object of a collection.
func getNamed[T any](ctx context.Context, s service, collection, name string) (T, error) {
	path, err := pathOf(collection, name)
	if err != nil {
		return *new(T), err
	}
	return get[T](ctx, s, path)
}

func decoded[T any](ctx context.Context, s service, c call) (T, error) {
	var value T
	body, err := s.do(ctx, c)
	if err == nil && json.Unmarshal(body, &value) != nil {
		return *new(T), s.strange()
	}
	return value, err
}

func (s service) strange() error {
	return failure(Unanswered, "%s: the answer is not of that service; check the URL %s", s.name, s.base)
}

// change sends a request about one object of a collection, and ignores the answer's body.
func (s service) change(ctx context.Context, collection, name string, c call) error {
	path, err := pathOf(collection, name)
	if err != nil {
		return err
	}
	c.path = path + c.path
	_, err = s.do(ctx, c)
	return err
}

func (s service) do(ctx context.Context, c call) ([]byte, error) {
	leave, err := enter(ctx, s.slots, "OpenCHAMI")
	if err != nil {
		return nil, err
	}
	defer leave()
	if c.public {
		return s.try(ctx, c, "")
	}
	token, err := s.tokens.token(ctx, "")
	if err != nil {
		return nil, err
	}
	body, refusal := s.try(ctx, c, token)
	if KindOf(refusal) != Unauthenticated {
		return body, refusal
	}
	// A refused call had no effect, so any call can be repeated with a newer token.
	newer, err := s.tokens.token(ctx, token)
	if err != nil {
		return nil, err
	}
	if newer == token {
		return nil, refusal
	}
	return s.try(ctx, c, newer)
}

func (s service) try(ctx context.Context, c call, token string) ([]byte, error) {
	var payload bytes.Buffer
	if c.body != nil {
		if err := json.NewEncoder(&payload).Encode(c.body); err != nil {
			return nil, failure(NotSent, "%s: the request cannot be written as JSON", s.name)
		}
	}
	request, err := http.NewRequestWithContext(ctx, c.method, s.base+c.path, &payload)
	if err != nil {
		return nil, failure(NotSent, "%s: the request has no valid URL", s.name)
	}
	if c.body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	limit := int64(maxReply)
	if c.list {
		limit = maxList
	}
	response, body, err := s.send(request, limit) //nolint:bodyclose // send has closed it.
	if err != nil || response.StatusCode/100 == 2 {
		return body, err
	}
	return nil, s.refusal(c, response.StatusCode, body, token)
}

func (s service) refusal(c call, status int, body []byte, token string) error {
	kind := kindOfStatus(status)
	text, own := explanation(body)
	text = quotable(text, token)
	switch {
	case status/100 == 3:
		return failure(Refused, "%s: %s answers with a redirect, which is not followed; give the final URL", s.name, s.base)
	case kind == NotFound && !own:
		return failure(Refused, "%s: HTTP status 404, and not in that service's words; check the URL %s", s.name, s.base)
	case text == "" || c.confidential && kind != Unauthenticated:
		return failure(kind, "%s answers with HTTP status %d", s.name, status)
	default:
		return failure(kind, "%s: %s (HTTP status %d)", s.name, text, status)
	}
}
