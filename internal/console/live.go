package console

import (
	"context"
	"reflect"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
)

// view is something that can be read once, or followed.
type view[T any] struct {
	read func(context.Context) (T, error)
	// changes returns channels that fire at once, and then whenever reading again is worth it.
	changes func(context.Context) []<-chan struct{}
}

// live adds a route that reads a view, and one that follows it.
func live[In, T any](api routes, op huma.Operation, streamPath, streamID string, open func(context.Context, *caller, *In) (view[T], error)) {
	private(api, op, func(ctx context.Context, c *caller, in *In) (body T, err error) {
		opened, err := open(ctx, c, in)
		if err != nil {
			return body, err
		}
		return opened.read(ctx)
	})

	follow := operation("GET "+streamPath, streamID, op.Summary+", now and after each change")
	follow.Security = signedIn
	follow.Responses = map[string]*huma.Response{"200": {
		Description: "Server-sent events. The data of a snapshot is the answer of " + op.OperationID + ". That of a problem is a Problem, and ends the stream.",
		Content: map[string]*huma.MediaType{"text/event-stream": {Schema: &huma.Schema{OneOf: []*huma.Schema{
			api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[T](), true, ""),
			api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[Problem](), true, ""),
		}}}},
	}}
	register(api, follow, func(_ context.Context, v visit, in *In) (*huma.StreamResponse, error) {
		return &huma.StreamResponse{Body: func(ctx huma.Context) {
			_, w := humago.Unwrap(ctx)
			s := &stream[T]{console: api.console, request: v.request, w: w, open: func(ctx context.Context, c *caller) (view[T], error) { return open(ctx, c, in) }}
			s.serve(v.caller.subject())
		}}, nil
	})
}
