package omni

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/omnebula/omnebula/internal/metrics"
)

func countCalls(series *metrics.Connection) grpc.UnaryClientInterceptor {
	return func(ctx context.Context, method string, req, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
		count := series.Call(ctx, "omni", operationOf(method))
		err := invoke(ctx, method, req, reply, conn, options...)
		count(outcomeOf(err))
		return err
	}
}

// countStreams counts a list or a watch as one call, which lasts until its first answer.
func countStreams(series *metrics.Connection) grpc.StreamClientInterceptor {
	return func(ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, open grpc.Streamer, options ...grpc.CallOption) (grpc.ClientStream, error) {
		count := series.Call(ctx, "omni", operationOf(method))
		stream, err := open(ctx, desc, conn, method, options...)
		if err != nil {
			count(outcomeOf(err))
			return nil, err
		}
		return &countedStream{ClientStream: stream, count: count}, nil
	}
}

type countedStream struct {
	grpc.ClientStream
	count func(metrics.Outcome)
	first sync.Once
}

func (s *countedStream) RecvMsg(message any) error {
	err := s.ClientStream.RecvMsg(message)
	s.first.Do(func() { s.count(outcomeOf(err)) })
	return err
}

// operationOf shortens "/cosi.resource.State/Get" to "State/Get".
func operationOf(method string) string { return method[strings.LastIndex(method, ".")+1:] }

func outcomeOf(err error) metrics.Outcome {
	if err == nil || errors.Is(err, io.EOF) {
		return metrics.OK
	}
	switch status.Code(err) {
	case codes.Unauthenticated, codes.PermissionDenied:
		return metrics.Denied
	case codes.NotFound, codes.AlreadyExists, codes.FailedPrecondition, codes.InvalidArgument, codes.Aborted, codes.OutOfRange:
		return metrics.Refused
	default:
		return metrics.Failed
	}
}
