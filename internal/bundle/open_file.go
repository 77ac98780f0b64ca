package bundle

import (
	"context"
	"io"
)

// OpenItem reads the content of one file or program. Reading fails at the end unless the content is what the index says.
func (b *Bundle) OpenItem(ctx context.Context, item Item) (io.ReadCloser, error) {
	return b.open(ctx, item.descriptor())
}
