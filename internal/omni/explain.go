package omni

import "github.com/omnebula/omnebula/internal/progress"

// Explain words a call's failure as a connection's Ready condition would.
func Explain(err error) *progress.Wait { return unusable(err) }
