package testenv

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"time"

	"k8s.io/client-go/rest"
)

// lagVariable names a duration. If it is set, each watch runs behind by a random part of that, as on a busy machine.
const lagVariable = "TESTENV_WATCH_LAG"

func lagWatches(config *rest.Config) error {
	text := os.Getenv(lagVariable)
	if text == "" {
		return nil
	}
	most, err := time.ParseDuration(text)
	if err != nil || most <= 0 {
		return fmt.Errorf("%s is %q; give a duration such as 300ms", lagVariable, text)
	}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return laggingWatches{next, most} })
	return nil
}

type laggingWatches struct {
	next http.RoundTripper
	most time.Duration
}

func (l laggingWatches) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := l.next.RoundTrip(request)
	if err == nil && request.URL.Query().Get("watch") == "true" {
		response.Body = delayed(response.Body, rand.N(l.most))
	}
	return response, err
}

// delayed passes on each byte the lag after it arrived, so delays do not add up.
func delayed(source io.ReadCloser, lag time.Duration) io.ReadCloser {
	type chunk struct {
		data []byte
		err  error
		due  time.Time
	}
	chunks := make(chan chunk, 1024)
	go func() {
		defer close(chunks)
		buffer := make([]byte, 32<<10)
		for err := error(nil); err == nil; {
			var n int
			n, err = source.Read(buffer)
			chunks <- chunk{append([]byte(nil), buffer[:n]...), err, time.Now().Add(lag)}
		}
	}()
	reader, writer := io.Pipe()
	go func() {
		for c := range chunks {
			time.Sleep(time.Until(c.due))
			_, _ = writer.Write(c.data) // A reader that has gone has closed the source too, which ends the loop.
			if c.err != nil {
				writer.CloseWithError(c.err)
			}
		}
	}()
	return delayedBody{reader, source}
}

type delayedBody struct {
	*io.PipeReader
	source io.Closer
}

func (b delayedBody) Close() error {
	_ = b.PipeReader.Close() // It never fails.
	return b.source.Close()
}
